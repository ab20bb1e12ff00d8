// What a cell gets of a call's response.

import { isUtf8 } from "node:buffer";
import { Encoded, encode } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { parseExactly } from "../../base/exact-json.ts";
import { type Rule, type Scrubber, scrubbedJson } from "../../base/scrubber.ts";
import type { EffectContext } from "../../effects/effect.ts";
import { HostFiles } from "../../effects/files/host-files.ts";
import { decodeFile } from "../../effects/files/text.ts";
import type { HttpResponse } from "../../effects/http/client.ts";
import { headerOf } from "../../effects/http/exchange.ts";
import { fileNameOf } from "../../effects/http/file-name.ts";
import { priceOfReading, scrubValue } from "../../store/scrubbing.ts";
import { defineTask, type Task } from "../../work/task.ts";
import type { Work } from "../../work/work.ts";
import { isJson } from "./call-request.ts";

const MAX_QUOTED_CHARS = 2000;
const MAX_QUICK_FUEL = 500_000;
const TEXT_TYPES = /^$|^text\/|[/+](json|xml|yaml|x-ndjson|javascript|x-www-form-urlencoded)\s*(;|$)/i;

/** A write's 303 says that it is done, and where to look. */
export function requireSuccess(response: HttpResponse): void {
  const { status, statusText, headers, body } = response;
  if ((status >= 200 && status < 300) || status === 303) return;
  const [location, wait] = [headerOf(headers, "location"), headerOf(headers, "retry-after")];
  const text = isUtf8(body) ? Buffer.from(body.subarray(0, 4 * MAX_QUOTED_CHARS)).toString() : "";
  const parts = [
    `The service answered with status ${`${status} ${statusText}`.trim()}.`,
    status < 400 && location && `It redirects to ${location}, and a write is not sent twice.`,
    wait && `Retry-After: ${wait}.`,
    text.length > MAX_QUOTED_CHARS ? `${cutAtWord(text)}…` : text,
  ];
  throw new AnyrtError("http_error", parts.filter(Boolean).join(" ").trim());
}

/** Half a context value would not be masked. */
function cutAtWord(text: string): string {
  const start = text.slice(0, MAX_QUOTED_CHARS);
  return start.slice(0, Math.max(start.lastIndexOf(" "), start.lastIndexOf(","), 0));
}

interface Reading {
  text: string;
  isJson: boolean;
  rules: Rule[];
  head: object | undefined;
}

export const readBody: Task<Reading, string | undefined> = defineTask({
  file: "agents/tools/call-response",
  name: "readBody",
  isQuick: ({ text, rules }) => priceOfReading(text.length, rules) <= MAX_QUICK_FUEL,
  run({ text, isJson, rules, head }, meter) {
    meter.charge(priceOfReading(text.length, rules));
    // An escape or a character set can spell a secret in a way that only reading the body undoes.
    const body = scrubbedJson(rules, isJson ? dataOrText(text) : text);
    return encode(head ? { ...head, body } : body);
  },
});

function dataOrText(text: string): unknown {
  try {
    return parseExactly(text);
  } catch {
    return text;
  }
}

/**
 * JSON as data, text as text, nothing as `null`, and all else, or what is too large for a kernel, as a file.
 * With `isFull`, the status and the headers come with it.
 */
export async function resultOf(
  response: HttpResponse,
  { isFull, scrubber }: { isFull: boolean | undefined; scrubber: Scrubber },
  { limits, space, store, work }: EffectContext,
): Promise<unknown> {
  const { status, body, headers } = response;
  const fields = Object.fromEntries(headers.map(([name]) => [name, headerOf(headers, name)]));
  const head = isFull ? { status, headers: fields } : undefined;
  const framed = (value: unknown): unknown => (head ? { ...head, body: value } : value);
  if (body.length === 0) return framed(null);
  const type = headerOf(headers, "content-type") ?? "";
  const fits = body.length <= limits.valueBytes / 2;
  const text = TEXT_TYPES.test(type) && fits ? await decoded(body, type, work) : undefined;
  if (text !== undefined)
    return new Encoded(await work.run(readBody, { text, isJson: isJson(type), rules: scrubber.rules, head }));
  const file = await new HostFiles(store).put(space, body, { name: fileNameOf(response), type });
  return framed(await scrubValue(scrubber, file, work));
}

function decoded(body: Uint8Array, type: string, work: Work): Promise<string | undefined> {
  const [, encoding] = /;\s*charset="?([\w-]+)/i.exec(type) ?? [];
  return decodeFile(body, { name: "", encoding }, work).catch((error: AnyrtError) => {
    if (error.code !== "invalid_encoding") throw error;
    return undefined;
  });
}
