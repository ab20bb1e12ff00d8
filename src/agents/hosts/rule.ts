// A model may have been told by a page or a mail to send data away. So a request of its code waits for staff, before
// any look-up, unless a person has named the host.

import { isUtf8 } from "node:buffer";
import { isIP } from "node:net";
import { AnyrtError } from "../../base/errors.ts";
import { matchesHost, portOf } from "../../base/hosts.ts";
import { grouped } from "../../base/measure.ts";
import type { Effect, EffectContext } from "../../effects/effect.ts";
import { contentOf, sizeOf } from "../../effects/files/parts.ts";
import { isWrite } from "../../effects/http/client.ts";
import type { HeaderList } from "../../effects/http/exchange.ts";
import type { FetchInput } from "../../effects/http/fetch.ts";
import type { Findings } from "../../effects/web-search/findings.ts";
import type { ApprovalRule } from "../../runs/effects/declaration.ts";
import type { Agents } from "../agents.ts";
import type { Chat } from "../chats.ts";
import { ALL } from "../names.ts";
import type { Scope } from "../scope.ts";
import { howNamed, rememberFound } from "./named.ts";

const MAX_SHOWN_BYTES = 10_000;

/** Models add these by habit. They could carry data to a page's author as a query could, so a found page gets none. */
const HABITUAL_HEADERS = ["user-agent", "accept", "accept-language", "cache-control"];
const PLAIN_ACCEPT = /^(\*\/\*|text\/(html|plain|markdown|csv)|application\/(json|pdf|xml))$/;

/** The chat in which a model wrote the run's code. `undefined` if the rule does not hold for the run. */
export function ruledChatOf(space: string, { writtenIn, trustsAllHosts, app }: Scope): Chat | undefined {
  return writtenIn === undefined || trustsAllHosts || app !== undefined
    ? undefined
    : { space, name: writtenIn };
}

/** `hosts` are the agent's. */
export function ruledFetch(effect: Effect, agents: Agents, chat: Chat, hosts: string[]): Effect {
  const { allow, trusted } = agents.parts.config.network;
  // An agent that lists its hosts reaches no other, so there is nothing to ask.
  if (!("run" in effect) || !hosts.includes(ALL) || trusted.includes(ALL)) return effect;

  async function isDeclared(url: URL): Promise<boolean> {
    const matches = (pattern: string): boolean =>
      pattern !== ALL && matchesHost(pattern, url.hostname, portOf(url));
    return [...allow, ...trusted, ...hosts].some(matches) || (await agents.declaredHosts()).some(matches);
  }

  /** "found": only as the exact address of a search result. */
  async function leaveOf(
    request: FetchInput,
    { store }: EffectContext,
  ): Promise<"named" | "found" | undefined> {
    const { url, method, auth } = request;
    // A request with a secret fails before it leaves, unless it is for that secret's hosts.
    if (auth || (await isDeclared(url)) || (await isRefusedAnyway(url))) return "named";
    const how = isWrite(method) ? undefined : await howNamed(store.db, chat, url);
    if (how === "typed") return "named";
    const isPlain =
      !request.idempotencyKey && request.headers.every(([name]) => HABITUAL_HEADERS.includes(name));
    return how === "found" && isPlain ? "found" : undefined;
  }

  async function ask(
    request: FetchInput,
    context: EffectContext,
  ): ReturnType<ApprovalRule<FetchInput, EffectContext>["ask"]> {
    if (await leaveOf(request, context)) return undefined;
    const { host } = request.url;
    return {
      tool: `fetch ${host}`,
      audience: "staff",
      host,
      shown: { requests: [await shownOf(request, context)] },
    };
  }

  async function checkResend(from: URL, to: URL): Promise<void> {
    if (to.hostname === from.hostname || (await isDeclared(to))) return;
    const fix = "To send it there, fetch that address yourself.";
    throw new AnyrtError(
      "bad_redirect",
      `${from.host} redirects the request to ${to.href}, which nobody has named. ${fix}`,
    );
  }

  const run = async (request: FetchInput, context: EffectContext): Promise<unknown> => {
    let headers: HeaderList = request.headers;
    if (headers.length > 0 && (await leaveOf(request, context)) === "found") {
      headers = headers.filter(([name, value]) => name === "accept" && PLAIN_ACCEPT.test(value));
      if (headers.length < request.headers.length)
        context.note("A search result is fetched without your own headers.");
    }
    return effect.run(
      { ...request, headers, checkResend: (to: URL) => checkResend(request.url, to) },
      context,
    );
  };
  return { ...effect, approvalsFirst: [{ topic: "host", ask }], run } as Effect;
}

export function ruledSearch(effect: Effect, chat: Chat): Effect {
  if (!("run" in effect)) return effect;
  return {
    ...effect,
    async run(input, context) {
      const findings = (await effect.run(input, context)) as Partial<Findings> | undefined;
      await rememberFound(context.store, chat, findings?.sources?.map(({ url }) => url) ?? []);
      return findings;
    },
  };
}

/** A private address that `network.allow` lacks is refused with no look-up, so an approval would be for nothing. */
async function isRefusedAnyway({ hostname }: URL): Promise<boolean> {
  const address = hostname.replace(/^\[|\]$/g, "");
  if (!isIP(address)) return hostname === "localhost";
  return (await import("../../effects/http/addresses.ts")).rangeOf(address) !== "public";
}

async function shownOf(request: FetchInput, context: EffectContext): Promise<object> {
  const { method, url, body, idempotencyKey } = request;
  const headers = [...request.headers, ...(idempotencyKey ? [[idempotencyKey, "…"]] : [])];
  return {
    method,
    url: url.href,
    ...(headers.length > 0 && { headers: headers.map(([name, value]) => `${name}: ${value}`) }),
    ...(body && (await shownBody(body, context))),
  };
}

async function shownBody(
  body: NonNullable<FetchInput["body"]>,
  { store, space }: EffectContext,
): Promise<object> {
  let start = Buffer.alloc(0);
  for await (const piece of contentOf(store, space, body)) {
    start = Buffer.concat([start, piece.subarray(0, MAX_SHOWN_BYTES - start.length)]);
    if (start.length === MAX_SHOWN_BYTES) break;
  }
  const size = sizeOf(body);
  const files = body.flatMap((part) => (typeof part === "object" && "name" in part ? [part.name] : []));
  // A character may be cut in two at the end.
  const isText = [0, 1, 2, 3].some((cut) =>
    isUtf8(start.subarray(0, size > start.length ? start.length - cut : size)),
  );
  return {
    body: isText ? start.toString() : `(${grouped(size)} bytes that are no text)`,
    ...(isText && size > start.length && { bytesNotShown: size - start.length }),
    ...(files.length > 0 && { files }),
  };
}
