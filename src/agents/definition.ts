// An agent, as its YAML or JSON file has it.

import { z } from "zod";
import { messageOf } from "../base/errors.ts";
import { hostPattern } from "../base/hosts.ts";
import { limitsSchema, turnLimitsSchema } from "../base/limits.ts";
import { strict } from "../base/strict.ts";
import { overrideSchema, splitModelName } from "../effects/llm/choice.ts";
import { secretName } from "../store/secrets.ts";
import { contextField } from "./context.ts";
import { ALL, agentName, programSpec } from "./names.ts";
import { toolEntry } from "./tools/kinds.ts";
import { jsonSchema } from "./tools/tool.ts";

const MAX_ENTRIES = 5000;

/** A key with nothing under it reads as null, and means none. */
function list<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.preprocess((given) => given ?? [], z.array(item).max(MAX_ENTRIES));
}

function reach(item: z.ZodType<string>): z.ZodType<string[]> {
  const one = z.unknown().transform((given, context) => {
    const parsed = item.safeParse(given);
    if (given === ALL || parsed.success) return parsed.data ?? ALL;
    for (const { message } of parsed.error.issues) context.addIssue(message);
    return z.NEVER;
  });
  return z.preprocess((given) => (given === ALL ? [ALL] : given), list(one));
}

function uniquelyNamed<Item extends { name: string }>(items: z.ZodType<Item[]>): z.ZodType<Item[]> {
  return items.superRefine((given, context) => {
    const seen = new Set<string>();
    for (const [index, { name }] of given.entries()) {
      const message = `"${name}" is declared twice. Rename one.`;
      if (seen.has(name)) context.addIssue({ code: "custom", path: [index, "name"], message });
      seen.add(name);
    }
  });
}

const model = z.preprocess((given, context) => {
  try {
    return typeof given === "string" ? splitModelName(given) : given;
  } catch (error) {
    context.addIssue(messageOf(error));
    return z.NEVER;
  }
}, overrideSchema);

const on = z.boolean().default(true);
const { shape: turn } = turnLimitsSchema;
const { shape: cell } = limitsSchema;

export const definitionSchema = strict({
  name: agentName,
  description: z.string().max(10_000).optional(),
  instructions: z.string().max(200_000).optional(),
  model: model.optional(),
  skills: reach(z.string().min(1)),
  programs: reach(programSpec),
  spaces: reach(z.string().min(1)),
  hosts: reach(hostPattern),
  secrets: reach(secretName),
  shell: z.boolean().default(false),
  context: uniquelyNamed(list(contextField)),
  tools: uniquelyNamed(list(toolEntry)),
  internal_tools: z.preprocess(
    (given) => given ?? {},
    strict({ plan: on, memory: on, widget: on, finish: on, skills: on }),
  ),
  output_schema: jsonSchema.optional(),
  show_work: z.boolean().optional(),
  approve_writes: z.boolean().optional(),
  limits: z.preprocess(
    (given) => given ?? {},
    strict({
      steps: turn.steps.unwrap(),
      tokens: turn.tokens.unwrap(),
      fuel: turn.fuel.unwrap(),
      timeout_ms: turn.timeoutMs.unwrap(),
      cell_fuel: cell.fuel.unwrap(),
      cell_timeout_ms: cell.timeoutMs.unwrap(),
      depth: turn.depth.unwrap(),
    }).partial(),
  ),
}).refine(({ output_schema, internal_tools }) => !output_schema || internal_tools.finish, {
  path: ["internal_tools", "finish"],
  message: "output_schema needs the finish tool. Turn it on, or remove the schema.",
});

export type Definition = z.output<typeof definitionSchema>;

export function declares(declared: string[], name: string): boolean {
  return declared.includes(ALL) || declared.includes(name);
}
