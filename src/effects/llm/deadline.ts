import type { Caller } from "./call.ts";
import type { Reply } from "./messages.ts";

/** `isLate`: its time ran out, and this is the text that had come. */
type TimedReply = Reply & { isLate?: true };

/** Gives a model call `timeoutMs`, its retries included. Calls in a reply that is cut off are dropped. */
export async function replyWithin(
  timeoutMs: number | undefined,
  { signal, emit }: Required<Pick<Caller, "signal" | "emit">>,
  call: (caller: Pick<Caller, "signal" | "emit">) => Promise<Reply>,
): Promise<TimedReply> {
  if (timeoutMs === undefined) return call({ signal, emit });
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), timeoutMs);
  let text = "";
  try {
    return await call({
      signal: AbortSignal.any([signal, deadline.signal]),
      emit(event) {
        if (event.type === "text") text += event.delta;
        if (event.type === "retry") text = "";
        emit(event);
      },
    });
  } catch (error) {
    if (signal.aborted || !deadline.signal.aborted) throw error;
    // What it used is in the turn's count already.
    const usage = { inputTokens: 0, outputTokens: 0, cachedTokens: 0 };
    const parts: Reply["parts"] = text ? [{ type: "text", text }] : [];
    return { role: "assistant", parts, text, stop: "other", usage, isLate: true };
  } finally {
    clearTimeout(timer);
  }
}
