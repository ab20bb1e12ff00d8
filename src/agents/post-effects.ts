// What any run can do with the chats of its working space.

import { z } from "zod";
import { AnyrtError } from "../base/errors.ts";
import { fileSchema, type StoredFile } from "../base/file-reference.ts";
import { grouped } from "../base/measure.ts";
import { choices, shown, strict } from "../base/strict.ts";
import { defineEffect, type Effect } from "../effects/effect.ts";
import { asGiven } from "../effects/files/show.ts";
import { spaceRef } from "../effects/spaces/writes.ts";
import { readableSpace } from "../spaces/access.ts";
import type { Db, Tx } from "../store/schema.ts";
import { MAX_FILES } from "./attachments.ts";
import { type Chat, listChats } from "./chats.ts";
import { chatName } from "./names.ts";
import { addPost, spokenMessages } from "./posts.ts";

const MAX_LISTED_CHATS = 1000;

export interface Post {
  text: string;
  files: StoredFile[];
}

/** Hears of a post in the transaction that stores it. `rootId` names the tree of runs that made it. */
export type PostListener = (tx: Tx, chat: Chat, rootId: string, post: Post) => Promise<void>;

export function postEffects(onPost?: PostListener): Effect[] {
  return [
    defineEffect({
      name: "chat.list",
      class: "read",
      cost: "metered",
      input: strict({ space: spaceRef }),
      async run(input, { space, note, store: { db } }) {
        const chats = await listChats(db, await chatSpace(db, space, input.space), MAX_LISTED_CHATS + 1);
        if (chats.length > MAX_LISTED_CHATS)
          note(`list_chats gave the latest ${grouped(MAX_LISTED_CHATS)} chats, and there are more.`);
        return chats.slice(0, MAX_LISTED_CHATS);
      },
    }),
    defineEffect({
      name: "chat.read",
      class: "read",
      cost: "metered",
      input: strict({
        space: spaceRef,
        chat: chatName,
        limit: z.int().min(1).max(1000),
        isDefault: z.boolean().default(false),
      }),
      async run({ chat, limit, isDefault, ...input }, { space, note, limits, store: { db } }) {
        const messages = await spokenMessages(
          db,
          { space: await chatSpace(db, space, input.space), name: chat },
          { limit: limit + Number(isDefault), valueBytes: limits.valueBytes },
        );
        if (messages.length > limit) {
          note(`chat_messages gave only the last ${limit} messages. For more, give a limit.`);
          return messages.slice(1);
        }
        if (messages.length > 0) return messages;
        const names = choices(
          chat,
          (await listChats(db, space, MAX_LISTED_CHATS)).map(({ name }) => name),
        );
        throw new AnyrtError("unknown_chat", `No chat ${shown(chat)}. There are: ${names}.`);
      },
    }),
    defineEffect({
      name: "chat.post",
      class: "mutate",
      cost: "metered",
      input: strict({
        space: spaceRef,
        chat: chatName,
        text: z.string().regex(/\S/, "expected some text").max(100_000),
        files: z.array(fileSchema, "expected a list of Files").max(MAX_FILES).default([]),
      }),
      label: ({ chat }) => `post to chat ${shown(chat)}`,
      async prepare({ files }, context) {
        const given: StoredFile[] = [];
        for (const file of files) given.push({ ...(await asGiven(file, context)) });
        return given;
      },
      async commit({ chat: name, text, ...input }, { space, runId, rootId }, tx, files) {
        const chat = { space: await chatSpace(tx, space, input.space), name };
        await addPost(tx, chat, runId, text, files);
        await onPost?.(tx, chat, rootId, { text, files });
      },
    }),
  ];
}

async function chatSpace(db: Db, working: string, given: string): Promise<string> {
  if ((await readableSpace(db, working, given)).name === working) return working;
  throw new AnyrtError("invalid_input", `Chats are in the working space, "${working}".`);
}
