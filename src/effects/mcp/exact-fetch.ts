// The MCP client parses and writes JSON itself, so long integers are kept exact in the text that passes it.

import { withBareIntegers } from "../../base/bare-integers.ts";
import { quoteLongIntegers } from "../../base/exact-json.ts";
import type { Fetch } from "../http/library-fetch.ts";

const DATA_LINE = /(?<![^\r\n])data:[^\r\n]*/g;

export function withExactIntegers(fetch: Fetch): Fetch {
  return async (url, init = {}) => {
    const body = typeof init.body === "string" ? withBareIntegers(init.body) : init.body;
    const response = await fetch(url, { ...init, body });
    if (!response.ok || !response.body) return response;
    const isStream = /^text\/event-stream/i.test(response.headers.get("content-type") ?? "");
    const exact = response.body
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(inWholeLines(isStream ? quoteInEvents : quoteLongIntegers))
      .pipeThrough(new TextEncoderStream());
    return new Response(exact, response);
  };
}

/** An event's id is often a long integer too, and is not JSON. */
function quoteInEvents(lines: string): string {
  return lines.replace(DATA_LINE, quoteLongIntegers);
}

function inWholeLines(change: (lines: string) => string): TransformStream<string, string> {
  let held = "";
  return new TransformStream({
    transform(chunk, controller) {
      const end = Math.max(chunk.lastIndexOf("\n"), chunk.lastIndexOf("\r")) + 1;
      if (end > 0) controller.enqueue(change(held + chunk.slice(0, end)));
      held = end > 0 ? chunk.slice(end) : held + chunk;
    },
    flush: (controller) => controller.enqueue(change(held)),
  });
}
