/** A mistake in a source file. `line` counts from 1. */
export interface Fault {
  file: string;
  line: number;
  message: string;
}

/** A mistake in one value of an input. `field` is its path, as in "hosts.0". */
export interface FieldFault {
  field: string;
  message: string;
}

interface Details {
  cause?: unknown;
  faults?: readonly Fault[];
  fields?: readonly FieldFault[];
}

/** Every failure that anyrt raises. Branch on `code`; the message says what happened and what to do. */
export class AnyrtError extends Error {
  override readonly name: string = "AnyrtError";
  readonly code: string;
  /** Every mistake found, when the failure is about source files. */
  readonly faults?: readonly Fault[];
  /** The values that were refused, for a form to show each mistake in its place. */
  declare readonly fields?: readonly FieldFault[];

  constructor(code: string, message: string, options: Details = {}) {
    super(message, "cause" in options ? { cause: options.cause } : undefined);
    this.code = code;
    if (options.faults) this.faults = options.faults;
    if (options.fields) this.fields = options.fields;
  }
}

/** A refusal of one value of an input. */
export function fieldError(code: string, field: string, message: string): AnyrtError {
  return new AnyrtError(code, message, { fields: [{ field, message }] });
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
