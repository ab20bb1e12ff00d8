// Makes the request of one call from an endpoint and its arguments.

import { AnyrtError } from "../../base/errors.ts";
import { FileReference } from "../../base/file-reference.ts";
import { grouped } from "../../base/measure.ts";
import type { Auth } from "../../effects/http/auth.ts";
import { type HeaderList, headerOf, type Outgoing } from "../../effects/http/exchange.ts";
import { withHeader } from "../../effects/http/headers.ts";
import { joined } from "../../work/bytes.ts";
import type { Work } from "../../work/work.ts";
import { argumentsIn, type Filling, fillHeaders, fillUrl, isAbsent } from "./call-template.ts";
import { formPairs, isBinary, isRecord, jsonOf, type Pair, type Place, textOf } from "./call-values.ts";
import type { Input } from "./tool.ts";

/** With lists and objects counted too. Servers stop at 1,000 or a few times that. */
const MAX_FORM_VALUES = 20_000;

export const MEDIA_TYPES = {
  json: "application/json",
  form: "application/x-www-form-urlencoded",
  multipart: "multipart/form-data",
};

export interface Endpoint {
  method: string;
  url: string;
  headers?: Record<string, string>;
  auth?: Auth;
  /** The header that carries a key which is the same for one call in every process. */
  idempotencyKey?: string;
  /** By argument. One that no template names goes in the query. */
  places?: Record<string, Place>;
  /** Absent: the other arguments go in the query. */
  body?: Body;
  /** The result is `{ status, headers, body }`, whatever the status. */
  isFull?: boolean;
}

export interface Body {
  mediaType: string;
  /** The argument that is the whole body. Absent: the body is an object of the other arguments. */
  key?: string;
  /** It is not sent while it is empty. */
  isOptional?: boolean;
  /** Of a form's fields. */
  places?: Record<string, Place>;
}

type LoadFile = (file: FileReference) => Promise<File>;

export function isJson(mediaType: string): boolean {
  return /^[^;]*[/+]json\s*(;|$)/i.test(mediaType);
}

export function templateArguments({ url, headers = {} }: Pick<Endpoint, "url" | "headers">): string[] {
  return [url, ...Object.values(headers)].flatMap(argumentsIn);
}

export async function requestOf(
  endpoint: Endpoint,
  given: Filling,
  load: LoadFile,
  work: Work,
): Promise<Outgoing> {
  const { method, places = {}, body } = endpoint;
  const filling = { ...given, places };
  const url = fillUrl(endpoint.url, filling);
  const headers = fillHeaders(endpoint.headers ?? {}, filling);
  const used = new Set(templateArguments(endpoint));
  const rest = Object.entries(given.input).filter(([key]) => !used.has(key));
  const isInBody = ([key]: Pair): boolean => body !== undefined && !Object.hasOwn(places, key);
  const query = rest.filter((pair) => !isInBody(pair));
  addToQuery(url, encodedForm(query, places));
  if (!body) return { method, url, headers };

  const fields = rest.filter(isInBody);
  const data = body.key === undefined ? Object.fromEntries(fields) : given.input[body.key];
  if (data === undefined || (body.isOptional && fields.length === 0)) return { method, url, headers };
  await work.pause();
  const content = await contentOf(data, body, load);
  const pieces: Uint8Array[] = [];
  for await (const piece of content.body ?? []) {
    await work.pause();
    pieces.push(piece);
  }
  return { method, url, headers: withType(headers, content), body: await joined(pieces, work) };
}

function encodedForm(pairs: Pair[], places: Record<string, Place> = {}): string {
  requireFewValues(pairs.map(([, value]) => value));
  const placeOf = (key: string): Place | undefined => (Object.hasOwn(places, key) ? places[key] : undefined);
  const given = new Set(pairs.map(([key]) => stem(placeOf(key)?.name ?? key)));
  const parts = pairs.map(([key, value]) => {
    const part = formPairs([key, value], placeOf(key));
    // An object's keys may be spread as names of their own, and one of them could undo a bound argument.
    const own = stem(placeOf(key)?.name ?? key);
    const taken =
      isRecord(value) && namesIn(part).find((name) => stem(name) !== own && given.has(stem(name)));
    if (!taken) return part;
    throw new AnyrtError("invalid_input", `"${taken}" in "${key}" is another argument's name. Leave it out.`);
  });
  return parts.filter(Boolean).join("&");
}

function requireFewValues(given: unknown[]): void {
  const values = [...given];
  for (const value of values) {
    const inner = isRecord(value) ? Object.values(value) : value;
    if (!Array.isArray(inner)) continue;
    for (const item of inner.slice(0, MAX_FORM_VALUES)) values.push(item);
    if (values.length > MAX_FORM_VALUES) break;
  }
  if (values.length <= MAX_FORM_VALUES) return;
  const message = `A form or a query may have ${grouped(MAX_FORM_VALUES)} values. Send fewer at a time.`;
  throw new AnyrtError("too_large", message);
}

function namesIn(query: string): string[] {
  return [...new URLSearchParams(query).keys()];
}

/** What the spellings of one name share, for some server. */
function stem(name: string): string {
  return name.toLowerCase().replace(/\[\d*\]$/, "");
}

/** Servers differ on which of two values counts, so a second one could undo what the URL fixes. */
function addToQuery(url: URL, query: string): void {
  if (query === "") return;
  const fixed = new Set(namesIn(url.search).map(stem));
  const taken = namesIn(query).find((name) => fixed.has(stem(name)));
  if (taken !== undefined) {
    throw new AnyrtError("invalid_input", `"${taken}" is fixed in this tool's URL. Leave it out.`);
  }
  url.search += `${url.search && "&"}${query}`;
}

/** A declared type stays, but for a multipart one, which has to name its boundary. */
function withType(headers: HeaderList, content: Response): HeaderList {
  const type = content.headers.get("content-type") as string;
  const stays = headerOf(headers, "content-type") !== undefined && !type.startsWith(MEDIA_TYPES.multipart);
  return stays ? headers : withHeader(headers, "content-type", type);
}

async function contentOf(data: unknown, { mediaType, places }: Body, load: LoadFile): Promise<Response> {
  const typed = (content: string | Blob, type = mediaType): Response =>
    new Response(content, { headers: { "content-type": type } });
  if (isJson(mediaType)) return typed(jsonOf(data));
  if (isRecord(data) && mediaType === MEDIA_TYPES.form)
    return typed(encodedForm(Object.entries(data), places));
  if (isRecord(data) && mediaType === MEDIA_TYPES.multipart) return new Response(await partsOf(data, load));
  const blob = isBinary(data) ? await blobOf(data, load) : new Blob([textOf(data)]);
  return typed(blob, mediaType.includes("*") ? blob.type || "application/octet-stream" : mediaType);
}

async function partsOf(fields: Input, load: LoadFile): Promise<FormData> {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    for (const item of [value].flat().filter((each) => !isAbsent(each))) {
      form.append(name, isBinary(item) ? await blobOf(item, load) : textOf(item));
    }
  }
  return form;
}

async function blobOf(data: FileReference | Uint8Array, load: LoadFile): Promise<Blob> {
  return data instanceof FileReference ? load(data) : new Blob([data as Uint8Array<ArrayBuffer>]);
}
