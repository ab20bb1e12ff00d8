import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { MiB } from "../../base/limits.ts";
import type { Scrubber } from "../../base/scrubber.ts";
import type { Arrived, Outgoing } from "./exchange.ts";
import { without } from "./headers.ts";

const REDIRECTS = [301, 302, 303, 307, 308];
const ABOUT_THE_BODY = ["content-type", "content-encoding", "content-language", "content-location"];
const FOR_ONE_ORIGIN = ["authorization", "proxy-authorization", "cookie"];

/** Far past what servers take. */
export const MAX_URL_CHARS = MiB;

export const httpUrl = z
  .string()
  .max(MAX_URL_CHARS)
  .transform((text, context) => {
    const url = URL.parse(text);
    if (!url || !/^https?:$/.test(url.protocol)) {
      context.addIssue("expected a whole URL that starts with https:// or http://");
    } else if (url.username || url.password) {
      context.addIssue('expected no user or password in it; pass auth: { type: "basic", username, secret }');
    }
    return url ?? z.NEVER;
  });

/** Where a response sends its request on to, if it does. */
export function locationOf({ status, headers }: Arrived): string | undefined {
  const value = REDIRECTS.includes(status) ? headers.find(([name]) => name === "location")?.[1] : undefined;
  // Headers are read as Latin-1, and servers write this one in UTF-8.
  return value === undefined ? undefined : Buffer.from(value, "latin1").toString();
}

/** The request that follows a redirect, by the rules of the Fetch standard. */
export function redirected(
  request: Outgoing,
  status: number,
  location: string,
  scrubber: Scrubber,
): Outgoing {
  const { method } = request;
  const isSameOrigin = URL.parse(location, request.url.href)?.origin === request.url.origin;
  // A server that copies the query into its redirect must not carry a secret to another.
  const target = isSameOrigin ? location : scrubber.text(location);
  const url = httpUrl.safeParse(URL.parse(target, request.url.href)?.href).data;
  if (!url) {
    const message = `${request.url.host} redirects to "${scrubber.text(location)}", which cannot be followed.`;
    throw new AnyrtError("bad_redirect", `${message} Pass redirect: "manual" to see the response.`);
  }
  const headers = isSameOrigin ? request.headers : without(request.headers, FOR_ONE_ORIGIN);
  const becomesGet = status === 303 ? method !== "HEAD" : status < 303 && method === "POST";
  return becomesGet
    ? { url, method: "GET", headers: without(headers, ABOUT_THE_BODY) }
    : { ...request, url, headers };
}
