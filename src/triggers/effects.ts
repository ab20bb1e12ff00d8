// Behind the trigger methods of `any@v1`.

import { z } from "zod";
import { readScope } from "../agents/scope.ts";
import { AnyrtError } from "../base/errors.ts";
import { derivedId } from "../base/ids.ts";
import { shown, strict } from "../base/strict.ts";
import { defineEffect, type Effect, type EffectContext } from "../effects/effect.ts";
import { spaceRef } from "../effects/spaces/writes.ts";
import { readableSpace } from "../spaces/access.ts";
import type { Db } from "../store/schema.ts";
import { type Caller, reachOf } from "./authority.ts";
import { requestSchema } from "./definition.ts";
import { isServerRunning, NO_SERVER } from "./heartbeat.ts";
import type { RegistryParts } from "./parts.ts";

const named = { space: spaceRef, name: z.string("expected a trigger's name").max(200) };

export function triggerEffects(parts: RegistryParts): Effect[] {
  return [
    defineEffect({
      name: "trigger.list",
      class: "read",
      cost: "metered",
      input: strict({ space: spaceRef }),
      async run({ space }, context) {
        const { db } = context.store;
        const { listTriggers } = await import("./listing.ts");
        return listTriggers(parts, db, await callerOf(db, context, space), context.limits);
      },
    }),
    defineEffect({
      name: "trigger.create",
      class: "mutate",
      cost: "metered",
      input: strict({ space: spaceRef, trigger: requestSchema }),
      label: ({ trigger }) => `create trigger ${shown(trigger.name ?? trigger.program ?? trigger.prompt)}`,
      prepare: (_input, context) =>
        Promise.all([
          import("./register.ts"),
          import("./listing.ts"),
          reachOf(parts.agents, readScope(context)),
        ]),
      async commit({ space, trigger: request }, context, tx, [{ register }, { summaryOf }, reach]) {
        const caller = { ...(await callerOf(tx, context, space)), reach, timezone: context.timezone };
        const trigger = await register(parts, tx, caller, request, derivedId("call", context.idempotencyKey));
        return { ...(await summaryOf(parts, tx, trigger)), warning: await warningOf(tx) };
      },
    }),
    defineEffect({
      name: "trigger.setState",
      class: "mutate",
      cost: "metered",
      input: strict({ ...named, state: z.enum(["active", "paused"]) }),
      label: ({ name, state }) => `${state === "active" ? "resume" : "pause"} trigger ${shown(name)}`,
      prepare: () => Promise.all([import("./registry.ts"), import("./listing.ts")]),
      async commit({ space, name, state }, context, tx, [{ setState }, { listTriggers }]) {
        const caller = await callerOf(tx, context, space);
        await setState(parts, tx, caller, name, state);
        const [summary] = await listTriggers(parts, tx, caller, { only: name });
        return { ...summary, warning: state === "active" ? await warningOf(tx) : undefined };
      },
    }),
    defineEffect({
      name: "trigger.delete",
      class: "mutate",
      cost: "metered",
      input: strict(named),
      label: ({ name }) => `delete trigger ${shown(name)}`,
      prepare: () => import("./registry.ts"),
      commit: async ({ space, name }, context, tx, { deleteTrigger }) =>
        deleteTrigger(parts, tx, await callerOf(tx, context, space), name),
    }),
  ];
}

async function callerOf(db: Db, { space, scope, rootId }: EffectContext, given: string): Promise<Caller> {
  if ((await readableSpace(db, space, given)).name === space)
    return { space, scope: readScope({ scope }), rootId };
  const fix = "To watch another space, name it in on: { space }.";
  throw new AnyrtError("invalid_input", `Triggers are in the working space, "${space}". ${fix}`);
}

async function warningOf(db: Db): Promise<string | undefined> {
  return (await isServerRunning(db)) ? undefined : NO_SERVER;
}
