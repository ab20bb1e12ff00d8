/** What the connectors share: patient requests, and checks of arguments. */

/** Why a service turned a request down. */
export interface Refusal {
  code: string;
  message: string;
  /** For `rate_limited`, where the service says how long. */
  waitMs?: number;
}

export interface Service {
  /** As people write it. */
  title: string;
  connection: ConnectionDeclaration;
  auth: NonNullable<RequestInit["auth"]>;
  headers?: Record<string, string>;
  /** `undefined` if the response is a success. `attempt` counts from 0. */
  refusalOf(response: Response, attempt: number): Promise<Refusal | undefined>;
}

export type UrlQuery = Record<string, string | number | boolean | string[] | undefined>;

export interface Call {
  /** Below the base URL, or a whole URL that the service gave for its next page. */
  path: string;
  query?: UrlQuery;
  method?: string;
  headers?: Record<string, string>;
  json?: unknown;
  body?: string;
  /** It changes nothing, so it may be sent again. Absent: only a GET is. */
  isRead?: boolean;
}

export interface Paging {
  limit?: number;
  /** From the page before. */
  cursor?: string;
}

export interface Page<Item> {
  items: Item[];
  hasMore: boolean;
  cursor?: string;
}

/** A longer sleep would park the run, and the caller should decide on that. */
const MAX_WAIT_MS = 60_000;
/** Doubling from a second, six waits outlast a quota that is counted by the minute. */
const MAX_RATE_RETRIES = 6;
const MAX_FAULT_RETRIES = 3;
const MAX_TOTAL_WAIT_MS = 120_000;
const FIRST_WAIT_MS = 1000;
const MAX_MESSAGE_CHARS = 1000;

const LOST = ["network", "outcome_unknown"];
const STATUS_CODES: Record<number, string> = {
  401: "unauthorized",
  403: "forbidden",
  404: "not_found",
  409: "conflict",
  410: "not_found",
  429: "rate_limited",
};

export function failure(code: string, message: string, details: object = {}): Error {
  return Object.assign(new Error(message), { code, ...details });
}

export function codeOfStatus(status: number): string {
  return STATUS_CODES[status] ?? (status >= 500 ? "unavailable" : "invalid_request");
}

/** `Retry-After` is seconds, or a date. */
export function retryAfterMs({ headers }: Response): number | undefined {
  const value = headers.get("retry-after");
  if (!value) return undefined;
  const ms = /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(ms) ? undefined : ms;
}

/** `undefined` if the body is no JSON, as a proxy's error page is not. The response stays unread. */
export function peekJson<Body>(response: Response): Promise<Body | undefined> {
  return response
    .clone()
    .json()
    .catch(() => undefined) as Promise<Body | undefined>;
}

export async function send(service: Service, call: Call): Promise<Response> {
  const { method = "GET", json, isRead = method === "GET" } = call;
  const url = urlOf(await connectedUrl(service.connection), call);
  const type: Call["headers"] = json === undefined ? {} : { "content-type": "application/json" };
  const headers = { ...service.headers, ...type, ...call.headers };
  const body = json === undefined ? call.body : JSON.stringify(json);

  let waitedMs = 0;
  for (let attempt = 0; ; attempt++) {
    const response = await fetch(url, { method, headers, body, auth: service.auth }).catch((error) => {
      if (!isRead || !LOST.includes(error.code)) throw error;
      if (attempt >= MAX_FAULT_RETRIES) throw Object.assign(error, { code: "network" });
    });
    const refusal = response ? await service.refusalOf(response, attempt) : undefined;
    if (response && !refusal) return response;

    const waitMs = Math.ceil(Math.max(FIRST_WAIT_MS, refusal?.waitMs ?? backoffMs(attempt)));
    waitedMs += waitMs;
    const mayWait = waitMs <= MAX_WAIT_MS && waitedMs <= MAX_TOTAL_WAIT_MS;
    if (response && refusal && !(mayWait && attempt < retriesFor(service, refusal, isRead)))
      throw errorOf(service, { ...refusal, waitMs }, response.status, isRead);
    await sleep(waitMs);
  }
}

export async function sendForJson<Body>(service: Service, call: Call): Promise<Body> {
  return jsonOf(service, await send(service, call));
}

export function jsonOf<Body>({ title, connection }: Service, response: Response): Promise<Body> {
  return response.json().catch(() => {
    const fix = `Ask the user to check connections.${connection.name}.baseUrl in anyrt.yaml.`;
    throw failure("bad_response", `${response.url} did not answer with JSON, as ${title} would. ${fix}`);
  }) as Promise<Body>;
}

function backoffMs(attempt: number): number {
  return FIRST_WAIT_MS * (2 ** attempt + Math.random());
}

