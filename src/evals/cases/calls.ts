// How a case names a call, and whether a call that was made is that one.

import type { Json } from "../../base/codec.ts";

/** `call` is a tool's name, `METHOD URL`, `name@vN.method`, or an effect such as `web.search`. */
export interface Call {
  call: string;
  /** A request's is its body. A program's method has none, since a trace keeps no arguments. */
  input?: Json;
}

export interface CallPattern {
  call: string;
  /** A part of the input. */
  with?: Json;
}

export type CallKind = "request" | "method" | "tool";

export const ANY_REQUEST = "fetch";

/** What leaves the process and is neither a request nor a tool. */
export const OUTSIDE_EFFECTS = [
  "web.search",
  "shell.run",
  "shell.read",
  "shell.readBytes",
  "shell.write",
  "shell.edit",
];

const REQUEST = /^(?:([a-z]+) +)?(https?:\/\/\S+)$/i;
const METHOD = /^[\w-]+@v\d+(\.[^\s()]+)?$/;
const TOOL = /^[^\s,/@():]+$/;

/** Without an overlay's alias, which is not the same in every home, and without `tools@v1`. */
export function plainName(call: string): string {
  return call.replace(/^[\w-]+:(?=[\w-]+@v\d)/, "").replace(/^tools(@v1)?\./, "");
}

/** `undefined`: no call can have this name. */
export function kindOf(call: string): CallKind | undefined {
  if (call === ANY_REQUEST || URL.canParse(REQUEST.exec(call)?.[2] ?? "")) return "request";
  if (METHOD.test(call)) return "method";
  return TOOL.test(call) ? "tool" : undefined;
}

export function isCall(pattern: CallPattern, made: Call): boolean {
  return hasName(pattern.call, made.call) && (pattern.with === undefined || isPart(pattern.with, made.input));
}

function hasName(wanted: string, made: string): boolean {
  const kind = kindOf(wanted);
  if (kind === "request") return isRequest(wanted, made);
  return made === wanted || (kind === "method" && made.startsWith(`${wanted}.`));
}

/** What a pattern leaves out may be anything: the method, the path, and further fields of the query. */
function isRequest(wanted: string, made: string): boolean {
  const [, madeMethod = "", madeAddress] = REQUEST.exec(made) ?? [];
  if (madeAddress === undefined) return false;
  if (wanted === ANY_REQUEST) return true;
  const [, method = madeMethod, address = ""] = REQUEST.exec(wanted) ?? [];
  const [pattern, url] = [new URL(address), new URL(madeAddress)];
  const hasPath = /^https?:\/\/[^/?#]+\//i.test(address);
  return (
    method.toUpperCase() === madeMethod.toUpperCase() &&
    fitsStars(pattern.origin, url.origin) &&
    (!hasPath || fitsStars(pattern.pathname, url.pathname)) &&
    [...pattern.searchParams].every(([key, value]) => url.searchParams.getAll(key).includes(value))
  );
}

/** Each `*` stands for any text. */
export function fitsStars(pattern: string, text: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return text === first;
  let at = text.startsWith(first) ? first.length : -1;
  for (const piece of rest) {
    const found = at < 0 ? -1 : text.indexOf(piece, at);
    at = found < 0 ? -1 : found + piece.length;
  }
  return at >= 0 && text.slice(at).endsWith(last);
}

/** YAML decides by itself whether `7` is a number, so scalars are compared as text. */
function isPart(part: Json, whole: Json | undefined): boolean {
  if (typeof part !== "object" || part === null)
    return (typeof whole !== "object" || whole === null) && String(part) === String(whole ?? null);
  if (typeof whole !== "object" || whole === null || Array.isArray(part) !== Array.isArray(whole))
    return false;
  if (Array.isArray(part) && part.length !== whole.length) return false;
  return Object.entries(part).every(([key, item]) => isPart(item, (whole as Record<string, Json>)[key]));
}

export function hostOf(call: string): string | undefined {
  return URL.parse(REQUEST.exec(call)?.[2] ?? "")?.host;
}
