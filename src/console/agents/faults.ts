// The server names a definition's faults by line and path. A form shows no lines, and no places in a list.

import { ApiError } from "anyrt/client";
import { explained } from "../data/wording.ts";

function partsOf({ message }: { message: string }): { field: string; message: string } {
  const [, path = "", rest = message] = /^([\w$.-]+): (.*)/s.exec(message) ?? [];
  return { field: path.replace(/^(tools|context)\.\d+\.?/, ""), message: rest };
}

export function wordsOf(fault: { message: string }): string {
  return partsOf(fault).message;
}

/** A fault that another page mends stays whole, so that it is shown with its link. */
export function withoutLines(error: unknown): never {
  if (!(error instanceof ApiError && error.faults)) throw error;
  const fields = error.faults.map(partsOf);
  const linked = fields.find(({ message }) => explained(message).fix);
  throw linked ? new Error(linked.message) : new ApiError(error.code, error.message, { fields });
}
