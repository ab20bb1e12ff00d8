// A case, as its YAML file has it.

import { z } from "zod";
import { givenContext } from "../../agents/context.ts";
import { agentName } from "../../agents/names.ts";
import { jsonSchema, objectSchema } from "../../agents/tools/tool.ts";
import type { Json } from "../../base/codec.ts";
import type { Fault } from "../../base/errors.ts";
import { strict } from "../../base/strict.ts";
import { timeZoneSchema } from "../../base/time-zone.ts";
import { headerName, headerValue } from "../../effects/http/headers.ts";
import { kindOf, plainName } from "./calls.ts";

const MAX_TURNS = 100;

const json = z.json() as z.ZodType<Json>;
const text = z.string().regex(/\S/, "expected some text");

/** One item needs no brackets. An empty list is most likely a slip, and would check nothing. */
function some<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.preprocess(
    (given) => (given === null || Array.isArray(given) ? given : [given]),
    z.array(item).min(1, "expected at least one. Remove the key if there is none"),
  );
}

/** Text alone is short for an object with only `key`. */
function shortFor<Schema extends z.ZodType>(key: string, schema: Schema): z.ZodType<z.output<Schema>> {
  return z.preprocess((given) => (typeof given === "string" ? { [key]: given } : given), schema);
}

/** In brackets, YAML reads 1,000 as 1 and "000". */
function isCutNumber(first: unknown, second: unknown): boolean {
  return typeof first === "number" && /^0\d\d$/.test(String(second));
}

const word = z.preprocess(
  (given) => (Number.isSafeInteger(given) ? String(given) : given),
  text.refine(
    (given) => !/^[“„‘].*[”“’]$/s.test(given),
    "these quotes would be looked for too. Type straight quotes",
  ),
);

const words = z
  .unknown()
  .refine(
    (given) => typeof given !== "string" || !/[,;]\s|,\D/.test(given),
    'this could be one text or several. Write a list, as in ["tea", "milk"] or ["tea, milk"]',
  )
  .refine(
    (given) => !Array.isArray(given) || !given.some((item, at) => isCutNumber(given[at - 1], item)),
    "a number is cut in two at its comma. Put it in quotes",
  )
  .pipe(some(word));

const callName = text
  .transform((given) => plainName(given.trim()))
  .refine(
    (call) => kindOf(call) !== undefined,
    'expected one tool\'s name, a method such as "rates@v1.convert", or a request such as "GET https://HOST/PATH"',
  );

const patternFields = { call: callName, with: json.optional() };

function hasInput({ call, with: part }: { call: string; with?: Json }): boolean {
  return part === undefined || kindOf(call) !== "method";
}

const NO_ARGUMENTS = {
  path: ["with"],
  message: "a trace keeps no arguments of a program's method. Name its request, or write a check",
};

const expectSchema = strict({
  contains: words.optional(),
  lacks: words.optional(),
  schema: jsonSchema
    .refine((given) => Object.keys(given).length > 0, "an empty schema could not fail")
    .optional(),
  calls: some(
    shortFor(
      "call",
      strict({ ...patternFields, times: z.int().min(1).optional() }).refine(hasInput, NO_ARGUMENTS),
    ),
  ).optional(),
  no_calls: some(shortFor("call", strict(patternFields).refine(hasInput, NO_ARGUMENTS))).optional(),
  files: some(shortFor("name", strict({ name: text, contains: words.optional() }))).optional(),
  check: some(text).optional(),
  judge: some(text).optional(),
}).refine((given) => Object.keys(given).length > 0, 'expected something to check, such as contains: ["42"]');

const findings = z.object({ sources: z.array(z.object({ url: z.string(), title: z.string() })) });

