// Server-sent events. They are read from the store, so a slow client holds no more than one page of them.

import { type SSEStreamingApi, streamSSE } from "hono/streaming";
import { z } from "zod";
import { chatName } from "../../agents/names.ts";
import { parseArgument } from "../../api/arguments.ts";
import { strict } from "../../base/strict.ts";
import { findRun, getRun, withPlan } from "../../runs/table.ts";
import type { LoggedEvent } from "../../runs/trace/event-log.ts";
import { scopeOf } from "../../runs/trace/records.ts";
import { type Caller, defineRoute, type HttpContext, type Route, type Service } from "../route.ts";
import { time, whole } from "../schemas.ts";
import { untilAny } from "../signals.ts";
import { byId, ownRun } from "./runs.ts";

/** Keeps proxies from closing a quiet stream, and is how soon a revoked token's stream ends. */
const HEARTBEAT_MS = 5000;
const RETRY_MS = 1000;
const STREAM_TYPE = "text/event-stream";

const after = whole(0).optional();

const origin = z.object({ runId: z.string(), chat: z.string().optional() });

const activitySchema = z.object({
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

/** A browser that reconnects sends the address that it first had, so the header wins. */
function cursorOf({ req }: HttpContext, given: number | undefined): number | undefined {
  return parseArgument("Last-Event-ID", after, req.header("last-event-id") || undefined) ?? given;
}

function send(stream: SSEStreamingApi, { seq, chat, event }: LoggedEvent): Promise<void> {
  return stream.writeSSE({ id: String(seq), data: JSON.stringify({ chat, ...event, seq }) });
}

export function eventRoutes({ system, launches, streamQuota, stopping, log }: Service): Route[] {
  const { events } = system;
  const { db } = system.store;

  function open(
    { context, token, signal, isStillValid }: Caller & { context: HttpContext; signal: AbortSignal },
    from: number,
    work: (stream: SSEStreamingApi, signal: AbortSignal) => Promise<void>,
  ): Response {
    // Nothing would ever read or close its stream.
    if (context.req.method === "HEAD") return context.body(null);
    const release = streamQuota.take(token.name);
    context.header("X-Accel-Buffering", "no");
    return streamSSE(context, (stream) =>
      untilAny([signal, stopping], undefined, async (controller) => {
        const end = (): void => controller.abort();
        stream.onAbort(end);
        const beat = (isValid: boolean): unknown => (isValid ? stream.write(":\n\n") : end());
        const heartbeat = setInterval(() => isStillValid().then(beat, end), HEARTBEAT_MS);
        try {
          await stream.writeSSE({ id: String(from), retry: RETRY_MS, data: '{"type":"open"}' });
          await work(stream, controller.signal);
        } catch (error) {
          if (!controller.signal.aborted) log.error({ err: error }, "stream failed");
        } finally {
          clearInterval(heartbeat);
          release();
        }
      }),
    );
  }

  /** Whether a run is in the tree of `rootId`. */
  function treeOf(rootId: string): (runId: string) => Promise<boolean> {
    const members = new Set([rootId]);
    return async (runId) => {
      if (!members.has(runId) && (await findRun(db, runId))?.root_id === rootId) members.add(runId);
      return members.has(runId);
    };
  }

  return [
    defineRoute({
      method: "GET",
      path: "/activity",
      summary: "Get the progress bars and status lines that are up now",
      access: "read",
      isForChats: true,
      query: strict({ chat: chatName.optional() }),
      reply: activitySchema,
      handle: ({ workspace, query }) => workspace.activity(query.chat),
    }),
    defineRoute({
      method: "GET",
      path: "/events",
      summary: "Follow the events of a working space or of one chat, from now or after an id",
      access: "read",
      isForChats: true,
      query: strict({ chat: chatName.optional(), after }),
      reply: STREAM_TYPE,
      async handle(call) {
        const from = cursorOf(call.context, call.query.after) ?? (await events.head());
        return open(call, from, async (stream, signal) => {
          const channel = { space: call.space, chat: call.query.chat };
          for await (const event of events.follow(channel, from, signal)) await send(stream, event);
        });
      },
    }),
    defineRoute({
      method: "GET",
      path: "/runs/:id/events",
      summary: "Follow the events of a run's tree, from its start or after an id, up to its result",
      access: "read",
      isForChats: true,
      params: byId,
      query: strict({ after }),
      reply: STREAM_TYPE,
      async handle(call) {
        const { root_id } = await ownRun(db, call, call.params.id);
        const { row, plan } = await withPlan(db, await getRun(db, root_id));
        // A stream ends when a full disk stops its run, and the client that reconnects must learn why.
        if (row.status === "running") await system.store.diskSpace.require();
        const chat = z.string().safeParse(scopeOf(plan).chat).data;
        const channel = { space: row.space, chat };
        const isInTree = treeOf(root_id);
        let last =
          cursorOf(call.context, call.query.after) ?? (await events.lastBefore(channel, row.started_at));

        return open(call, last, async (stream, signal) => {
          const pass = async (logged: LoggedEvent): Promise<void> => {
            last = logged.seq;
            if (logged.chat === chat && (await isInTree(logged.event.runId))) await send(stream, logged);
          };
          const [result] = await untilAny([signal], undefined, (following) =>
            Promise.all([
              launches.result(root_id, following.signal).finally(() => following.abort()),
              (async () => {
                for await (const logged of events.follow(channel, last, following.signal)) await pass(logged);
              })(),
            ]),
          );
          if (!result) return;
          for await (const logged of events.stored(channel, last)) await pass(logged);
          await stream.writeSSE({ data: JSON.stringify({ type: "result", result }) });
        });
      },
    }),
  ];
}
