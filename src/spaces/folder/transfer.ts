// What an import and an export have in common.

import { AnyrtError, type Fault, messageOf } from "../../base/errors.ts";

export interface TransferOptions {
  folder: string;
  /** It is left out, should it lie in the folder. */
  home: string;
  /** For times that have no offset. Absent: the machine's. */
  timezone?: string;
  dryRun?: boolean;
  /** Deletes on the other side what is gone from this one. */
  prune?: boolean;
  /** This side wins, also over changes on the other. */
  overwrite?: boolean;
  signal?: AbortSignal;
}

/** The lists hold paths from the folder. */
export class Report {
  readonly added: string[] = [];
  readonly updated: string[] = [];
  readonly removed: string[] = [];
  unchanged = 0;
  /** Changed only on the side that would be written to, and so left alone. */
  readonly kept: string[] = [];
  readonly warnings: Fault[] = [];
  /** What was not carried over. */
  readonly faults: Fault[] = [];

  warn(file: string, message: string, line = 1): void {
    this.warnings.push({ file, line, message });
  }

  add(other: Report): void {
    for (const key of ["added", "updated", "removed", "kept"] as const) this[key].push(...other[key]);
    for (const key of ["warnings", "faults"] as const) this[key].push(...other[key]);
    this.unchanged += other.unchanged;
  }

  /** One file's failure does not stop the others. A failure of the store does. */
  async attempt<Result>(file: string, work: () => Result | Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      const isOurs = error instanceof AnyrtError && error.code !== "store_busy";
      if (!isOurs && !(error instanceof Error && "syscall" in error)) throw error;
      this.faults.push(...((isOurs && error.faults) || [{ file, line: 1, message: messageOf(error) }]));
      return undefined;
    }
  }
}

export function faultAt(file: string, line: number, message: string): AnyrtError {
  return new AnyrtError("invalid_note", message, { faults: [{ file, line, message }] });
}

export function conflict(isKnown: boolean, winner: "file" | "object"): AnyrtError {
  const cause = isKnown
    ? "The file and its object have both changed since the last import or export."
    : "The file differs from its object, and this folder was not imported or exported before.";
  return new AnyrtError("conflict", `${cause} With --overwrite, the ${winner} wins.`);
}

/** Also gives the event loop a turn, because files are read and written synchronously. */
export async function pause({ signal }: TransferOptions): Promise<void> {
  await new Promise(setImmediate);
  if (signal?.aborted) throw new AnyrtError("cancelled", "Stopped. Run it again to do the rest.");
}
