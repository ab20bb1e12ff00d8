/** A mistake in a source file. `line` counts from 1. */
export interface Fault {
  file: string;
  line: number;
  message: string;
}

/** Every failure that anyrt raises. Branch on `code`; the message says what happened and what to do. */
export class AnyrtError extends Error {
  override readonly name: string = "AnyrtError";
  readonly code: string;
  /** Every mistake found, when the failure is about source files. */
  readonly faults?: readonly Fault[];

  constructor(code: string, message: string, options: { cause?: unknown; faults?: readonly Fault[] } = {}) {
    super(message, "cause" in options ? { cause: options.cause } : undefined);
    this.code = code;
    if (options.faults) this.faults = options.faults;
  }
}

/** An error whose message lists each fault as `file:line: message`. */
export function faultsError(code: string, heading: string, faults: readonly Fault[]): AnyrtError {
  const lines = faults.map(({ file, line, message }) => `  ${file}:${line}: ${message}`);
  return new AnyrtError(code, [heading, ...lines].join("\n"), { faults });
}

export function closedError(): AnyrtError {
  return new AnyrtError("closed", "The runtime is closed. Open another with openRuntime().");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The store was away or full, or a lease ran out. That is no fault of a run's, which goes on as it would after a crash. */
export function isCutOff(error: unknown): boolean {
  return error instanceof AnyrtError && ["store_unreachable", "disk_full", "lease_lost"].includes(error.code);
}
