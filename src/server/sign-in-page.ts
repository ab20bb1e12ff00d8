// Where a service sends the browser after a sign-in.

import { html } from "hono/html";
import { finishSignIn } from "../api/callbacks.ts";
import { AnyrtError } from "../base/errors.ts";
import { SIGN_IN_PATH } from "../effects/oauth/addresses.ts";
import type { HttpContext, Route, Service } from "./route.ts";

/** The page's address holds a code, so nothing may load from it or learn of it (RFC 9700, 4.2.4). */
const HEADERS = {
  "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
  "Referrer-Policy": "no-referrer",
};

export function signInRoute({ system }: Service): Route {
  return {
    method: "GET",
    path: `${SIGN_IN_PATH}/:name`,
    summary: "The redirect URI of sign-ins to this connector or MCP server",
    access: "signed",
    replyType: "text/html",
    async handle(context) {
      try {
        const { name } = await finishSignIn(system, context.req.url);
        return page(context, 200, `${name} is connected`, "You can close this page, and go back.");
      } catch (error) {
        if (!(error instanceof AnyrtError) || !/^(unknown_sign_in|oauth_failed)$/.test(error.code))
          throw error;
        return page(context, error.code === "oauth_failed" ? 400 : 404, "Not connected", error.message);
      }
    },
  };
}

/** The template escapes its values: a message quotes what the address says. */
async function page(
  context: HttpContext,
  status: 200 | 400 | 404,
  title: string,
  text: string,
): Promise<Response> {
  const body = await html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>${title}</title>
<h1>${title}</h1>
<p>${text}</p>
</html>`;
  return context.html(body, status, HEADERS);
}
