import type { ClientTool, ToolCall } from "../api/portable/link.ts";
import { ApiError } from "./error.ts";
import { type InputOf, object, type Parameter, type Shape } from "./parameters.ts";

/** Each method gives a new builder. */
export interface ToolBuilder<Given extends Shape> {
  describe(description: string): ToolBuilder<Given>;
  param<Name extends string, Added extends Parameter>(
    name: Name,
    parameter: Added,
  ): ToolBuilder<Given & Record<Name, Added>>;
  /** A person must approve each call before the handler gets it. */
  requireApproval(): ToolBuilder<Given>;
  /** It changes nothing, so `approve_writes` lets it pass, and a call may run again after a reload. */
  readOnly(): ToolBuilder<Given>;
  /** A call that has no result after this long fails. Absent: `waits.interruptExpiryMs`. */
  timeout(ms: number): ToolBuilder<Given>;
  /** What it returns is the call's result, and may hold files. What it throws is an error in the cell. */
  handler(run: (input: InputOf<Given>, call: ToolCall) => unknown): ClientTool;
}

export function tool(name: string): ToolBuilder<Record<never, Parameter>> {
  return builder(name, {}, {});
}

function builder<Given extends Shape>(name: string, entry: object, shape: Given): ToolBuilder<Given> {
  const having = (fields: object): ToolBuilder<Given> => builder(name, { ...entry, ...fields }, shape);
  return {
    describe: (description) => having({ description }),
    param(key, parameter) {
      if (typeof parameter?.schema !== "object") {
        throw new ApiError(
          "invalid_argument",
          `The parameter "${key}" of ${name} needs a type, as in string("What to seek").`,
        );
      }
      return builder(name, entry, { ...shape, [key]: parameter });
    },
    requireApproval: () => having({ require_approval: true }),
    readOnly: () => having({ read_only: true }),
    timeout: (ms) => having({ client: { timeout_ms: ms } }),
    handler: (run) => ({
      name,
      run,
      toJSON: () => ({ name, type: "client", ...entry, input_schema: object(shape).schema }),
    }),
  };
}
