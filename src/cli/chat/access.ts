// What `anyrt chat` needs of a working space's chats, in a home or on a server.

import { listChats } from "../../agents/chats.ts";
import { joinTurn, turnKernelId } from "../../agents/inbox.ts";
import { spokenMessages } from "../../agents/posts.ts";
import type { AskOptions } from "../../agents/turn.ts";
import type { ResumeOptions } from "../../api/portable/link.ts";
import type { Runtime } from "../../api/runtime.ts";
import type { ChatPage } from "../../api/types.ts";
import type { Client } from "../../client/client.ts";
import { ApiError } from "../../client/error.ts";
import { textMessage } from "../../effects/llm/messages.ts";
import type { RunResult } from "../../runs/results/result.ts";
import { lastRunOf } from "../../runs/table.ts";
import type { System } from "../../runtime.ts";
import type { Invocation } from "../invocation.ts";

const LISTED_CHATS = 20;

export type Message = Omit<AskOptions, "files" | keyof ResumeOptions> & { chat: string };
export type Turn = (options: ResumeOptions) => Promise<RunResult>;

export interface ChatAccess {
  /** Newest first. */
  latest(): Promise<{ name: string; updatedAt: string }[]>;
  /** The last that were said, oldest first. */
  spoken(chat: string, limit: number): Promise<{ role: string; text: string }[]>;
  /** What goes on with the turn that the chat was left in. */
  unfinished(chat: string): Promise<Turn | undefined>;
  /** Adds it to the turn under way. If that takes no more, it returns the turn that answers it. */
  join(message: Message): Promise<Turn | undefined>;
  ask(message: Message): Turn;
}

export async function chatAccess(cli: Invocation, space: string): Promise<ChatAccess> {
  const { client, system, runtime } = await cli.open();
  return client ? onServer(client.workspace(space)) : inHome(system, runtime, space);
}

function inHome({ store, turns }: System, runtime: Runtime, space: string): ChatAccess {
  const ask: ChatAccess["ask"] = (message) => (options) => turns.ask(space, { ...message, ...options });
  return {
    ask,
    latest: () => listChats(store.db, space, LISTED_CHATS),
    spoken: (name, limit) => spokenMessages(store.db, { space, name }, { limit }),
    async unfinished(name) {
      const run = await lastRunOf(store.db, turnKernelId({ space, name }));
      return run?.ended_at === null ? (options) => resume(runtime, run.id, options) : undefined;
    },
    async join(message) {
      const chat = { space, name: message.chat };
      const hasJoined = await store.write((tx) => joinTurn(tx, chat, textMessage("user", message.text)));
      return hasJoined ? undefined : ask(message);
    },
  };
}

/** Another process may be running it, where the signal does not reach. */
function resume(runtime: Runtime, runId: string, options: ResumeOptions): Promise<RunResult> {
  return new Promise((resolve, reject) => {
    const cancel = (): void => void runtime.cancel(runId).catch(reject);
    options.signal?.addEventListener("abort", cancel);
    void runtime
      .resume(runId, options)
      .then(resolve, reject)
      .finally(() => options.signal?.removeEventListener("abort", cancel));
  });
}

function onServer(client: Client): ChatAccess {
  const page = (chat: string): Promise<ChatPage | undefined> => client.chats.get(chat).catch(unlessNew);
  return {
    latest: async () => (await client.chats.list({ limit: LISTED_CHATS }).catch(unlessNew)) ?? [],
    async spoken(chat, limit) {
      const messages = ((await page(chat))?.messages ?? []).map(({ role, parts }) => ({
        role,
        text: parts.flatMap((part) => (part.type === "text" && !part.note ? part.text : [])).join("\n"),
      }));
      return messages.filter(({ role, text }) => role !== "tool" && text.trim()).slice(-limit);
    },
    async unfinished(chat) {
      const turn = (await page(chat))?.turn;
      if (turn?.status !== "running" && turn?.status !== "suspended") return undefined;
      return (options) => client.result(turn.runId, options);
    },
    async join({ chat, text, ...rest }) {
      const { joined, runId, after } = await client.chats.send(chat, text, rest);
      return joined ? undefined : (options) => client.result(runId, { ...options, after });
    },
    ask:
      ({ text, ...rest }) =>
      (options) =>
        client.ask(text, { ...rest, ...options }),
  };
}

/** A first message makes the chat, and its working space too. */
function unlessNew(error: unknown): undefined {
  if (error instanceof ApiError && ["unknown_chat", "unknown_workspace"].includes(error.code)) return;
  throw error;
}
