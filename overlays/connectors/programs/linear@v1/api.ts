// Linear's GraphQL conventions. A failure is a list of errors, under a 200 as often as a 400.

import type * as Shared from "../service@v1.ts";
import type { Page, Paging, Refusal, Service } from "../service@v1.ts";

export const shared: typeof Shared = use("service@v1");

export const __any_connection__ = {
  name: "linear",
  baseUrl: "https://api.linear.app",
  help: "Make a personal API key at https://linear.app/settings/account/security.",
} as const;

/** With an issue's labels, a larger page could pass the complexity that Linear allows one query. */
export const MAX_PAGE_SIZE = 100;
const PAGE_SIZE = 50;
const BUDGETS = ["requests", "endpoint-requests", "complexity"];

/** By `extensions.type`. */
const CODES: Record<string, string> = {
  ratelimited: "rate_limited",
  "authentication error": "unauthorized",
  forbidden: "forbidden",
  "feature not accessible": "forbidden",
  "usage limit exceeded": "forbidden",
  "internal error": "unavailable",
  "network error": "unavailable",
  "lock timeout": "unavailable",
};

const LINEAR: Service = {
  title: "Linear",
  connection: __any_connection__,
  // A personal key goes without "Bearer".
  auth: { type: "header", name: "authorization", secret: __any_connection__.name },
  refusalOf,
};

interface Problem {
  message: string;
  extensions?: { code?: string; type?: string; userPresentableMessage?: string };
}

export interface Connection<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor?: string | null };
}

export const PAGE_INFO = "pageInfo { hasNextPage endCursor }";

async function refusalOf(response: Response): Promise<Refusal | undefined> {
  const reply = await shared.peekJson<{ data?: unknown; errors?: Problem[] }>(response);
  const errors = reply?.errors ?? [];
  if (response.ok && errors.length === 0) return undefined;
  const messages = errors.map(({ message, extensions }) =>
    [...new Set([message, extensions?.userPresentableMessage ?? message])].join(": "),
  );
  const message = [...new Set(messages)].join("; ") || response.statusText;
  const code = errors.map(codeOf).find(Boolean) ?? shared.codeOfStatus(response.status);
  // Part of it was carried out, so it must not be sent again.
  const isPartial = Object.values(reply?.data ?? {}).some((value) => value !== null);
  if (isPartial) return { code: "partial_failure", message: `${message}. The rest of the request succeeded` };
  return { code, message, waitMs: code === "rate_limited" ? waitMsOf(response) : undefined };
}

function codeOf({ message, extensions = {} }: Problem): string | undefined {
  if (extensions.code === "RATELIMITED") return "rate_limited";
  if (extensions.code === "AUTHENTICATION_ERROR") return "unauthorized";
  return message.startsWith("Entity not found") ? "not_found" : CODES[extensions.type ?? ""];
}

/** A reset is in milliseconds, unlike GitHub's. With no budget at 0, the caller backs off while they refill. */
function waitMsOf(response: Response): number | undefined {
  const header = (name: string): string | null => response.headers.get(`x-ratelimit-${name}`);
  const resets = BUDGETS.filter((budget) => header(`${budget}-remaining`) === "0").map(
    (budget) => Number(header(`${budget}-reset`)) - Date.now(),
  );
  return shared.retryAfterMs(response) ?? (resets.length > 0 ? Math.max(...resets) : undefined);
}

export async function run<Data>(query: string, variables: object, isRead: boolean): Promise<Data> {
  const call = { method: "POST", path: "/graphql", json: { query, variables }, isRead };
  return (await shared.sendForJson<{ data: Data }>(LINEAR, call)).data;
}

/** The query names its one field `result`. */
export async function read<Result>(query: string, variables: object = {}): Promise<Result> {
  return (await run<{ result: Result }>(query, variables, true)).result;
}

/** The mutation names its one field `result`, and what it changed `changed`. */
export async function write<Changed>(mutation: string, variables: object): Promise<Changed> {
  const { result } = await run<{ result: { success: boolean; changed?: Changed } }>(
    mutation,
    variables,
    false,
  );
  if (result.success && result.changed) return result.changed;
  throw shared.failure("invalid_request", "Linear did not make the change, and gave no reason.");
}

export function pageVariables({ limit = PAGE_SIZE, cursor }: Paging): { first: number; after?: string } {
  return { first: shared.pageSize(limit, MAX_PAGE_SIZE), after: cursor };
}

export function pageFrom<Node, Item>(
  { nodes, pageInfo }: Connection<Node>,
  shape: (node: Node) => Item,
  asked: Paging,
): Promise<Page<Item>> {
  return shared.pageOf(nodes.map(shape), pageInfo.hasNextPage ? pageInfo.endCursor : undefined, asked);
}
