// The tools that the runtime gives every agent. Placeholders in their arguments stay as written.

import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { strict } from "../../base/strict.ts";
import type { Catalog } from "../../catalog/catalog.ts";
import { readSkill } from "../../catalog/skills/user-skills.ts";
import { defineEffect, type Effect, type EffectContext } from "../../effects/effect.ts";
import { accepted, fromJsonSchema } from "../../effects/tools/schemas.ts";
import { typeOf } from "../../language/schema-type.ts";
import { isWaiting } from "../../runs/effects/declaration.ts";
import type { Tx } from "../../store/schema.ts";
import type { Chat } from "../chats.ts";
import { rememberAnswers } from "../hosts/named.ts";
import {
  PLAN_STATUSES,
  type PlanStep,
  putNote,
  readMemories,
  readNote,
  readPlan,
  removeNote,
} from "../notes.ts";
import { readScope } from "../scope.ts";
import type { Method } from "./method.ts";
import { objectSchema, ofLimitedSize, type Schema } from "./tool.ts";

const MAX_STEPS = 100;
const STEP = `{ step: number; title: string; status: ${PLAN_STATUSES.map((each) => `"${each}"`).join(" | ")} }`;

interface Description {
  signature: string;
  doc: string;
  /** The keys of the effect's input that the arguments give. Absent: it takes one object. */
  keys?: string[];
}

function method(effect: Effect, { signature, doc, keys }: Description): Method {
  const [summary = ""] = doc.split("\n");
  const name = effect.name.slice("tools.".length);
  const kind = effect.class === "read" ? "getter" : "mutator";
  return {
    effect: { ...effect, isBookkeeping: true },
    facts: {
      name,
      effect: effect.name,
      kind,
      listed: true,
      summary,
      doc,
      signatures: [signature],
      types: [],
      keys,
    },
  };
}

function chatOf(context: EffectContext): Chat {
  const { chat } = readScope(context);
  if (chat !== undefined) return { space: context.space, name: chat };
  throw new AnyrtError("no_chat", "This tool keeps its data in a chat, and this run is in none.");
}

export function planTools(): Method[] {
  async function save(steps: PlanStep[], context: EffectContext, tx: Tx): Promise<PlanStep[]> {
    await putNote(tx, chatOf(context), "plan", "", steps);
    context.emit({ type: "plan", steps });
    return steps;
  }
  const create = defineEffect({
    name: "tools.plan_create",
    class: "mutate",
    cost: "metered",
    input: strict({ steps: z.array(z.string().min(1).max(1000)).max(MAX_STEPS) }),
    label: ({ steps }) => `plan_create(${steps.length} steps)`,
    commit: ({ steps }, context, tx) =>
      save(
        steps.map((title, index) => ({ step: index + 1, title, status: "pending" })),
        context,
        tx,
      ),
  });
  const update = defineEffect({
    name: "tools.plan_update",
    class: "mutate",
    cost: "metered",
    input: strict({ step: z.union([z.int(), z.string()]), status: z.enum(PLAN_STATUSES) }),
    label: ({ step, status }) => `plan_update(${JSON.stringify(step)}, "${status}")`,
    async commit({ step: wanted, status }, context, tx) {
      const steps = await readPlan(tx, chatOf(context));
      const found = steps.find(({ title }) => title === wanted) ?? steps[Number(wanted) - 1];
      if (!found) {
        const fix =
          steps.length > 0 ? `Give its number, from 1 to ${steps.length}.` : "Call plan_create first.";
        throw new AnyrtError("invalid_input", `The plan has no step ${JSON.stringify(wanted)}. ${fix}`);
      }
      found.status = status;
      return save(steps, context, tx);
    },
  });
  const load = defineEffect({
    name: "tools.plan_load",
    class: "read",
    cost: "metered",
    input: z.unknown(),
    run: (_input, context) => readPlan(context.store.db, chatOf(context)),
  });
  return [
    method(create, {
      keys: ["steps"],
      signature: "(steps: string[]): Promise<object[]>",
      doc: "Set the plan for a task of several steps. The user sees it.",
    }),
    method(update, {
      keys: ["step", "status"],
      signature: `(step: number, status: ${PLAN_STATUSES.map((each) => `"${each}"`).join(" | ")}): Promise<object[]>`,
      doc: "Set the status of a step. Steps count from 1.",
    }),
    method(load, { keys: [], signature: `(): Promise<${STEP}[]>`, doc: "Read the plan." }),
  ];
}