/** A request that hit a rate limit was not carried out. One that hit a fault may have been. */
function retriesFor({ connection }: Service, { code }: Refusal, isRead: boolean): number {
  if (code === "rate_limited") return MAX_RATE_RETRIES;
  // The host has renewed the token by now. It repeats a read by itself, and never a write.
  if (code === "unauthorized" && connection.oauth && !isRead) return 1;
  return code === "unavailable" && isRead ? MAX_FAULT_RETRIES : 0;
}

function errorOf(service: Service, refusal: Required<Refusal>, status: number, isRead: boolean): Error {
  const { code, message, waitMs } = refusal;
  const said = `${service.title} answered ${status}: ${message.slice(0, MAX_MESSAGE_CHARS).replace(/\.?$/, ".")}`;
  if (code === "rate_limited") {
    const retryAt = new Date(Date.now() + waitMs).toISOString();
    return failure(code, `${said} Try again after ${retryAt}.`, { status, retryAt });
  }
  if (code === "unauthorized")
    return failure(code, `${said} Ask the user to run: anyrt connect ${service.connection.name}`, { status });
  if (code === "unavailable" && !isRead)
    return failure("outcome_unknown", `${said} It may have been done. Look before you repeat it.`, {
      status,
    });
  return failure(code, said, { status });
}

function urlOf(baseUrl: string, { path, query = {} }: Call): string {
  if (/^https?:/.test(path)) {
    if (path.startsWith(`${baseUrl}/`)) return path;
    throw failure("invalid_cursor", `The cursor does not lead to ${baseUrl}. Start again without one.`);
  }
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().map((item) => `${name}=${encodeURIComponent(String(item).toWellFormed())}`),
  );
  return baseUrl + path + (pairs.length > 0 ? `${path.includes("?") ? "&" : "?"}${pairs.join("&")}` : "");
}

/** One part of a URL's path. Dots would lead to another resource, however they are escaped. */
export function segment(what: string, value: unknown): string {
  const text = typeof value === "number" || typeof value === "string" ? String(value) : "";
  if (!/^\.{0,2}$/.test(text)) return encodeURIComponent(text.toWellFormed());
  throw failure("invalid_input", `${what} cannot be ${JSON.stringify(value)}.`);
}

/** An option that was passed over in silence would give a wrong answer that looks right. */
export function known<Given extends object>(given: Given, keys: (keyof Given & string)[]): Given {
  const isObject = typeof given === "object" && given !== null && !Array.isArray(given);
  const stray = isObject ? Object.keys(given).find((key) => !(keys as string[]).includes(key)) : "";
  if (stray === undefined) return given;
  const problem = isObject ? `There is no option "${stray}"` : "Expected an object";
  throw failure("invalid_input", `${problem}. The keys are: ${keys.join(", ")}.`);
}

export function text(what: string, value: unknown): string {
  if (typeof value === "string" && value.trim() !== "") return value;
  throw failure("invalid_input", `${what} must be text, and not empty.`);
}

export function pageSize(limit: number, max: number): number {
  if (Number.isInteger(limit) && limit >= 1 && limit <= max) return limit;
  throw failure("invalid_input", `limit is a whole number from 1 to ${max}. For more, pass a page's cursor.`);
}

/** The digest points out a page that the default limit cut, until the run asks for the next one. */
export async function pageOf<Item>(
  items: Item[],
  cursor: string | null | undefined,
  asked: Paging,
): Promise<Page<Item>> {
  if (asked.cursor) await effect("digest.note", { key: asked.cursor, text: "" });
  if (cursor && asked.limit === undefined) {
    const text = `A list gave only ${items.length} items, and there are more. Pass its cursor for the next page.`;
    await effect("digest.note", { key: cursor, text });
  }
  return cursor ? { items, hasMore: true, cursor } : { items, hasMore: false };
}

export function isoTime(what: string, value: Date | string | undefined): string | undefined {
  if (value === undefined) return undefined;
  // A Date cannot read the zone's name that a Temporal.ZonedDateTime ends with.
  const text = String(value).replace(/(?<=[+-]\d\d:\d\d)\[[\w/:+-]+\]$/, "");
  // A Date reads a bare day in UTC, and a time with no offset on the local clock.
  const given = value instanceof Date ? value : text.replace(/^\d{4}-\d\d-\d\d$/, "$&T00:00");
  const time = given instanceof Date || /^\d{4}-\d\d-\d\d/.test(given) ? new Date(given) : undefined;
  if (time && !Number.isNaN(+time)) return time.toISOString();
  throw failure("invalid_input", `${what} must be a Date, or an ISO time such as "2030-03-01T09:00:00Z".`);
}

export async function base64Of(content: string | Uint8Array | Blob): Promise<string> {
  return (await new Blob([content]).bytes()).toBase64();
}
