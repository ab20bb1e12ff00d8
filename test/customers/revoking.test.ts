import { once } from "node:events";
import { request } from "node:http";
import { expect, test } from "vitest";
import { principalFor } from "../../src/api/access.ts";
import { findToken } from "../../src/api/tokens.ts";
import { eventually, GATE, PAY, running } from "../server/served.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { servedDesk, YEARLY } from "./desk.ts";

const CANCELLED = { status: "error", error: { code: "cancelled" } };
const creating = (name: string, prompt: string) =>
  running(
    `await use("any@v1").create_trigger(space, ${JSON.stringify({ name, cron: YEARLY, prompt, chat: name })})`,
  );

test("revoking, from another runtime, ends the token's runs and triggers, and nobody else's", async () => {
  const home = tempFolder();
  const { client, system, customer, atGate, paid, asked } = await servedDesk({ home });
  const [acme, phone] = [
    await customer("acme"),
    await customer("phone", { workspace: "acme", context: { customer: "acme" } }),
  ];
  const owner = client.workspace("acme");
  const triggers = await system.triggers();
  await acme.ask(creating("first", creating("second", running("await tools.orders()"))));
  await phone.ask(creating("phones", "Hi"));
  okValue(await triggers.run("acme", "first"));
  const waiting = await acme.ask(running(PAY));
  const kept = await phone.ask(running(PAY));
  const live = await acme.chats.send("second", running(`${GATE}; await tools.orders()`));
  await atGate();
  const queued = await acme.request("POST", "/turns", { json: { chat: "second", text: "Hi", waitMs: 0 } });

  // Its chat is busy, so this firing is still queued at the revocation.
  await owner.triggers.run("second");
  const other = await open({ home, resume: false });
  await other.runtime.tokens.revoke("acme");
  for (const { runId } of [waiting, live, queued as any])
    expect((await owner.runs()).find((run) => run.runId === runId)?.status).toBe("error");
  expect(await owner.result(waiting.runId)).toMatchObject(CANCELLED);
  expect(await owner.result(live.runId)).toMatchObject(CANCELLED);
  expect(await owner.interrupts()).toMatchObject([{ id: kept.interrupts![0]!.id }]);
  const revoked = { state: "disabled", reason: 'The token "acme" was revoked.' };
  expect(await owner.triggers.list()).toMatchObject([
    { name: "first", ...revoked },
    { name: "phones", state: "active" },
    { name: "second", ...revoked },
  ]);
  await triggers.fireDue();
  expect([paid, asked()]).toEqual([[], []]);

  await expect(owner.triggers.run("second")).rejects.toThrow("Resume it first");
  await owner.triggers.resume("second");
  okValue(await triggers.run("acme", "second"));
  expect(asked()).toEqual(["acme"]);
});

test("what a revoked token had begun to ask for is refused, also once its name is given again", async () => {
  const { client, system, url } = await servedDesk();
  const terms = { name: "app", scope: "run", workspace: "acme" } as const;
  const { token } = await client.tokens.create(terms);
  const scope = principalFor({ token: await findToken(system.store.db, token), isConfined: true } as any);
  const body = JSON.stringify({ name: "late" });
  const headers = { authorization: `Bearer ${token}`, "content-length": body.length, expect: "100-continue" };
  const slow = request(`${url}/spaces`, { method: "POST", headers });
  await once(slow, "continue");
  await client.me();

  await client.tokens.revoke("app");
  await client.tokens.create(terms);
  const [response] = await once(slow.end(body), "response");
  expect(response.resume().statusCode).toBe(401);
  const REVOKED = { code: "token_revoked" };
  const task = { kind: "cell", source: "1" } as const;
  await expect(system.runs.start({ task, space: "acme", scope })).rejects.toMatchObject(REVOKED);
  const trigger = { cron: YEARLY, prompt: "Hi" };
  await expect((await system.triggers()).create("acme", trigger, scope)).rejects.toMatchObject(REVOKED);
});

test("nothing outlives a revocation that comes in the middle of a burst", async () => {
  const { client, holder } = await servedDesk();
  const app = await holder("app", { workspace: "acme" });
  const owner = client.workspace("acme");
  const code = `await use("any@v1").create_trigger(space, { cron: "${YEARLY}", prompt: "Hi" }); ${PAY}`;
  async function keepSending() {
    for (;;) await app.request("POST", "/cells", { json: { code, waitMs: 0 } });
  }
  const senders = Promise.allSettled(Array.from({ length: 3 }, keepSending));
  await eventually(async () => expect(await owner.triggers.list()).not.toEqual([]));
  await client.tokens.revoke("app");
  await senders;
  const runs = await owner.runs({ limit: 1000 });
  expect(new Set(runs.map(({ status }) => status))).toEqual(new Set(["error"]));
  expect(new Set((await owner.triggers.list()).map(({ state }) => state))).toEqual(new Set(["disabled"]));
});

test("an unbound token's triggers and addresses end with it too, and its successor can take them over", async () => {
  const { client, holder, call } = await servedDesk();
  const hook = { name: "hook", on: "webhook", prompt: "Hi" } as const;
  const ci = await holder("ci", { scope: "admin" });
  await ci.triggers.create(hook);
  const { path } = await ci.triggers.newPath("hook");
  await client.tokens.revoke("ci");
  expect(await client.triggers.get("hook")).toMatchObject({ state: "disabled" });
  expect(await (await holder("ci", {})).triggers.create(hook)).toMatchObject({ state: "active" });
  expect((await call(`POST ${path}`, {}, { token: null })).status).toBe(401);
  await client.tokens.revoke("ci");
  expect(await client.triggers.get("hook")).toMatchObject({ state: "disabled" });
});

test("an expired token's triggers fire only while its customer has another", async () => {
  const { system, customer } = await servedDesk();
  await (await customer("acme")).ask(creating("daily", "Hi"));
  await system.store.write((tx) => tx.updateTable("tokens").set({ expires_at: 1 }).execute());
  const triggers = await system.triggers();
  await expect(triggers.run("acme", "daily")).rejects.toMatchObject({ code: "token_expired" });
  await customer("renewed", { workspace: "acme", context: { customer: "acme" } });
  okValue(await triggers.run("acme", "daily"));
});
