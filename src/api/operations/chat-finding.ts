// How a person finds a chat again: by what was said in it, and by a title.

import { z } from "zod";
import { chatId } from "../../agents/chats.ts";
import { chatName } from "../../agents/names.ts";
import { AnyrtError } from "../../base/errors.ts";
import { shown, strict } from "../../base/strict.ts";
import { searchChats } from "../../memory/chat-search.ts";
import { unmeteredStore } from "../../store/metered.ts";
import { checkOwnChat } from "../access.ts";
import { defineOperation } from "../operation.ts";
import { time } from "../schemas.ts";

export const search = defineOperation({
  name: "chats.search",
  summary: "Find chats by their titles, their names and what was said in them, the best first",
  http: "GET /search/chats",
  access: "read",
  isForChats: true,
  args: ["query"],
  input: strict({ query: z.string().max(10_000), limit: z.int().min(1).max(100).default(20) }),
  output: z.object({
    hits: z.array(
      z.object({
        name: z.string(),
        title: z.string().optional(),
        agent: z.string().optional(),
        updatedAt: time,
        turn: z.int().optional().describe("The number of the turn that matches best, from 1."),
        snippet: z.string().optional().describe("Of that turn."),
      }),
    ),
    notice: z.string().optional(),
  }),
  run: (asked, { system, space, signal }) =>
    searchChats(unmeteredStore(system.store, system.work.begin(space, signal)), system.search, space, asked),
});

export const rename = defineOperation({
  name: "chats.rename",
  summary: "Give a chat a title, which people see in place of its name. The name stays its address",
  http: "PUT /chats/:chat/title",
  access: "run",
  isForChats: true,
  args: ["chat", "title"],
  input: strict({
    chat: chatName,
    title: z
      .string()
      .trim()
      .regex(/^[^\p{Cc}\p{Cs}]{0,200}$/u, "expected at most 200 characters, on one line")
      .describe("Empty: it has none."),
  }),
  async run({ chat: name, title }, { system: { store }, caller, space }) {
    await checkOwnChat(store.db, caller, name);
    const { numUpdatedRows } = await store.write(
      (tx) =>
        tx
          .updateTable("chats")
          .set({ title: title || null })
          .where("id", "=", chatId({ space, name }))
          .executeTakeFirstOrThrow(),
      [],
    );
    if (numUpdatedRows === 0n)
      throw new AnyrtError("unknown_chat", `No chat ${shown(name)}. Its first message makes it.`);
  },
});
