// What only the events tell: the reply that is being written, and what the running cell has done so far.

import type { ChatMessage, ServerEvent } from "anyrt/client";
import type { EventOf, StoredFile } from "../data/types.ts";

const SHOWN_EFFECTS = 4;

export interface Live {
  runId?: string;
  text: string;
  reasoning: string;
  /** The reply is whole, so the next delta begins another. */
  isWhole?: boolean;
  retry?: EventOf<"retry">;
  effects: EventOf<"effect">[];
}

export const QUIET: Readonly<Live> = { text: "", reasoning: "", effects: [] };

export function heard(live: Live, event: ServerEvent): Live {
  switch (event.type) {
    case "run_start":
      return { ...QUIET, runId: event.runId };
    case "text":
    case "reasoning": {
      if (event.runId !== live.runId) return live;
      const begun = live.isWhole || live.retry ? { ...QUIET, runId: live.runId } : live;
      return { ...begun, [event.type]: begun[event.type] + event.delta };
    }
    case "retry":
      return { ...QUIET, runId: live.runId, retry: event };
    case "step_end":
      return { ...live, isWhole: true, retry: undefined };
    case "cell_start":
    case "cell_end":
      return { ...live, effects: [] };
    case "effect":
      return { ...live, effects: [...live.effects, event].slice(-SHOWN_EFFECTS) };
    default:
      return live;
  }
}

export function textOf({ parts }: ChatMessage, type: "text" | "reasoning"): string {
  return parts.map((part) => (part.type === type ? part.text : "")).join("");
}

export function filesOf({ parts }: ChatMessage): StoredFile[] {
  return parts.flatMap((part) => (part.type === "file" ? [part.file] : []));
}

/** Events and stored messages come by two roads. Whichever is first, a reply must show once. */
export function isStored(live: Live, messages: ChatMessage[]): boolean {
  const type = live.text.trim() ? "text" : "reasoning";
  const start = live[type].trim();
  return messages.some(
    (message) =>
      message.runId === live.runId &&
      message.role === "assistant" &&
      textOf(message, type).trim().startsWith(start),
  );
}
