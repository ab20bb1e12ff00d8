import { parseArgument } from "../base/arguments.ts";
import { principalFor } from "./access.ts";
import { shownTo } from "./chat-view.ts";
import type { Call, Operation } from "./operation.ts";

export function checkStorage({ system, caller }: Pick<Call, "system" | "caller">): Promise<void> {
  return system.quotas.checkStorage({ space: caller.space, scope: principalFor(caller) });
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
  return shownTo(call, operation.name, await operation.run(input, call));
}