export function memoryTools(): Method[] {
  const key = z.string().regex(/^[^\p{Cc}]{1,200}$/u, "expected 1 to 200 characters, on one line");
  const set = defineEffect({
    name: "tools.memory_set",
    class: "mutate",
    cost: "metered",
    input: strict({ key, value: z.unknown().optional() }),
    label: ({ key }) => `memory_set(${JSON.stringify(key)})`,
    commit: ({ key, value }, context, tx) =>
      value === undefined || value === null
        ? removeNote(tx, chatOf(context), "memory", key)
        : putNote(tx, chatOf(context), "memory", key, value),
  });
  const get = defineEffect({
    name: "tools.memory_get",
    class: "read",
    cost: "metered",
    input: strict({ key }),
    run: async ({ key }, context) =>
      (await readNote(context.store.db, chatOf(context), "memory", key)) ?? null,
  });
  const getAll = defineEffect({
    name: "tools.memory_getall",
    class: "read",
    cost: "metered",
    input: z.unknown(),
    run: (_input, context) => readMemories(context.store.db, chatOf(context), context.limits.valueBytes),
  });
  return [
    method(set, {
      keys: ["key", "value"],
      signature: "(key: string, value: unknown): Promise<void>",
      doc: "Keep a note that only this chat sees. null removes it.",
    }),
    method(get, {
      keys: ["key"],
      signature: "(key: string): Promise<unknown>",
      doc: "Read a note, or null.",
    }),
    method(getAll, {
      keys: [],
      signature: "(): Promise<Record<string, unknown>>",
      doc: "Read all the notes.",
    }),
  ];
}

export function widgetTool(): Method {
  const effect = defineEffect({
    name: "tools.widget",
    class: "read",
    cost: "idle",
    input: strict({ title: z.string().min(1).max(1000), schema: ofLimitedSize(objectSchema) }),
    label: ({ title }) => `widget(${JSON.stringify(title)})`,
    async run(input, context) {
      const answers = await context.interrupt({ kind: "form", tool: "widget", input, schema: input.schema });
      if (isWaiting(answers)) return answers;
      await rememberAnswers(context.store, chatOf(context), input, answers);
      return answers;
    },
  });
  return method(effect, {
    signature: "(form: { title: string; schema: object }): Promise<Record<string, unknown>>",
    doc: "Show the user a form made from the JSON Schema of an object, and wait for the answers.",
  });
}

/** The loop looks for the note when the cell has ended. */
export function finishTool(outputSchema: Schema | undefined): Method {
  const { type, declarations } = typeOf(outputSchema ?? {});
  const schema = fromJsonSchema(outputSchema ?? {});
  const given: z.ZodType = z
    .unknown()
    .refine((result) => result !== undefined, "expected the result, as JSON data");
  const effect = defineEffect({
    name: "tools.finish",
    class: "mutate",
    cost: "metered",
    input: z.object({ result: given }),
    complete: async ({ result }, { work }) => ({
      result: await accepted(schema, result, work, "tools.finish", ["result"]),
    }),
    label: () => "finish()",
    commit: ({ result }, context, tx) => putNote(tx, chatOf(context), "finish", context.runId, result),
  });
  const doc = outputSchema
    ? "Give your result and end the turn. Every turn must end with this call."
    : "End the turn with data, if the task asks for data and not for words.";
  const finish = method(effect, { keys: ["result"], signature: `(result: ${type}): Promise<void>`, doc });
  return { ...finish, facts: { ...finish.facts, types: declarations } };
}

export function skillTool(catalog: Catalog): Method {
  const text = z.string().max(1000);
  const effect = defineEffect({
    name: "tools.skill_get",
    class: "read",
    cost: "metered",
    input: strict({ skill: text, path: text.optional() }),
    run: async ({ skill, path }, { space, store }) =>
      readSkill(await catalog.view(space, store.db), skill, path),
  });
  return method(effect, {
    keys: ["skill", "path"],
    signature:
      "(skill: string, path?: string): Promise<{ markdown: string; files: string[] } | string | Uint8Array>",
    doc: "Read a skill, or with a path one of its files.",
  });
}
