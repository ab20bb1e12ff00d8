import { parseArgument } from "./arguments.ts";
import type { Call, Operation } from "./operation.ts";

export function checkStorage({ system, caller }: Pick<Call, "system" | "caller">): Promise<void> {
  const { workspace, name } = caller.token;
  return system.quotas.checkStorage({
    space: caller.space,
    scope: workspace === undefined ? {} : { token: name },
  });
}

/** The one way to an operation, for a caller that has been admitted. `what` names its input in a refusal. */
export async function perform(
  operation: Operation,
  given: unknown,
  call: Call,
  what: string,
): Promise<unknown> {
  const input = parseArgument(what, operation.input, given);
  if (operation.stores) await checkStorage(call);
  return operation.run(input, call);
}
