// The MCP client parses and writes JSON itself, so the text that passes it goes through the shelf.

import type { Fetch } from "../http/library-fetch.ts";
import type { Shelf } from "./shelf.ts";

const DATA = "data:";

export function throughShelf(fetch: Fetch, shelf: Shelf): Fetch {
  return async (url, init = {}) => {
    const body = typeof init.body === "string" ? await shelf.outgoing(init.body) : init.body;
    const response = await fetch(url, { ...init, body });
    if (!response.ok || !response.body) return response;
    const isStream = /^text\/event-stream/i.test(response.headers.get("content-type") ?? "");
    const exact = response.body
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(
        isStream ? byLine((line) => eventLine(line, shelf)) : asWhole((json) => shelf.incoming(json)),
      )
      .pipeThrough(new TextEncoderStream());
    return new Response(exact, response);
  };
}

type Change = (text: string) => Promise<string>;

/** An event's id is often a long integer too, and is not JSON. */
async function eventLine(line: string, shelf: Shelf): Promise<string> {
  return line.startsWith(DATA) ? DATA + (await shelf.incoming(line.slice(DATA.length))) : line;
}

function byLine(change: Change): TransformStream<string, string> {
  let held = "";
  return new TransformStream({
    async transform(chunk, controller) {
      for (const [, part, end] of chunk.matchAll(/([^\r\n]*)([\r\n]*)/g)) {
        held += part;
        if (!end) continue;
        controller.enqueue((await change(held)) + end);
        held = "";
      }
    },
    flush: async (controller) => controller.enqueue(await change(held)),
  });
}

function asWhole(change: Change): TransformStream<string, string> {
  let held = "";
  return new TransformStream({
    transform(chunk) {
      held += chunk;
    },
    flush: async (controller) => controller.enqueue(await change(held)),
  });
}
