// JavaScript callers have no compiler, so every argument is checked here, once.

import { z } from "zod";
import { givenContext } from "../agents/context.ts";
import { turnEventsTo } from "../agents/turn-events.ts";
import { AnyrtError } from "../base/errors.ts";
import { IN_MEMORY } from "../base/home.ts";
import { type Limits, limitsSchema } from "../base/limits.ts";
import { timeZoneSchema } from "../base/time-zone.ts";
import type { Listeners } from "../runs/runs.ts";
import type { ResumeOptions, RunOptions, RuntimeOptions } from "./types.ts";

export function parseArgument<Value>(what: string, schema: z.ZodType<Value>, given: unknown): Value {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.map(({ path, message }) => [...path, message].join(": "));
  throw new AnyrtError("invalid_argument", `Wrong ${what}. ${issues.join("; ")}.`);
}

const record = z.record(z.string(), z.unknown());

export const runtimeOptions = z.strictObject({
  home: z.string().optional(),
  databaseUrl: z.string().optional(),
  tools: record.optional(),
  config: record.optional(),
  resume: z.boolean().optional(),
  fireTriggers: z.boolean().optional(),
  env: z.custom((env) => typeof env === "object" && env !== null, "expected an object").optional(),
});

/** `databaseUrl: process.env.DATABASE_URL` with no such variable would otherwise lose all that is written. */
export function refuseUnsetUrl(options: Pick<RuntimeOptions, "home" | "databaseUrl">): void {
  if (options.home !== IN_MEMORY || !("databaseUrl" in options) || options.databaseUrl !== undefined) return;
  throw new AnyrtError(
    "invalid_argument",
    'databaseUrl is undefined and home is ":memory:", so nothing would be kept. Give the URL, or leave the key out.',
  );
}

export const kernelName = z
  .string()
  .regex(/^[^\p{Cc}]{1,200}$/u, "expected 1 to 200 characters, on one line");

const resumeOptions = z.strictObject({
  signal: z.instanceof(AbortSignal).optional(),
  onEvent: z.instanceof(Function).optional(),
});

const runOptions = limitsSchema.extend({ ...resumeOptions.shape, timezone: timeZoneSchema.optional() });

/** The limits hold only what was given, so that the rest stay as configured. */
export function parseRunOptions(
  given?: RunOptions,
): Listeners & { limits: Partial<Limits>; timezone?: string } {
  if (given === undefined) return { limits: {} };
  const { signal, timezone, onEvent: _, ...all } = parseArgument("options", runOptions, given);
  const isGiven = ([key]: [string, number]): boolean => Reflect.get(given, key) !== undefined;
  const limits = Object.fromEntries(Object.entries(all).filter(isGiven));
  return { signal, onEvent: given.onEvent && turnEventsTo(given.onEvent), limits, timezone };
}

export const deployOptions = z.strictObject({
  source: z.string().min(1),
  target: z.string(),
  dryRun: z.boolean().optional(),
  prune: z.boolean().optional(),
});

export const runsQuery = z.strictObject({
  limit: z.int().min(1).max(10_000).default(20),
  parentId: z.string().optional(),
  before: z.string().optional(),
});

export const interruptAnswer = z.strictObject({
  approved: z.boolean(),
  reason: z.string().max(10_000).optional(),
  value: z.unknown().optional(),
  always: z.boolean().optional(),
});

export const interruptAnswers = z
  .array(interruptAnswer.extend({ id: z.string() }))
  .min(1)
  .max(1000);

export const promptOptions = z.strictObject({
  agent: z.string().optional(),
  context: givenContext.optional(),
});

export function parseResumeOptions(given: ResumeOptions = {}): Listeners {
  parseArgument("options", resumeOptions, given);
  return { signal: given.signal, onEvent: given.onEvent && turnEventsTo(given.onEvent) };
}

export const gcOptions = z.strictObject({ days: z.number().min(0).optional() });

export type Guard = <Arguments extends unknown[], Result>(
  method: (...given: Arguments) => Result | Promise<Result>,
) => (...given: Arguments) => Promise<Result>;
