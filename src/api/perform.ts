import { parseArgument } from "./arguments.ts";
import type { Call, Operation } from "./operation.ts";

/** The one way to an operation, for a caller that has been admitted. `what` names its input in a refusal. */
export async function perform(
  operation: Operation,
  given: unknown,
  call: Call,
  what: string,
): Promise<unknown> {
  const input = parseArgument(what, operation.input, given);
  if (operation.stores) await call.system.quotas.checkStorage({ space: call.space });
  return operation.run(input, call);
}
