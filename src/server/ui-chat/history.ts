// A stored chat as the messages that a page starts from.

import { z } from "zod";
import { get } from "../../api/operations/chats.ts";
import { fileSchema } from "../../api/schemas.ts";
import type { ChatPage } from "../../api/types.ts";
import { AnyrtError } from "../../base/errors.ts";
import type { Visit } from "./visit.ts";

const messageSchema = z.object({
  id: z.string().describe("For a turn's answer, the id of the turn."),
  role: z.enum(["user", "assistant"]),
  parts: z.array(
    z.discriminatedUnion("type", [
      z.object({ type: z.literal("text"), text: z.string() }),
      z.object({ type: z.literal("data-files"), data: z.array(fileSchema) }),
    ]),
  ),
});

export const historySchema = z.array(messageSchema);

type PageMessage = z.output<typeof messageSchema>;

/** `undefined`: a page names its chat before any message has made it. */
export async function findChat(visit: Visit, limit: number): Promise<ChatPage | undefined> {
  try {
    return await visit.perform(get, { chat: visit.chat.name, limit });
  } catch (error) {
    if (error instanceof AnyrtError && error.code === "unknown_chat") return undefined;
    throw error;
  }
}

/** The replies of a turn make one message, with the id that its stream has. */
export function historyOf({ messages }: ChatPage): PageMessage[] {
  const byId = new Map<string, PageMessage>();
  for (const { id: ownId, role, runId, parts } of messages) {
    const texts = parts.filter((part) => part.type === "text").filter(({ note }) => !note);
    const data = parts.flatMap((part) => (part.type === "file" ? part.file : []));
    if (texts.length + data.length === 0) continue;
    const id = role === "assistant" || role === "tool" ? runId : ownId;
    const message = byId.get(id) ?? { id, role: role === "user" ? "user" : "assistant", parts: [] };
    message.parts.push(...texts.map(({ type, text }) => ({ type, text })));
    if (data.length > 0) message.parts.push({ type: "data-files", data });
    byId.set(id, message);
  }
  return [...byId.values()];
}
