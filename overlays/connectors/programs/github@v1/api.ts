// GitHub's REST conventions: pages by the Link header, and two kinds of rate limit.

import type * as Shared from "../service@v1.ts";
import type { Call, Page, Paging, Refusal, Service } from "../service@v1.ts";

export const shared: typeof Shared = use("service@v1");

export const __any_connection__ = {
  name: "github",
  baseUrl: "https://api.github.com",
  help: "Make a token at https://github.com/settings/tokens. Notifications need a classic one.",
} as const;

const MAX_PAGE_SIZE = 100;
/** What GitHub asks for after a secondary limit that names no time. It doubles with each one. */
const SECONDARY_WAIT_MS = 60_000;

export const GITHUB: Service = {
  title: "GitHub",
  connection: __any_connection__,
  auth: { type: "bearer", secret: __any_connection__.name },
  headers: { accept: "application/vnd.github.v3+json", "x-github-api-version": "2022-11-28" },
  refusalOf,
};

interface Problem {
  message?: string;
  errors?: (string | { message?: string; field?: string; code?: string })[];
}

interface GraphqlReply {
  data?: unknown;
  errors?: { message: string }[];
}

async function refusalOf(response: Response, attempt: number): Promise<Refusal | undefined> {
  if (response.ok) return undefined;
  const { status } = response;
  const problem = await shared.peekJson<Problem>(response);
  const causes = [problem?.errors ?? []]
    .flat()
    .map((error) => (typeof error === "string" ? error : (error.message ?? `${error.field}: ${error.code}`)));
  const message = [problem?.message ?? response.statusText, ...causes].join("; ");
  const limit = status === 429 || status === 403 ? limitOf(response, message, attempt) : undefined;
  if (limit) return limit;
  const hint = status === 404 ? ". It says so too of what the token may not see" : "";
  return { code: shared.codeOfStatus(status), message: message + hint };
}

function limitOf(response: Response, message: string, attempt: number): Refusal | undefined {
  const { status, headers } = response;
  const isSpent = headers.get("x-ratelimit-remaining") === "0";
  const retryAfterMs = shared.retryAfterMs(response);
  if (status !== 429 && !isSpent && retryAfterMs === undefined && !/rate limit/i.test(message))
    return undefined;
  const resetMs = isSpent ? Number(headers.get("x-ratelimit-reset")) * 1000 - Date.now() : undefined;
  return {
    code: "rate_limited",
    message,
    waitMs: retryAfterMs ?? resetMs ?? SECONDARY_WAIT_MS * 2 ** attempt,
  };
}

/** GraphQL tells of a rate limit under a 200. With data beside it, part was carried out and must not be sent again. */
async function graphqlRefusalOf(response: Response, attempt: number): Promise<Refusal | undefined> {
  if (!response.ok) return refusalOf(response, attempt);
  const { data, errors: [error] = [] } = (await shared.peekJson<GraphqlReply>(response)) ?? {};
  return error && !data ? limitOf(response, error.message, attempt) : undefined;
}

export async function graphql(body: { query?: string } = {}): Promise<GraphqlReply> {
  // Enterprise Server has it beside /api/v3, and not below.
  const path = (await connectedUrl(__any_connection__)).endsWith("/api/v3") ? "/../graphql" : "/graphql";
  const call = { method: "POST", path, json: body, isRead: !/\bmutation\b/.test(body.query ?? "") };
  const reply = await shared.sendForJson<GraphqlReply>({ ...GITHUB, refusalOf: graphqlRefusalOf }, call);
  const { data, errors: [error] = [] } = reply;
  if (error) throw shared.failure("invalid_request", `GitHub answered: ${error.message}`, { data });
  return reply;
}

export function json<Body>(call: Call): Promise<Body> {
  return shared.sendForJson(GITHUB, call);
}

/** One page of `call`, and the cursor of the next. */
export async function paged<Body>(
  call: Call,
  { limit, cursor }: Paging,
  maxSize: number = MAX_PAGE_SIZE,
): Promise<{ body: Body; next?: string }> {
  if (cursor && !/^https?:/.test(cursor))
    throw shared.failure("invalid_cursor", "Pass the cursor as the page before gave it.");
  const query = { ...call.query, per_page: limit === undefined ? limit : shared.pageSize(limit, maxSize) };
  const response = await shared.send(GITHUB, cursor ? { ...call, path: cursor } : { ...call, query });
  const next = /<([^>]+)>;\s*rel="next"/.exec(response.headers.get("link") ?? "")?.[1];
  return { body: await shared.jsonOf(GITHUB, response), next };
}

export async function list<Raw, Item>(
  call: Call,
  paging: Paging,
  shape: (raw: Raw) => Item,
  maxSize?: number,
): Promise<Page<Item>> {
  const { body, next } = await paged<Raw[]>(call, paging, maxSize);
  return shared.pageOf(body.map(shape), next, paging);
}

export function repoPath(repo: string, ...rest: (string | number)[]): string {
  if (typeof repo !== "string" || !/^[\w.-]+\/[\w.-]+$/.test(repo))
    throw shared.failure("invalid_input", `A repository is "owner/name", and not ${JSON.stringify(repo)}.`);
  const parts = [...repo.split("/"), ...rest];
  return `/repos/${parts.map((part) => shared.segment("A name or number", part)).join("/")}`;
}

export function contentsPath(repo: string, path: string): string {
  const parts = String(path).split("/").filter(Boolean);
  return parts.length > 0 ? repoPath(repo, "contents", ...parts) : `${repoPath(repo, "contents")}/`;
}
