import { z } from "zod";
import { givenContext } from "../../agents/context.ts";
import { agentName, chatName } from "../../agents/names.ts";
import { listUnread, markRead, unreadCounts } from "../../agents/unread.ts";
import { AnyrtError } from "../../base/errors.ts";
import { MiB } from "../../base/limits.ts";
import { requestSchema } from "../../triggers/definition.ts";
import type { Delivery } from "../../triggers/webhooks.ts";
import { bytesOf } from "../input.ts";
import { defineRoute, type HttpContext, type Route, type Service } from "../route.ts";

const MAX_WEBHOOK_BYTES = MiB;
const MAX_LISTED_FIRINGS = 100;
const MAX_LISTED_UNREAD = 200;

const named = z.object({ name: z.string() });

const firingSchema = z.object({
  runId: z.string(),
  dueAt: z.iso.datetime(),
  status: z.enum(["queued", "running", "suspended", "ok", "error"]),
  error: z.string().optional(),
});

const triggerSchema = z.object({
  name: z.string(),
  kind: z.enum(["cron", "once", "event"]),
  cron: z.string().optional(),
  timezone: z.string().optional(),
  at: z.iso.datetime().optional(),
  on: z.union([z.literal("webhook"), z.record(z.string(), z.unknown())]).optional(),
  catchUp: z.boolean().optional(),
  program: z.string().optional(),
  args: z.record(z.string(), z.unknown()).optional(),
  prompt: z.string().optional(),
  chat: z.string(),
  fuel: z.int().optional(),
  state: z.enum(["active", "paused", "disabled", "done"]),
  reason: z.string().optional(),
  builtIn: z.literal(true).optional(),
  firedBy: z.string().optional(),
  nextAt: z.iso.datetime().optional(),
  nextLocal: z.iso.datetime({ offset: true }).optional(),
  failures: z.int().optional(),
  skipped: z.int().optional(),
  last: firingSchema.optional(),
});

export function triggerRoutes(service: Service): Route[] {
  return [...controlRoutes(service), ...webhookRoutes(service), ...unreadRoutes(service)];
}

function controlRoutes({ system: { triggers } }: Service): Route[] {
  const setState = (verb: string, state: "active" | "paused", summary: string): Route =>
    defineRoute({
      method: "POST",
      path: `/triggers/:name/${verb}`,
      summary,
      access: "run",
      params: named,
      reply: triggerSchema,
      handle: async ({ space, params }) => (await triggers()).setState(space, params.name, state),
    });
  return [
    defineRoute({
      method: "GET",
      path: "/triggers",
      summary: "List the triggers",
      access: "read",
      reply: z.array(triggerSchema),
      handle: async ({ space }) => (await triggers()).list(space),
    }),
    defineRoute({
      method: "POST",
      path: "/triggers",
      summary: "Create a trigger",
      access: "run",
      body: requestSchema.safeExtend({ agent: agentName.optional(), context: givenContext.optional() }),
      reply: triggerSchema,
      handle: async ({ space, body: { agent, context, ...request } }) =>
        (await triggers()).create(space, request, { agent, context }),
    }),
    defineRoute({
      method: "GET",
      path: "/triggers/:name",
      summary: "A trigger, with its latest firings",
      access: "read",
      params: named,
      reply: triggerSchema.extend({ firings: z.array(firingSchema) }),
      handle: async ({ space, params: { name } }) => ({
        ...(await (await triggers()).get(space, name)),
        firings: await (await triggers()).firings(space, name, MAX_LISTED_FIRINGS),
      }),
    }),
    defineRoute({
      method: "DELETE",
      path: "/triggers/:name",
      summary: "Delete a trigger",
      access: "run",
      params: named,
      handle: async ({ space, params }) => (await triggers()).delete(space, params.name),
    }),
    setState("pause", "paused", "Pause a trigger"),
    setState("resume", "active", "Turn on a trigger that is paused or disabled"),
    defineRoute({
      method: "POST",
      path: "/triggers/:name/run",
      summary: "Queue a firing now",
      access: "run",
      params: named,
      reply: z.object({ runId: z.string() }),
      handle: async ({ space, params }) => ({ runId: await (await triggers()).queue(space, params.name) }),
    }),
  ];
}

function webhookRoutes({ system: { triggers } }: Service): Route[] {
  const delivery = {
    method: "POST",
    takes: "*/*",
    maxBodyBytes: MAX_WEBHOOK_BYTES,
    reply: z.object({ runId: z.string(), repeated: z.boolean() }),
  } as const;
  return [
    defineRoute({
      ...delivery,
      path: "/triggers/:name/webhook",
      summary: "Deliver a webhook to a trigger",
      access: "run",
      params: named,
      handle: async ({ space, params, context }) =>
        (await triggers()).receive(space, params.name, await deliveryOf(context)),
    }),
    defineRoute({
      method: "POST",
      path: "/triggers/:name/url",
      summary: "Make a secret path for a webhook's sender, in place of any earlier one",
      access: "admin",
      params: named,
      reply: z.object({ path: z.string() }),
      handle: async ({ space, params }) => ({
        path: await (await triggers()).newHookPath(space, params.name),
      }),
    }),
    defineRoute({
      ...delivery,
      path: "/hooks/:key",
      summary: "Deliver a webhook to the trigger that this secret path stands for",
      access: "signed",
      params: z.object({ key: z.string() }),
      async handle({ params, context }) {
        const trigger = await (await triggers()).ofHookKey(params.key);
        if (trigger)
          return (await triggers()).receive(trigger.space, trigger.name, await deliveryOf(context));
        throw new AnyrtError(
          "unauthorized",
          'No trigger has this path. "anyrt triggers url NAME" makes a new one.',
        );
      },
    }),
  ];
}

async function deliveryOf(context: HttpContext): Promise<Delivery> {
  return { headers: context.req.header(), body: await bytesOf(context) };
}

function unreadRoutes({ system: { store } }: Service): Route[] {
  const post = z.object({ seq: z.int(), chat: z.string(), text: z.string(), at: z.iso.datetime() });
  return [
    defineRoute({
      method: "GET",
      path: "/unread",
      summary: "How much is unread in each chat, and the oldest of it",
      access: "read",
      reply: z.object({ counts: z.record(z.string(), z.int()), posts: z.array(post) }),
      handle: async ({ space }) => ({
        counts: Object.fromEntries(await unreadCounts(store.db, space)),
        posts: await listUnread(store.db, space, MAX_LISTED_UNREAD),
      }),
    }),
    defineRoute({
      method: "POST",
      path: "/unread/clear",
      summary: "Mark as read: one chat or all, and up to a seq or all",
      access: "run",
      body: z.strictObject({ chat: chatName.optional(), upTo: z.int().optional() }),
      handle: ({ space, body }) => store.write((tx) => markRead(tx, space, body), []),
    }),
  ];
}
