import type { Fault, FieldFault } from "../base/errors.ts";

/** A refusal by the server, or "unreachable". Branch on `code`: the codes are the library's. */
export class ApiError extends Error {
  override readonly name: string = "ApiError";
  readonly code: string;
  /** Of the HTTP response, if there was one. */
  readonly status?: number;
  readonly faults?: readonly Fault[];
  /** The values that were refused. */
  declare readonly fields?: readonly FieldFault[];

  constructor(
    code: string,
    message: string,
    more: {
      status?: number;
      faults?: readonly Fault[];
      fields?: readonly FieldFault[];
      cause?: unknown;
    } = {},
  ) {
    super(message, "cause" in more ? { cause: more.cause } : undefined);
    this.code = code;
    this.status = more.status;
    if (more.faults) this.faults = more.faults;
    if (more.fields) this.fields = more.fields;
  }
}
