// `EventSource` cannot send a token, so streams are read through `fetch`.

import { EventSourceParserStream } from "eventsource-parser/stream";
import type { StreamMessage } from "../api/portable/link.ts";
import { pause } from "../api/portable/timing.ts";
import { TOO_MANY, type Transport } from "./transport.ts";

/** The server says something every five seconds, so a connection that is silent for this long is dead. */
const SILENCE_MS = 30_000;
const RECONNECT_MS = 250;

/** Gives each message once and in order, however often the connection drops, until the signal aborts. */
export async function* follow(
  transport: Transport,
  route: string,
  query: object,
  signal: AbortSignal | undefined,
): AsyncGenerator<StreamMessage> {
  const headers: Record<string, string> = {};
  while (!signal?.aborted) {
    const connection = new AbortController();
    const drop = (): void => connection.abort();
    signal?.addEventListener("abort", drop);
    let watchdog: ReturnType<typeof setTimeout> | undefined;
    const heard = (): void => {
      clearTimeout(watchdog);
      watchdog = setTimeout(drop, SILENCE_MS);
    };
    try {
      const open = (): Promise<Response> =>
        transport.send("GET", route, { query, headers, signal: connection.signal });
      const { body } = await transport.retrying(open, connection.signal, [TOO_MANY]);
      const reader = (body as NonNullable<Response["body"]>)
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream({ onComment: heard }))
        .getReader();
      for (heard(); !signal?.aborted; heard()) {
        const { value } = await reader.read().catch(() => ({ value: undefined }));
        if (!value) break;
        if (value.id) headers["Last-Event-ID"] = value.id;
        yield JSON.parse(value.data) as StreamMessage;
      }
    } catch (error) {
      if (!signal?.aborted) throw error;
    } finally {
      clearTimeout(watchdog);
      signal?.removeEventListener("abort", drop);
      drop();
    }
    if (!signal?.aborted) await pause(RECONNECT_MS, signal);
  }
}
