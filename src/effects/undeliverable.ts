import { AnyrtError, isCutOff, messageOf } from "../base/errors.ts";
import { OUTPUT_UNDELIVERABLE } from "../runs/trace/run-state.ts";

/** For what goes wrong once a call has had its answer, which must not pass for a failure of the call's. */
export function undeliverable(error: unknown): never {
  if (isCutOff(error)) throw error;
  const message = `The call succeeded, but its result cannot be kept. ${messageOf(error)}`;
  throw new AnyrtError(OUTPUT_UNDELIVERABLE, message);
}
