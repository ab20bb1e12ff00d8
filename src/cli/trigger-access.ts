// What `anyrt triggers` needs of a working space's triggers, in a home or on a server.

import { setTimeout as sleep } from "node:timers/promises";
import { listUnread, markRead } from "../agents/unread.ts";
import { AnyrtError } from "../base/errors.ts";
import type { Client } from "../client/client.ts";
import type { RunResult } from "../runs/results/result.ts";
import type { System } from "../runtime.ts";
import type { TriggerSummary } from "../triggers/listing.ts";
import type { Triggers } from "../triggers/triggers.ts";
import type { Invocation } from "./invocation.ts";
import { workingSpaceNamed } from "./working-space.ts";

const MAX_SHOWN_FIRINGS = 20;
const POLL_MS = 250;

type Creation = Parameters<Triggers["create"]>;
type Shown = TriggerSummary & { firings: Awaited<ReturnType<Triggers["firings"]>> };
type Posts = Awaited<ReturnType<typeof listUnread>>;

export interface TriggerAccess {
  list(): Promise<TriggerSummary[]>;
  create(request: Creation[1], binding: Creation[2]): Promise<TriggerSummary>;
  show(name: string): Promise<Shown>;
  run(name: string, signal: AbortSignal): Promise<RunResult>;
  setState(name: string, state: "active" | "paused"): Promise<TriggerSummary>;
  delete(name: string): Promise<void>;
  newHookPath(name: string): Promise<string>;
  /** The oldest. */
  unread(limit: number): Promise<Posts>;
  markRead(upTo: number): Promise<void>;
  isServed(): Promise<boolean>;
}

export async function triggerAccess(cli: Invocation): Promise<TriggerAccess> {
  const [{ client, system }, space] = [await cli.open(), await cli.spaceName()];
  return client ? onServer(client.workspace(space)) : inHome(system, space);
}

async function inHome(system: System, space: string): Promise<TriggerAccess> {
  const { store } = system;
  await workingSpaceNamed(system, space);
  const triggers = await system.triggers();
  return {
    list: () => triggers.list(space),
    create: (request, binding) => triggers.create(space, request, binding),
    show: async (name) => ({
      ...(await triggers.get(space, name)),
      firings: await triggers.firings(space, name, MAX_SHOWN_FIRINGS),
    }),
    run: (name, signal) => triggers.run(space, name, { signal }),
    setState: (name, state) => triggers.setState(space, name, state),
    delete: (name) => triggers.delete(space, name),
    newHookPath: (name) => triggers.newHookPath(space, name),
    unread: (limit) => listUnread(store.db, space, limit),
    markRead: (upTo) => store.write((tx) => markRead(tx, space, { upTo })),
    isServed: () => triggers.isServed(),
  };
}

function onServer(client: Client): TriggerAccess {
  const { triggers, request } = client;
  async function show(name: string): Promise<Shown> {
    const trigger = await triggers.get(name);
    return { ...trigger, firings: trigger.firings.slice(0, MAX_SHOWN_FIRINGS) };
  }
  return {
    list: triggers.list,
    create: (given, binding) => triggers.create({ ...given, ...binding }),
    show,
    async run(name, signal) {
      const { runId } = await triggers.run(name);
      // It has no run until the server takes it from the queue.
      while ((await show(name)).firings.some((each) => each.runId === runId && each.status === "queued")) {
        if (signal.aborted) throw new AnyrtError("cancelled", `The firing stays queued, as ${runId}.`);
        await sleep(POLL_MS);
      }
      return client.result(runId, { signal }).catch(async (error: unknown) => {
        const cause = (await show(name)).firings.find((each) => each.runId === runId)?.error;
        throw cause ? new AnyrtError("trigger_failed", cause) : error;
      });
    },
    setState: (name, state) => (state === "paused" ? triggers.pause(name) : triggers.resume(name)),
    delete: triggers.remove,
    newHookPath: async (name) => (await triggers.newPath(name)).path,
    unread: async (limit) => (await request<{ posts: Posts }>("GET", "/unread")).posts.slice(0, limit),
    markRead: (upTo) => request("POST", "/unread/clear", { json: { upTo } }),
    isServed: async () => true,
  };
}
