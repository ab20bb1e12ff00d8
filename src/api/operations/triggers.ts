import { z } from "zod";
import { givenContext } from "../../agents/context.ts";
import { agentName } from "../../agents/names.ts";
import { strict } from "../../base/strict.ts";
import { changeSchema, requestSchema, signatureSchema } from "../../triggers/definition.ts";
import type { FiringSummary, TriggerSummary } from "../../triggers/listing.ts";
import { allowedBinding, principalFor } from "../access.ts";
import { defineOperation } from "../operation.ts";
import { resultSchema, waitMs } from "../schemas.ts";

const MAX_LISTED_FIRINGS = 100;

const named = strict({ name: z.string() });

const firingSchema: z.ZodType<FiringSummary> = z.object({
  runId: z.string(),
  dueAt: z.iso.datetime(),
  status: z.enum(["queued", "running", "suspended", "ok", "error"]),
  isStopped: z.boolean().optional().describe("Its error is that it was cancelled."),
  error: z.string().optional(),
});

const fieldsSchema = z.object({
  name: z.string(),
  kind: z.enum(["cron", "once", "event"]),
  cron: z.string().optional(),
  timezone: z.string().optional(),
  at: z.iso.datetime().optional(),
  on: z.union([z.literal("webhook"), z.record(z.string(), z.unknown())]).optional(),
  signature: signatureSchema.optional(),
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

/** Which fields a trigger has depends on its kind. The type says that, and the document does not. */
const triggerSchema = fieldsSchema as z.ZodType<TriggerSummary>;
const withFirings = fieldsSchema.extend({
  agent: z.string().optional().describe("Absent: the default agent."),
  firings: z.array(firingSchema),
}) as z.ZodType<TriggerSummary & { agent?: string; firings: FiringSummary[] }>;

export const list = defineOperation({
  name: "triggers.list",
  summary: "List the triggers",
  http: "GET /triggers",
  access: "read",
  output: z.array(triggerSchema),
  run: async (_, { system, space }) => (await system.triggers()).list(space),
});

export const create = defineOperation({
  name: "triggers.create",
  summary: "Create a trigger",
  http: "POST /triggers",
  access: "run",
  hasJson: true,
  input: requestSchema.safeExtend({ agent: agentName.optional(), context: givenContext.optional() }),
  output: triggerSchema,
  run: async ({ agent, context, ...request }, { system, space, caller }) =>
    (await system.triggers()).create(space, request, {
      ...allowedBinding(caller, { agent, context }),
      ...principalFor(caller),
      isAdmin: caller.token.scope === "admin",
    }),
});

export const update = defineOperation({
  name: "triggers.update",
  summary:
    "Replace when a trigger fires and what it does. It keeps its authority, its state and its webhook's path",
  http: "PUT /triggers/:name",
  access: "run",
  hasJson: true,
  args: ["name"],
  input: changeSchema.safeExtend({
    agent: agentName
      .nullish()
      .describe("Absent: it keeps its agent and its context. `null`: the default agent."),
    context: givenContext.optional().describe("Goes with `agent`."),
  }),
  output: triggerSchema,
  async run({ agent, context, ...request }, { system, space, caller }) {
    const isKept = agent === undefined && context === undefined;
    return (await system.triggers()).update(space, request, {
      ...principalFor(caller),
      binding: isKept ? undefined : allowedBinding(caller, { agent: agent ?? undefined, context }),
      isAdmin: caller.token.scope === "admin",
    });
  },
});

export const get = defineOperation({
  name: "triggers.get",
  summary: "Get a trigger with its latest firings, the newest first",
  http: "GET /triggers/:name",
  access: "read",
  args: ["name"],
  input: named,
  output: withFirings,
  async run({ name }, { system, space }) {
    const triggers = await system.triggers();
    return {
      ...(await triggers.get(space, name)),
      agent: await triggers.agentOf(space, name),
      firings: await triggers.firings(space, name, MAX_LISTED_FIRINGS),
    };
  },
});

export const remove = defineOperation({
  name: "triggers.remove",
  summary: "Delete a trigger",
  http: "DELETE /triggers/:name",
  access: "run",
  args: ["name"],
  input: named,
  run: async ({ name }, { system, space, caller }) =>
    (await system.triggers()).delete(space, name, principalFor(caller)),
});

export const pause = defineOperation({
  name: "triggers.pause",
  summary: "Pause a trigger",
  http: "POST /triggers/:name/pause",
  access: "run",
  args: ["name"],
  input: named,
  output: triggerSchema,
  run: async ({ name }, { system, space, caller }) =>
    (await system.triggers()).setState(space, name, "paused", principalFor(caller)),
});

export const resume = defineOperation({
  name: "triggers.resume",
  summary: "Turn on a trigger that is paused or disabled",
  http: "POST /triggers/:name/resume",
  access: "run",
  args: ["name"],
  input: named,
  output: triggerSchema,
  run: async ({ name }, { system, space, caller }) =>
    (await system.triggers()).setState(space, name, "active", principalFor(caller)),
});

export const queue = defineOperation({
  name: "triggers.run",
  summary: "Queue a firing now, and do not wait for it",
  http: "POST /triggers/:name/run",
  access: "run",
  args: ["name"],
  input: named,
  output: z.object({ runId: z.string() }),
  run: async ({ name }, { system, space, caller }) => ({
    runId: await (await system.triggers()).queue(space, name, principalFor(caller)),
  }),
});

export const fire = defineOperation({
  name: "triggers.fire",
  summary: "Fire a trigger now, whatever its state. A server queues the firing, and answers 202",
  http: "POST /triggers/:name/fire",
  access: "run",
  isInner: true,
  waits: "resume",
  input: strict({ name: z.string(), waitMs }),
  output: resultSchema,
  async run({ name }, { system, space, caller, driver, background }) {
    const triggers = await system.triggers();
    // The queue keeps `triggers.concurrency`. Only a process that has none runs the firing by itself.
    if (driver !== background && !triggers.isFiring)
      return driver.start((listeners) => triggers.run(space, name, listeners));
    const after = await system.events.head();
    return {
      status: "running" as const,
      runId: await triggers.queue(space, name, principalFor(caller)),
      after,
    };
  },
});

export const isServed = defineOperation({
  name: "triggers.isServed",
  summary: "Say whether some process fires the home's triggers",
  http: "GET /triggers-served",
  access: "read",
  envelope: "served",
  output: z.boolean(),
  run: async (_, { system }) => (await system.triggers()).isServed(),
});

export const newPath = defineOperation({
  name: "triggers.newPath",
  summary: "Make a secret path for a webhook's sender, in place of any earlier one",
  http: "POST /triggers/:name/url",
  access: "admin",
  args: ["name"],
  input: named,
  output: z.object({ path: z.string() }),
  run: async ({ name }, { system, space, caller }) => ({
    path: await (await system.triggers()).newHookPath(space, name, principalFor(caller)),
  }),
});
