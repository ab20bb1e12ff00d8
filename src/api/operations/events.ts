// Events are read from the store, so a slow follower holds no more than one page of them.

import { z } from "zod";
import { chatName } from "../../agents/names.ts";
import { strict } from "../../base/strict.ts";
import { type Activity, readActivity } from "../../effects/activity/stored.ts";
import type { LoggedEvent } from "../../runs/stored/event-log.ts";
import { findRun, getRun, withPlan } from "../../runs/table.ts";
import { scopeOf } from "../../runs/trace/records.ts";
import type { Db } from "../../store/schema.ts";
import { ownRun } from "../access.ts";
import { defineOperation } from "../operation.ts";
import type { Feed, ServerEvent, StreamMessage } from "../portable/link.ts";
import { time } from "../schemas.ts";

const feed = z.custom<Feed>();
const after = z.int().min(0).optional().describe("The `seq` of the last event that was heard.");

const origin = z.object({ runId: z.string(), chat: z.string().optional() });

const activitySchema: z.ZodType<Activity> = z.object({
  bars: z.array(
    origin.extend({
      space: z.string(),
      job: z.string(),
      label: z.string().optional(),
      done: z.number(),
      total: z.number().optional(),
      state: z.enum(["running", "done", "failed"]),
      error: z.string().optional(),
    }),
  ),
  statuses: z.array(origin.extend({ line: z.string(), expiresAt: time })),
});

function eventOf({ seq, chat, event }: LoggedEvent): ServerEvent {
  return { chat, ...event, seq } as ServerEvent;
}

/** Tells whether a run is in the tree of `rootId`. */
function treeOf(db: Db, rootId: string): (runId: string) => Promise<boolean> {
  const members = new Set([rootId]);
  return async (runId) => {
    if (!members.has(runId) && (await findRun(db, runId))?.root_id === rootId) members.add(runId);
    return members.has(runId);
  };
}

export const activity = defineOperation({
  name: "activity",
  summary: "Get the progress bars and status lines that are up now, of one chat or of the working space",
  http: "GET /activity",
  access: "read",
  isForChats: true,
  args: ["chat"],
  input: strict({ chat: chatName.optional() }),
  output: activitySchema,
  run: ({ chat }, { system, space }) => readActivity(system.store.db, space, chat),
});

export const events = defineOperation({
  name: "events",
  summary: "Follow the events of a working space or of one chat, from now or after an id",
  http: "GET /events",
  access: "read",
  isForChats: true,
  isInner: true,
  gives: "events",
  input: strict({ chat: chatName.optional(), after }),
  output: feed,
  async run({ chat, after: given }, { system: { events }, space }) {
    const after = given ?? (await events.head());
    async function* messages(signal: AbortSignal): AsyncGenerator<StreamMessage> {
      for await (const logged of events.follow({ space, chat }, after, signal)) yield eventOf(logged);
    }
    return { after, messages };
  },
});

export const runEvents = defineOperation({
  name: "runEvents",
  summary: "Follow the events of a run's tree, from its start or after an id, up to its result",
  http: "GET /runs/:id/events",
  access: "read",
  isForChats: true,
  isInner: true,
  gives: "events",
  input: strict({ id: z.string(), after }),
  output: feed,
  async run({ id, after }, { system: { store, events }, caller, background }) {
    const { root_id } = await ownRun(store.db, caller, id);
    const { row, plan } = await withPlan(store.db, await getRun(store.db, root_id));
    // A stream ends when a full disk stops its run, and the client that reconnects must learn why.
    if (row.status === "running") await store.diskSpace.require();
    const channel = { space: row.space, chat: z.string().safeParse(scopeOf(plan).chat).data };
    const isInTree = treeOf(store.db, root_id);
    let last = after ?? (await events.lastBefore(channel, row.started_at));

    async function* ofTree(all: AsyncIterable<LoggedEvent>): AsyncGenerator<ServerEvent> {
      for await (const logged of all) {
        last = logged.seq;
        if (logged.chat === channel.chat && (await isInTree(logged.event.runId))) yield eventOf(logged);
      }
    }

    async function* messages(signal: AbortSignal): AsyncGenerator<StreamMessage> {
      const following = new AbortController();
      const stop = (): void => following.abort();
      if (signal.aborted) return;
      signal.addEventListener("abort", stop, { signal: following.signal });
      const ending = background.result(root_id, following.signal);
      ending.then(stop, stop);
      try {
        yield* ofTree(events.follow(channel, last, following.signal));
        const result = await ending;
        if (!result) return;
        yield* ofTree(events.stored(channel, last));
        yield { type: "result", result };
      } finally {
        stop();
      }
    }
    return { after: last, messages };
  },
});
