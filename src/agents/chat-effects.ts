// What the loop can do and a cell cannot: read and write a chat, and run code in the chat's kernel.

import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Config } from "../base/config.ts";
import { FileReference } from "../base/file-reference.ts";
import { defineEffect, type Effect } from "../effects/effect.ts";
import { messageSchema } from "../effects/llm/messages.ts";
import { usageOf } from "../effects/llm/usage.ts";
import { HOOKS } from "../language/syntax.ts";
import { kernelId } from "../runs/kernel-id.ts";
import { appendMessages, recentMessages } from "./chats.ts";
import { attachedImages } from "./client-images.ts";
import { takeInbox } from "./inbox.ts";
import { chatName } from "./names.ts";
import { readNote } from "./notes.ts";
import { untoldPosts } from "./posts.ts";
import { readScope } from "./scope.ts";

const MAX_APPENDED = 100;
const MAX_ZONES = 100;
const LISTING_FUEL = 50_000_000;
const variablesSchema = z.array(z.string().max(100)).max(100);

export function chatEffects(config: Config): Effect[] {
  const formats = new LRUCache<string, Intl.DateTimeFormat>({ max: MAX_ZONES, memoMethod: formatFor });

  const open = defineEffect({
    name: "chat.open",
    class: "read",
    cost: "metered",
    grant: "loop",
    input: z.strictObject({ chat: chatName, maxChars: z.int().positive() }),
    async run({ chat, maxChars }, { space, store, limits, emit, now, timezone }) {
      emit({ type: "turn_start", chat });
      const history = await recentMessages(store.db, { space, name: chat }, { ...limits, maxChars });
      // The messages come first, so that the trace stores the start that they share with the last turn's once.
      return {
        ...history,
        ...localTime(new Date(now()), timezone, formats.memo(timezone)),
        posts: await untoldPosts(store.db, { space, name: chat }),
      };
    },
  });

  const append = defineEffect({
    name: "chat.append",
    class: "mutate",
    cost: "metered",
    grant: "loop",
    input: z.strictObject({ chat: chatName, messages: z.array(messageSchema).min(1).max(MAX_APPENDED) }),
    label: ({ chat, messages }) => `chat.append(${chat}, ${messages.map(({ role }) => role).join(", ")})`,
    commit: ({ chat, messages }, { space, runId, now }, tx) =>
      appendMessages(tx, { space, name: chat }, runId, messages, now()),
  });

  const take = defineEffect({
    name: "chat.take",
    class: "mutate",
    cost: "metered",
    grant: "loop",
    input: z.strictObject({ chat: chatName, isClosing: z.boolean() }),
    label: ({ chat }) => `chat.take(${chat})`,
    commit: ({ chat, isClosing }, { space, runId }, tx) =>
      takeInbox(tx, { space, name: chat }, runId, isClosing),
  });

  // `chat.append`, `chat.take`, `chat.allowance` and `llm.usage` in one call and one transaction.
  const save = defineEffect({
    name: "chat.save",
    class: "mutate",
    cost: "metered",
    grant: "loop",
    input: z.strictObject({
      chat: chatName,
      messages: z.array(messageSchema).max(MAX_APPENDED),
      /** When to take what waits in the inbox. "closing" is "after", for a turn that ends if nothing waits. */
      take: z.enum(["before", "after", "closing"]).optional(),
    }),
    label: ({ chat, messages }) => `chat.save(${[chat, ...messages.map(({ role }) => role)].join(", ")})`,
    async commit({ chat: name, messages, take }, { space, runId, rootId, now, limits, left }, tx) {
      const chat = { space, name };
      let taken = take === "before" ? await takeInbox(tx, chat, runId, false) : [];
      if (messages.length > 0) await appendMessages(tx, chat, runId, messages, now());
      if (take === "after" || take === "closing")
        taken = await takeInbox(tx, chat, runId, take === "closing");
      const usage = take && (await usageOf(tx, rootId));
      return { taken, usage, limits: { fuel: limits.fuel, timeoutMs: limits.timeoutMs }, left: left() };
    },
  });

  const allowance = defineEffect({
    name: "chat.allowance",
    class: "read",
    cost: "fixed",
    grant: "loop",
    input: z.unknown(),
    run: (_input, { limits: { fuel, timeoutMs }, left }) => ({ limits: { fuel, timeoutMs }, left: left() }),
  });

  const runCell = defineEffect({
    name: "chat.runCell",
    // The cell's own run records its writes, so going over this call again repeats none of them.
    class: "read",
    cost: "child",
    grant: "loop",
    input: z.strictObject({
      chat: chatName,
      callId: z.string(),
      digestChars: z.int().min(500),
      code: z.string(),
      spare: z.strictObject({ fuel: z.int().positive(), timeoutMs: z.int().positive() }).optional(),
    }),
    label: ({ code }) => `chat.runCell(${JSON.stringify(code.slice(0, 60))})`,
    async run({ chat, callId, digestChars, code, spare }, context) {
      const own = { ...config.limits, ...readScope(context).cell };
      const name = `chat:${chat}`;
      context.emit({ type: "cell_start", callId, code });
      const result = await context.runChild({
        task: { kind: "cell", source: code },
        kernel: { id: kernelId(context.space, name), name },
        scope: { ...context.scope, callId },
        limits: {
          fuel: Math.min(own.fuel, spare?.fuel ?? Infinity),
          timeoutMs: Math.min(own.timeoutMs, spare?.timeoutMs ?? Infinity),
          digestChars: Math.min(digestChars, own.digestChars),
        },
      });
      if (result.status === "waiting") return result;
      const { status, digest, runId, images = [], files } = result;
      context.emit({ type: "cell_end", callId, cellRunId: runId, status, digest });
      // A cell that fails after `finish` has not finished.
      const mayFinish = status === "ok" && (context.scope.agent ?? context.scope.schema) !== undefined;
      const output = mayFinish
        ? await readNote(context.store.db, { space: context.space, name: chat }, "finish", runId)
        : undefined;
      const attached = context.scope.agent === undefined ? [] : await attachedImages(context, runId);
      const unshown = attached.filter(({ hash }) => !images.some((image) => image.hash === hash));
      return {
        status,
        digest,
        output,
        images: [...unshown, ...images].map((image) => new FileReference(image)),
        files: files?.map((file) => new FileReference(file)),
      };
    },
  });

  const variables = defineEffect({
    name: "chat.variables",
    class: "read",
    cost: "child",
    grant: "loop",
    input: z.strictObject({ chat: chatName }),
    async run({ chat }, context) {
      const name = `chat:${chat}`;
      const id = kernelId(context.space, name);
      if (
        !(await context.store.db.selectFrom("kernels").select("id").where("id", "=", id).executeTakeFirst())
      )
        return;
      const result = await context.runChild({
        task: { kind: "cell", source: `${HOOKS}.variables()` },
        title: "list the variables",
        kernel: { id, name },
        limits: { fuel: LISTING_FUEL },
        relays: [],
      });
      if (result.status === "waiting") return result;
      // The model's code has had the run of that kernel.
      return result.status === "ok" ? variablesSchema.safeParse(result.value).data : undefined;
    },
  });

  return [open, save, append, take, allowance, variables, runCell];
}

function formatFor(timeZone: string): Intl.DateTimeFormat {
  return new Intl.DateTimeFormat("en-US", {
    timeZone,
    weekday: "long",
    year: "numeric",
    month: "2-digit",
    day: "2-digit",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
    timeZoneName: "longOffset",
  });
}

function localTime(
  date: Date,
  timeZone: string,
  format: Intl.DateTimeFormat,
): { now: string; timeZone: string } {
  const parts = Object.fromEntries(format.formatToParts(date).map(({ type, value }) => [type, value]));
  const { weekday, year, month, day, hour, minute, timeZoneName: offset } = parts;
  return {
    now: `${weekday} ${year}-${month}-${day} ${hour}:${minute} ${offset}`,
    timeZone,
  };
}
