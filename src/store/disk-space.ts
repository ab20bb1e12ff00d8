import { AnyrtError } from "../base/errors.ts";
import { MiB } from "../base/limits.ts";

/** A disk has room again when it takes this much. A few free pages would let runs start and then cut them off. */
export const ROOM_BYTES = MiB;
const RETRY_MS = 1000;

/** `what` names no path or address, since `/health` shows it to anyone. */
export function diskFull(what: string, cause: unknown): AnyrtError {
  return new AnyrtError("disk_full", `${what} Free some space: what was stored is safe.`, { cause });
}

export function isDiskFull(error: unknown): error is AnyrtError {
  return error instanceof AnyrtError && error.code === "disk_full";
}

/** Remembers that a write found the disk full, until a trial shows that there is room again. */
export class DiskSpace {
  private readonly tryWrite: () => Promise<void>;
  private readonly owed: (() => Promise<void>)[] = [];
  private isFull = false;
  private checking: Promise<void> | undefined;
  private retry: NodeJS.Timeout | undefined;

  /** `tryWrite` writes `ROOM_BYTES` and undoes that. */
  constructor(tryWrite: () => Promise<void>) {
    this.tryWrite = tryWrite;
  }

  /** The store passes each of its writes through here. */
  watch<Result>(write: Promise<Result>): Promise<Result> {
    return write.catch((error: unknown) => {
      this.isFull ||= isDiskFull(error);
      throw error;
    });
  }

  /** Throws `disk_full` for as long as that lasts. It costs nothing unless a write has failed so. */
  async require(): Promise<void> {
    if (this.isFull) await this.check();
  }

  isFree(): Promise<boolean> {
    return this.require().then(
      () => true,
      () => false,
    );
  }

  /** Like `require`, and it makes the trial in any case. */
  check(): Promise<void> {
    this.checking ??= this.recover().finally(() => {
      this.checking = undefined;
    });
    return this.checking;
  }

  /** Has `write` done once there is room, before `require` lets anyone go on. It gets one try. */
  whenFree(write: () => Promise<void>): void {
    this.isFull = true;
    this.owed.push(write);
    this.retry ??= setInterval(() => this.isFree(), RETRY_MS).unref();
  }

  async close(): Promise<void> {
    clearInterval(this.retry);
    if (this.owed.length > 0 || this.checking) await this.check().catch(() => {});
  }

  private async recover(): Promise<void> {
    await this.watch(this.tryWrite());
    for (let write = this.owed.shift(); write; write = this.owed.shift()) await write().catch(() => {});
    clearInterval(this.retry);
    this.retry = undefined;
    this.isFull = false;
  }
}
