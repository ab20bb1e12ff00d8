// Behind `subagent@v1`: the agent that calls it, in a fresh chat.

import { z } from "zod";
import { isJson, type Json } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import type { SchemaIssue } from "../base/json-schema.ts";
import { strict } from "../base/strict.ts";
import { defineEffect, type Effect } from "../effects/effect.ts";
import { spaceRef } from "../effects/spaces/writes.ts";
import { isWaiting } from "../runs/effects/declaration.ts";
import { readableSpace, shortName } from "../spaces/access.ts";
import { issuesAgainst } from "../work/schema-check.ts";
import type { Agents } from "./agents.ts";
import { delegate, FINISH } from "./delegate.ts";
import { putNote } from "./notes.ts";
import { readScope, type Scope } from "./scope.ts";
import { jsonSchema, ofLimitedSize } from "./tools/tool.ts";

const MAX_LABEL_CHARS = 60;
const MAX_ISSUES = 5;

export function subagentEffects(agents: Agents): Effect[] {
  const run = defineEffect({
    name: "subagent.delegate",
    // The child's own runs record their writes, so going over this call again repeats none of them.
    class: "read",
    cost: "child",
    input: strict({
      space: spaceRef,
      task: z.string("expected the task as text, after the space").regex(/\S/, "expected some text"),
      options: strict({
        maxTurns: z.int().min(2, "expected at least 2: one to work and one to report").optional(),
        tier: z.enum(["codegen", "classify", "vision"]).optional(),
        schema: ofLimitedSize(jsonSchema).optional(),
      }),
    }),
    label: ({ task }) => `delegate(${JSON.stringify(task.slice(0, MAX_LABEL_CHARS))})`,
    async run({ space, task, options: { maxTurns, tier, schema } }, context) {
      const place = shortName(await readableSpace(agents.parts.store.db, context.space, space));
      const report = await delegate(agents, context, {
        text: briefing(task, place, schema),
        steps: maxTurns,
        tier: tier === "codegen" ? undefined : tier,
        schema: (schema as Scope["schema"]) ?? null,
      });
      if (isWaiting(report)) return report;
      const { text, output, files, stop, steps, usage } = report;
      // An agent's own `finish` ends the turn too, and knows nothing of this schema.
      const misfits =
        schema && output !== undefined && (await issuesAgainst(schema, output, context.work)).length > 0;
      return misfits
        ? { report: text, files, stop: "no_output", steps, usage }
        : { report: text, data: output, files, stop, steps, usage };
    },
  });

  const finish = defineEffect({
    name: "subagent.finish",
    class: "mutate",
    cost: "metered",
    isBookkeeping: true,
    input: strict({ result: z.custom<Json>(isJson, "expected the result, as JSON data") }),
    label: () => "finish()",
    async prepare({ result }, context) {
      const { schema, chat } = readScope(context);
      if (!schema || chat === undefined) {
        throw new AnyrtError("forbidden", "Only a sub-agent that was given a schema finishes this way.");
      }
      const issues = await issuesAgainst(schema, result, context.work);
      if (issues.length > 0) throw misfit(issues);
      return { space: context.space, name: chat };
    },
    commit: ({ result }, { runId }, tx, chat) => putNote(tx, chat, "finish", runId, result),
  });

  return [run, finish];
}

function briefing(task: string, space: string, schema: object | undefined): string {
  const ending = schema
    ? `End with a cell that calls await ${FINISH}(result). The result must fit this JSON Schema: ${JSON.stringify(schema)}`
    : "Your answer is all that it will see, so put every result in it, and say what you could not do.";
  const situation = `An agent hands you this task, to be done in the space ${JSON.stringify(space)}.`;
  return `[${situation} Nobody can answer a question. ${ending}]\n\n${task}`;
}

function misfit(issues: SchemaIssue[]): AnyrtError {
  const lines = issues.slice(0, MAX_ISSUES).map(({ path, message }) => `/${path.join("/")}: ${message}`);
  return new AnyrtError("invalid_input", `The result does not fit the schema. ${lines.join("; ")}`);
}
