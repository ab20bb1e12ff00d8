import { ApiError, type Client } from "anyrt/client";

const NAME_CHARS = 60;

/** A chat is named for its first words. */
export async function freeName(client: Client, text: string): Promise<string> {
  const letters = [
    ...text
      .slice(0, 10 * NAME_CHARS)
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim(),
  ];
  const start = letters.slice(0, NAME_CHARS).join("").slice(0, 90).toWellFormed();
  const words = letters.length > NAME_CHARS ? `${start.replace(/ \S*$/, "")}…` : start;
  const wanted = /^\.*$/.test(words) ? "Chat" : words;
  for (let number = 1; ; number++) {
    const name = number === 1 ? wanted : `${wanted} (${number})`;
    try {
      await client.chats.get(name, { limit: 1 });
    } catch (error) {
      if (error instanceof ApiError && error.code === "unknown_chat") return name;
      throw error;
    }
  }
}
