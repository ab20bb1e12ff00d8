// Reads what a provider threw, and says it in our terms. The original holds the request, so it goes no further.

import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { Scrubber } from "../../base/scrubber.ts";
import { MIN_CHARS } from "../../store/secrets/rows.ts";
import { credentialsIn } from "../mcp/variables.ts";
import { refusedIn } from "./compatible.ts";
import { howToSetKey } from "./keys.ts";
import type { Model } from "./providers.ts";
import { learnFromRefusal } from "./window.ts";

/** A server that asks for a longer wait is better reported than waited for. */
export const MAX_DELAY_MS = 120_000;
const MAX_DETAIL_CHARS = 600;
const CHECK_ADDRESS = "Check the model's name and the base URL, which usually ends in /v1.";

/** Providers have no common code for these, so their words have to do. */
const OVERFLOW = new RegExp(
  [
    "context[ _-]?(length|window|size|limit)",
    "(prompt|input) is too long",
    "input token count.{0,40}exceeds",
    "maximum (prompt|model) length",
    "reduce the length",
  ].join("|"),
  "i",
);
const BAD_SIGNATURE =
  /(invalid|corrupted).{0,20}signature|signature.{0,20}(invalid|not valid)|encrypted[ _]content/i;
/** llama.cpp says this with status 500. */
const NO_IMAGES = /image input is not supported|unsupported content part/i;
const NO_CREDIT = /insufficient_quota|credit[ _]balance|insufficient (credits|balance)/i;
const SPENDING_LIMIT = /(spend|usage)_limit_(exceeded|reached)|API usage limits|spend(ing)? (limit|cap)/i;
const DAILY_QUOTA = /per[ -]?day|daily|\b[RT]PD\b/i;
/** Google says this with status 400 or 403. */
const BAD_KEY = /API_KEY_INVALID|API key (not valid|expired|was reported as leaked)/;

/** The SDK's errors, and the bare objects that servers send in the middle of a stream. */
const thrownSchema = z.object({
  name: z.string().catch(""),
  message: z.string().catch(""),
  type: z.string().catch(""),
  code: z.union([z.string(), z.number()]).catch(""),
  statusCode: z.number().optional().catch(undefined),
  responseBody: z.string().catch(""),
  responseHeaders: z.record(z.string(), z.string()).catch({}),
  metadata: z.unknown().optional(),
});

/** OpenRouter's own message is only "Provider returned error". */
const routedSchema = z.object({ raw: z.unknown(), provider_name: z.string().catch("The provider") });

export interface Failure {
  error: AnyrtError;
  /** How many times a call that fails like this is tried again. */
  retries: number;
  retryAfterMs?: number;
  /** The optional fields of the request that the server does not know. */
  refused?: string[];
}