const answerSchema = strict({
  ...patternFields,
  result: json.optional(),
  error: text.optional(),
  code: text.optional(),
  status: z.int().min(200).max(599).optional(),
  headers: z.record(headerName, z.preprocess(String, headerValue)).optional(),
}).superRefine((answer, context) => {
  const kind = kindOf(answer.call);
  const refuse = (key: string, message: string): void =>
    context.addIssue({ code: "custom", path: [key], message });
  if (kind === "method")
    refuse("call", "a program runs for real. Answer the request or the tool that it calls");
  for (const key of ["status", "headers"] as const)
    if (answer[key] !== undefined && kind !== "request") refuse(key, "this is only for a request");
  if (answer.error !== undefined && (answer.result ?? answer.status) !== undefined)
    refuse("error", "a call that throws has no result and no status. Remove one or the other");
  if (answer.code !== undefined && answer.error === undefined) refuse("code", 'this goes with "error"');
  if (
    answer.call === "web.search" &&
    answer.error === undefined &&
    !findings.safeParse(answer.result).success
  )
    refuse("result", "expected { answer, sources: [{ url, title }] }");
});

const toolSchema = strict({
  description: z.string().optional(),
  input_schema: objectSchema.optional(),
  read_only: z.boolean().optional(),
});

const turnFields = { ask: text, files: some(text).optional(), expect: expectSchema.optional() };

/** With no zone it would be another moment on each machine. */
const moment = z
  .string()
  .regex(/^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)$/, {
    message: "expected a time with its zone, as in 2030-01-07T09:00Z",
    abort: true,
  })
  .refine(
    (given) => z.iso.date().safeParse(given.slice(0, 10)).success && !Number.isNaN(Date.parse(given)),
    "expected a time that exists",
  )
  .transform(Date.parse);

export const caseSchema = strict({
  ...turnFields,
  ask: text.optional(),
  turns: z
    .array(shortFor("ask", strict(turnFields)))
    .min(1)
    .max(MAX_TURNS)
    .optional(),
  description: z.string().optional(),
  agent: agentName.optional(),
  context: givenContext.optional(),
  timezone: timeZoneSchema.optional(),
  now: moment.optional(),
  notes: z.record(z.string().min(1).max(1000), z.string()).optional(),
  setup: text.optional(),
  tools: z.record(z.string(), toolSchema).optional(),
  answers: some(answerSchema).optional(),
  recorded: text.optional(),
}).superRefine(({ ask, turns, files, expect, agent, context: values }, context) => {
  const refuse = (message: string, ...path: string[]): void =>
    context.addIssue({ code: "custom", path, message });
  if (ask === undefined && !turns) refuse('A case needs "ask", with a question, or "turns", with several.');
  if (ask !== undefined && turns) refuse('this stands in place of "ask". Make that question a turn', "turns");
  if (turns && files) refuse("put these under the turn that they come with", "files");
  if (!expect && !turns?.some((turn) => turn.expect))
    refuse('A case needs "expect", or it could not fail. Write, say, expect: { contains: ["42"] }.');
  if (values && agent === undefined) refuse('this is for an agent. Name one under "agent"', "context");
});

export type Expectations = z.output<typeof expectSchema>;
export type Answer = z.output<typeof answerSchema>;
export type DeclaredTool = z.output<typeof toolSchema>;
export type WrittenCase = z.input<typeof caseSchema>;

/** By path below `evals/`. */
export type CaseFiles = Map<string, Uint8Array>;

/** Names the line of a key of the case. */
export type FaultAt = (path: PropertyKey[], message: string) => Fault;

export interface Turn {
  ask: string;
  files?: string[];
  expect?: Expectations;
  /** Of its keys in the file. */
  path: PropertyKey[];
}

export interface Case extends Omit<z.output<typeof caseSchema>, "ask" | "turns" | "files" | "answers"> {
  /** Its file's, without the ending. */
  name: string;
  turns: Turn[];
  /** Its own, and then those of its recorded run. */
  answers: Answer[];
  /** All that its turns and its answers name. */
  files: CaseFiles;
  faultAt: FaultAt;
}
