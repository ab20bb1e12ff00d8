// The console's files. They hold no data, so they need no token: the page gets all else through the API.

import { readFile } from "node:fs/promises";
import { contentType } from "mime-types";
import { AnyrtError } from "../base/errors.ts";
import { builtFile } from "../base/paths.ts";
import { shown } from "../base/strict.ts";
import type { HttpContext, Route } from "./route.ts";

const PAGE_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' blob: data:",
  "connect-src 'self'",
  // This also keeps a mini app from leaving its frame for another site.
  "frame-src 'self'",
  "frame-ancestors 'none'",
  "base-uri 'none'",
  "form-action 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

/** Of the page that holds a mini app. The sandbox gives it an origin of its own, also outside the console's frame. */
const MINI_APP_POLICY = [
  "sandbox allow-scripts allow-forms",
  "default-src 'none'",
  "script-src 'unsafe-inline'",
  "style-src 'unsafe-inline'",
  "img-src data: blob:",
  "media-src data: blob:",
  "font-src data:",
  "frame-ancestors 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  // Chromium ignores this one, so the page also takes WebRTC away itself, which needs the next two.
  "webrtc 'block'",
  "require-trusted-types-for 'script'",
  "trusted-types default",
].join("; ");

const MINI_APP_HEADERS = {
  "Content-Security-Policy": MINI_APP_POLICY,
  // It covers what the policy does not: WebRTC, look-ups, and connections opened ahead of a refused navigation.
  "Connection-Allowlist": "();webrtc=block",
};

const FILE_NAME = /^[\w-]+\.(html|js|css|svg)$/;
/** The build puts a hash of the content into these names. */
const UNCHANGING = /\.(js|css)$/;

/** With no token, it opens the page that asks for one. */
export function consoleLink(url: string, token?: string): string {
  return `${url}/console/${token ? `#token=${token}` : ""}`;
}

async function send(name: string): Promise<Response> {
  const content =
    FILE_NAME.test(name) && (await readFile(builtFile(`console/${name}`)).catch(() => false as const));
  if (!content)
    throw new AnyrtError("unknown_route", `The console has no file ${shown(name)}. Reload the page.`);
  const headers = {
    "Content-Type": contentType(name) as string,
    ...(name === "mini-app.html" ? MINI_APP_HEADERS : { "Content-Security-Policy": PAGE_POLICY }),
    "Cache-Control": UNCHANGING.test(name) ? "max-age=31536000, immutable" : "no-cache",
    "Referrer-Policy": "no-referrer",
  };
  return new Response(content, { headers });
}

function page(
  path: string,
  summary: string,
  handle: (context: HttpContext) => Response | Promise<Response>,
): Route {
  return { method: "GET", path, summary, access: "open", replyType: "text/html", handle };
}

export function consoleRoutes(): Route[] {
  return [
    // A relative address, so that it holds behind a proxy that adds a path.
    ...["/", "/console"].map((path) =>
      page(path, "Go to the console", (context) => context.redirect("console/")),
    ),
    page("/console/", "The console", () => send("index.html")),
    page("/console/:file", "A file of the console", ({ req }) => send(req.param("file") as string)),
  ];
}