export function readFailure(thrown: unknown, model: Model, now: number): Failure {
  const fields = thrownSchema.parse(typeof thrown === "object" && thrown ? thrown : { message: thrown });
  const { name, message, type, code, statusCode, responseBody, responseHeaders } = fields;
  const status = statusCode ?? (/^[45]\d\d$/.test(String(code)) ? Number(code) : undefined);
  const routed = routedCause(fields.metadata ?? parsed(responseBody).error?.metadata);
  const words = `${type} ${code} ${message} ${responseBody} ${routed}`;
  const detail = scrub(routed || message || responseBody || type, model).slice(0, MAX_DETAIL_CHARS);
  const place = model.object ? "its provider" : model.baseUrl;
  const said = status && status >= 300 ? `HTTP ${status}: ${detail}` : detail;

  function failure(errorCode: string, text: string, retries = 0): Failure {
    const error = new AnyrtError(errorCode, [model.name, text, model.advice ?? ""].join(" ").trim());
    return { error, retries, retryAfterMs: retryAfterMs(responseHeaders, responseBody, now) };
  }

  if (status === 401 || (model.key && BAD_KEY.test(words))) {
    if (model.object)
      return failure("key_refused", "did not accept the credentials that its provider was made with.");
    // The server's words are left out, because they often quote a part of the key.
    const { key, headers } = model;
    const [inHeader] = credentialsIn({ headers });
    if (!key && inHeader)
      return failure("key_refused", `did not accept the key in the header ${inHeader.name}.`);
    return key
      ? failure("key_refused", `did not accept the key in ${key.name}. Check that ${key.place}.`)
      : failure("missing_key", `needs a key. ${howToSetKey(model, model.baseUrl)}`);
  }
  if (words.includes("anthropic-workspace-id")) {
    const advice = `Set ${model.key?.place === "variable" ? "ANTHROPIC_WORKSPACE_ID, or " : ""}that header under the model's headers.`;
    return failure("key_refused", `needs the workspace of its key (${said}). ${advice}`);
  }
  if (SPENDING_LIMIT.test(words)) {
    return failure("request_refused", `has reached a spending limit (${said}). Raise it with the provider.`);
  }
  if (status === 402 || NO_CREDIT.test(words)) {
    return failure("request_refused", `is out of credit (${said}). Check the account.`);
  }
  // A quota that rolls on may free up in seconds, and its server then says when. Google names a delay regardless.
  const isBackSoon = (retryAfterMs(responseHeaders, "", now) ?? Infinity) <= MAX_DELAY_MS;
  if (status === 429 && DAILY_QUOTA.test(words) && !isBackSoon) {
    const advice = "Wait until it is reset, raise it with the provider, or use another model.";
    return failure("rate_limited", `has used up its daily quota (${said}). ${advice}`);
  }
  if (status === 429) {
    return failure("rate_limited", `is over its rate limit (${said}). That usually passes.`, 5);
  }
  if (status === 413 || OVERFLOW.test(words)) {
    learnFromRefusal(model, words);
    const advice = "Send less, or set the model's contextWindow to what it really has.";
    return failure("context_overflow", `cannot take this much input (${said}). ${advice}`);
  }
  if (status === 400 && BAD_SIGNATURE.test(words)) {
    return failure("signature_refused", `did not accept its earlier reasoning (${said}). Start a new chat.`);
  }
  if (status === 404 || (status && status >= 300 && status < 400)) {
    return failure("model_not_found", `was not found at ${place} (${said}). ${CHECK_ADDRESS}`);
  }
  const isOurFault = status ? status >= 400 && status < 500 && status !== 408 : isInvalid(name, type);
  if (isOurFault || NO_IMAGES.test(words)) {
    const refused = model.provider === "openai-compatible" ? refusedIn(words) : [];
    return { ...failure("request_refused", `refused the request (${said}).`), refused };
  }
  if (message.startsWith("Cannot connect")) {
    const advice = "Check that the server is running there.";
    return failure("model_unreachable", `cannot be reached at ${place} (${said}). ${advice}`, 2);
  }
  // The SDK says no more than this when the connection breaks after the headers.
  if (message === "Failed to process successful response")
    return failure(
      "model_unavailable",
      "lost its connection in the middle of its reply. That usually passes.",
      5,
    );
  return failure("model_unavailable", `failed (${said}). That usually passes.`, 5);
}

// biome-ignore lint/suspicious/noExplicitAny: a server's body has any shape
function parsed(text: unknown): Record<string, any> {
  try {
    return Object(typeof text === "string" ? JSON.parse(text) : text);
  } catch {
    return {};
  }
}

function routedCause(metadata: unknown): string {
  const { data } = routedSchema.safeParse(metadata);
  if (!data?.raw) return "";
  const { error, message = error?.message ?? data.raw } = parsed(data.raw);
  return `${data.provider_name} says: ${typeof message === "string" ? message : JSON.stringify(message)}`;
}

/** Servers with a web interface answer any wrong path with it, and with status 200. */
export function webPageError({ name, baseUrl }: Model): AnyrtError {
  const message = `${name} was not found at ${baseUrl}, which answered with a web page. ${CHECK_ADDRESS}`;
  return new AnyrtError("model_not_found", message);
}

/** A request that the SDK could not build, or that a server turned down after it had begun to answer. */
function isInvalid(name: string, type: string): boolean {
  return /^AI_(Unsupported|InvalidArgument|InvalidPrompt)/.test(name) || type === "invalid_request_error";
}

/** The text also goes where the broker sees no error: into a search's notice, and the event of a retry. */
function scrub(text: string, { key, headers }: Model): string {
  const plain = key ? text.replaceAll(key.value, `[${key.name}]`) : text;
  const keys = key && key.value.length >= MIN_CHARS ? [key] : [];
  return new Scrubber([...keys, ...credentialsIn({ headers })]).text(plain);
}

function retryAfterMs(headers: Record<string, string>, body: string, now: number): number | undefined {
  const after = headers["retry-after"] ?? "";
  const readings = [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - now,
    // Google says it in the body.
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  const delayMs = readings.find(Number.isFinite);
  return delayMs === undefined ? undefined : Math.max(0, delayMs);
}
