// Reads a working space's chats. A first message makes the chat and the working space, so neither has to exist.

import type { Api } from "../../api/portable/api.ts";
import type { ChatSummary } from "../../api/types.ts";
import { ignoring } from "../output.ts";

const LISTED_CHATS = 20;

interface Transcript {
  /** The latest of what was said, oldest first. */
  spoken: { role: string; text: string }[];
  /** The turn that the chat was left in. */
  unfinishedRunId?: string;
}

const unlessNew = ignoring("unknown_chat", "unknown_workspace");

export async function latestChats({ chats }: Api): Promise<ChatSummary[]> {
  return (await chats.list({ limit: LISTED_CHATS }).catch(unlessNew)) ?? [];
}

export async function transcriptOf({ chats }: Api, chat: string): Promise<Transcript> {
  const { messages = [], turn } = (await chats.get(chat).catch(unlessNew)) ?? {};
  const texts = messages.map(({ role, parts }) => ({
    role,
    text: parts.flatMap((part) => (part.type === "text" && !part.note ? part.text : [])).join("\n"),
  }));
  return {
    spoken: texts.filter(({ role, text }) => role !== "tool" && text.trim()),
    unfinishedRunId: turn?.status === "running" || turn?.status === "suspended" ? turn.runId : undefined,
  };
}
