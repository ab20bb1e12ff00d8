// What other services post: webhooks for triggers, and the answers to webhook tools.

import { z } from "zod";
import { principalFor } from "../api/access.ts";
import { deliverCallback } from "../api/callbacks.ts";
import { AnyrtError } from "../base/errors.ts";
import { MiB } from "../base/limits.ts";
import { bytesOf, readJson } from "./body.ts";
import type { HttpContext, Route, Service } from "./route.ts";

export function deliveryRoutes({ system }: Service): Route[] {
  const webhook = {
    method: "POST",
    takes: "*/*",
    maxBodyBytes: MiB,
    output: z.object({ runId: z.string(), repeated: z.boolean() }),
  };

  async function receive(
    context: HttpContext,
    { space, name }: { space: string; name: string },
  ): Promise<Response> {
    const delivery = { headers: context.req.header(), body: await bytesOf(context) };
    return context.json(await (await system.triggers()).receive(space, name, delivery));
  }

  return [
    {
      ...webhook,
      path: "/triggers/:name/webhook",
      summary: "Deliver a webhook to a trigger",
      access: "run",
      async handle(context, { caller, fields }) {
        const [{ space }, name] = [caller, `${fields.name}`];
        await (await system.triggers()).checkSender(space, name, principalFor(caller));
        return receive(context, { space, name });
      },
    },
    {
      ...webhook,
      path: "/hooks/:key",
      summary: "Deliver a webhook to the trigger that this secret path stands for",
      access: "signed",
      async handle(context) {
        const trigger = await (await system.triggers()).ofHookKey(context.req.param("key") as string);
        if (trigger) return receive(context, trigger);
        throw new AnyrtError(
          "unauthorized",
          'No trigger has this path. "anyrt triggers url NAME" makes a new one.',
        );
      },
    },
    {
      method: "POST",
      path: "/callbacks/:key",
      summary: "Answer a webhook tool's request with { result } or { error }, once",
      access: "signed",
      takes: "application/json",
      output: z.object({ runId: z.string() }),
      async handle(context) {
        const key = context.req.param("key") as string;
        await system.agents.parts.callbacks.interruptOf(key);
        return context.json(await deliverCallback(system, key, await readJson(context)));
      },
    },
  ];
}
