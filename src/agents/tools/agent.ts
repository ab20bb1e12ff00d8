// Delegation: a turn of another agent, in a chat and a kernel of its own, as a child of the cell.

import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { strict } from "../../base/strict.ts";
import { isWaiting } from "../../runs/effects/declaration.ts";
import type { Db } from "../../store/schema.ts";
import { contextOf, requireToken } from "../../store/tokens.ts";
import { type Context, passedOn } from "../context.ts";
import { agentName } from "../names.ts";
import { readScope, type Scope } from "../scope.ts";
import { findStored } from "../stored.ts";
import { entrySchema, type Schema, type ToolKind } from "./tool.ts";

export const agentEntry = entrySchema({ type: z.literal("agent"), agent: strict({ name: agentName }) });

interface Declared {
  description?: string;
  context?: { name: string; description?: string }[] | null;
  output_schema?: Schema;
}

/**
 * A customer can talk the model into any cell. So under a bound token a sub-agent gets only values that the chat has,
 * and no other value for a name that is fixed.
 */
async function checkPassed(db: Db, scope: Scope, passed: Context): Promise<void> {
  if (scope.token === undefined) return;
  const { fixed, open } = contextOf(await requireToken(db, scope));
  const own = Object.entries(scope.context).filter(([name]) => !open.includes(name));
  const known = { ...fixed, ...Object.fromEntries(own) };
  for (const [name, value] of Object.entries(passed)) {
    const allowed = Object.hasOwn(known, name) ? [known[name]] : Object.values(known);
    if (open.includes(name) || allowed.includes(value)) continue;
    const fix = 'Pass on one of this chat\'s as "{{context.NAME}}", or say it in the task.';
    throw new AnyrtError(
      "forbidden",
      `In a customer's chat you cannot choose the variable "${name}". ${fix}`,
    );
  }
}

export const agentKind: ToolKind<z.output<typeof agentEntry>> = {
  async tools({ name, agent, bind = {} }, { store, catalog, delegate }) {
    const {
      description,
      context: fields,
      output_schema,
    } = ((await findStored(store.db, agent.name, catalog.trial))?.definition ?? {}) as Declared;
    const variable = { type: "string" };
    const variables = {
      type: "object",
      description: 'Its context. It starts with none of yours: pass one on as "{{context.NAME}}".',
      properties: Object.fromEntries(
        (fields ?? []).map((field) => [field.name, { ...variable, description: field.description }]),
      ),
      additionalProperties: variable,
    };
    const task = {
      type: "string",
      minLength: 1,
      description: "All that it needs to know. It does not see this chat.",
    };
    return [
      {
        name,
        description: description ?? `Delegate a task to the agent ${agent.name}.`,
        inputSchema: {
          type: "object",
          properties: { task, variables },
          required: ["task"],
          additionalProperties: false,
        },
        outputSchema: {
          type: "object",
          properties: { text: variable, output: output_schema ?? {}, stop: variable },
          required: ["text", "stop"],
        },
        // Each write of the child is approved by itself.
        readOnly: true,
        runsChild: true,
        keepsPlaceholders: true,
        async run(input, context) {
          const given = passedOn(
            (input.variables ?? {}) as Record<string, string>,
            readScope(context).context,
          );
          if (!Object.hasOwn(bind, "variables")) await checkPassed(store.db, readScope(context), given);
          const report = await delegate(context, {
            agent: agent.name,
            text: input.task as string,
            context: given,
          });
          if (isWaiting(report)) return report;
          const { text, output, files, stop } = report;
          return { text, output, files, stop };
        },
      },
    ];
  },
  async check({ agent }, { store, catalog }) {
    if (await findStored(store.db, agent.name, catalog.trial)) return [];
    return [
      { path: ["agent", "name"], message: `There is no agent "${agent.name}" yet. Add it.`, isWarning: true },
    ];
  },
};
