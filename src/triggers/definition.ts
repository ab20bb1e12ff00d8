// What a trigger is, as a program gives it and as it is stored.

import { z } from "zod";
import { chatName } from "../agents/names.ts";
import type { Json } from "../base/codec.ts";
import { strict } from "../base/strict.ts";
import { timeZoneSchema } from "../base/time-zone.ts";
import { isSpaceName, NAME_RULE } from "../language/program/spec.ts";
import { secretName } from "../store/secrets.ts";

export const CHANGES = ["created", "updated", "deleted"] as const;
export type Change = (typeof CHANGES)[number];

const KIND_BY_KEY = { cron: "cron", at: "once", on: "event" } as const;

const watchSchema = strict({
  space: z.string().max(200).optional(),
  type: z.string().max(200).optional(),
  filter: z.custom<Json>().optional(),
  changes: z.array(z.enum(CHANGES)).min(1).optional(),
});

export type Watch = z.output<typeof watchSchema>;

export const signatureSchema = strict({
  scheme: z.enum(["standard", "github", "stripe"]).describe('"standard" is Standard Webhooks.'),
  secret: secretName.describe("The stored secret that holds the sender's key."),
});

export type Signature = z.output<typeof signatureSchema>;
export type Scheme = Signature["scheme"];

const fieldsSchema = strict({
  name: z.string().refine(isSpaceName, `a name ${NAME_RULE}`).optional(),
  kind: z.enum(KIND_BY_KEY).optional(),
  cron: z.string().max(200).optional(),
  at: z.string('expected a Date, or text such as "2030-03-01T09:00"').max(100).optional(),
  on: z
    .union([z.literal("webhook"), watchSchema], {
      error: (issue) =>
        (issue.code === "invalid_union" &&
          typeof issue.input === "object" &&
          issue.errors[1]?.[0]?.message) ||
        'expected "webhook", or { type, filter, changes, space }',
    })
    .optional(),
  signature: signatureSchema.optional(),
  timezone: timeZoneSchema.optional(),
  catchUp: z.boolean().optional(),
  program: z.string().max(200).optional(),
  args: z.record(z.string(), z.json("expected JSON data, with no file and no bytes")).optional(),
  prompt: z.string().regex(/\S/, "expected some text").optional(),
  chat: chatName.optional(),
  fuel: z.int().positive().optional(),
  replace: z.boolean().optional(),
});

export type Request = z.output<typeof fieldsSchema>;

function faultOf(given: Request): string | undefined {
  const has = (key: keyof Request): boolean => given[key] !== undefined;
  const [timing, another] = (["cron", "at", "on"] as const).filter(has);
  if (!timing || another) return 'give one of "cron" (a schedule), "at" (once) and "on" (an event)';
  const kind = KIND_BY_KEY[timing];
  if (has("kind") && given.kind !== kind) return `a trigger with "${timing}" has the kind "${kind}"`;
  if (has("program") === has("prompt")) return 'give one of "program" (to run) and "prompt" (for the agent)';
  if (has("args") && has("prompt")) return '"args" go with "program"';
  if (given.args && "trigger" in given.args) return 'the key "trigger" of "args" is set by each firing';
  if (timing === "on" && has("catchUp")) return '"catchUp" goes with "cron" or "at"';
  if (has("signature") && given.on !== "webhook") return '"signature" goes with on: "webhook"';
  return undefined;
}

function checkRequest(given: Request, context: z.RefinementCtx): void {
  const fault = faultOf(given);
  if (fault) context.addIssue(fault);
}

export const requestSchema = fieldsSchema.superRefine(checkRequest);

export const changeSchema = fieldsSchema
  .omit({ replace: true })
  .required({ name: true })
  .superRefine(checkRequest);

/** Only a trigger that was stored in format 11 lacks `timezone`. */
export type Timing =
  | { kind: "cron"; cron: string; timezone: string; catchUp?: boolean }
  /** `at` is ISO text in UTC. */
  | { kind: "once"; at: string; timezone?: string; catchUp?: boolean }
  | { kind: "event"; on: "webhook" | Watch; timezone?: string; signature?: Signature };

export type Action = { program: string; args?: Record<string, Json> } | { prompt: string };

export type Definition = Timing &
  Action & {
    /** Where its prompt goes, and where it is said that it failed. */
    chat: string;
    fuel?: number;
  };

export function isWebhook(definition: Definition): boolean {
  return definition.kind === "event" && definition.on === "webhook";
}

export function signatureOf(definition: Definition): Signature | undefined {
  return definition.kind === "event" ? definition.signature : undefined;
}

export function watchOf(definition: Definition): Watch | undefined {
  return definition.kind === "event" && definition.on !== "webhook" ? definition.on : undefined;
}
