// One of the tools that the application passed to `openRuntime`.

import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { choices, strict } from "../../base/strict.ts";
import type { EffectContext } from "../../effects/effect.ts";
import { entrySchema, type Input, type ToolKind } from "./tool.ts";

export const hostEntry = entrySchema({
  type: z.literal("host"),
  host: strict({ tool_name: z.string() }).optional(),
});

export const hostKind: ToolKind<z.output<typeof hostEntry>> = {
  tools({ name, host }, { hostTools }) {
    const wanted = host?.tool_name ?? name;
    const tool = hostTools.get(wanted);
    if (!tool) {
      const message = `This process was given no tool "${wanted}". It has: ${choices(wanted, hostTools.keys())}.`;
      throw new AnyrtError("unknown_tool", message);
    }
    const { effect, description, inputSchema, outputSchema } = tool;
    /** Its own schema may hold more than JSON Schema can say, and may transform. */
    const parsed = async (input: Input, context: EffectContext): Promise<unknown> =>
      effect.complete?.(input, context);
    return [
      {
        name,
        description,
        inputSchema,
        checksInput: true,
        outputSchema,
        readOnly: effect.class === "read",
        needsApproval: async (input, context) =>
          (await effect.approval?.(await parsed(input, context), context)) !== undefined,
        run: async (input, context) => "run" in effect && effect.run(await parsed(input, context), context),
      },
    ];
  },
  // The process that adds the agent need not be the one that runs it.
  check: async () => [],
};
