import { expect, test } from "vitest";
import { markOlderAuthority } from "../../src/store/migrations.ts";
import { recorder } from "../agents/agent.ts";
import { running, servedAgents } from "../server/served.ts";

const YES = { approved: true };
const REFUND = running('await tools.refund({ order: "17" })');

async function openShop(tool: object, definition: object = {}) {
  const refund = recorder();
  const served = await servedAgents({ tools: { refund: refund.tool } });
  const { client, clientOf } = served;
  const define = (fields: object) =>
    client.agents.add({ name: "a", tools: [{ name: "refund", type: "host", ...fields }], ...definition });
  await define(tool);
  const tokenFor = async (name: string, fields: object) =>
    clientOf((await client.tokens.create({ name, scope: "run", ...fields })).token);
  const customer = await tokenFor("ann", { workspace: "acme", agent: "a" });
  const ask = (): Promise<any> => customer.ask(REFUND, { chat: "c" });
  /** Those of the newest cell that asked. */
  async function answers() {
    const [turn] = await client.runs();
    const [cell] = await client.runs({ parentId: turn.runId });
    const { entries } = await client.trace(cell.runId);
    return entries.flatMap((entry: any) => entry.answers ?? []);
  }
  return { ...served, refunds: refund.inputs, define, tokenFor, customer, ask, answers };
}

test.each([
  ["require_approval", { require_approval: true }, {}],
  ["approve_writes", {}, { approve_writes: true }],
])("%s waits for staff, and the trace says who answered", async (_, tool, definition) => {
  const { customer, ask, tokenFor, refunds, answers } = await openShop(tool, definition);
  const [{ id, audience }] = (await ask()).interrupts;
  expect(audience).toBe("staff");
  expect(await customer.interrupts()).toMatchObject([{ id, audience }]);
  for (const answer of [YES, { ...YES, always: true }, { approved: false }])
    await expect(customer.resolve(id, answer)).rejects.toThrow("waits for staff");
  await expect(customer.resolveAll([{ id, ...YES }])).rejects.toThrow("waits for staff");
  await expect(
    (await tokenFor("elsewhere", { workspace: "globex", staff: true })).resolve(id, YES),
  ).rejects.toThrow("No interrupt");
  expect(refunds).toEqual([]);

  const desk = await tokenFor("desk", { workspace: "acme", staff: true });
  await desk.resolve(id, { ...YES, always: true, by: "night shift" });
  const by = { token: "desk", name: "night shift" };
  expect(await answers()).toEqual([{ question: "approval", approved: true, by, at: expect.any(String) }]);
  expect([(await ask()).status, refunds.length]).toEqual(["ok", 2]);
  expect(await answers()).toMatchObject([{ by, isStanding: true }]);
});

test("a token that is bound to nothing is staff, and a refusal is recorded too", async () => {
  const { ask, tokenFor, answers, client, runtime } = await openShop({ require_approval: true });
  const turn = await ask();
  await (await tokenFor("ops", {})).resolve(turn.interrupts[0].id, { approved: false });
  expect(await answers()).toMatchObject([{ approved: false, by: { token: "ops" } }]);
  expect((await runtime.replay(turn.runId)).same).toBe(true);
  expect((await client.tokens.list()).map(({ staff }) => staff)).toEqual([undefined, undefined]);
});

test("the user's own always does not stand for staff's", async () => {
  const { customer, ask, define, refunds } = await openShop({ require_approval: "user" });
  const [{ id, audience }] = (await ask()).interrupts;
  await customer.resolve(id, { ...YES, always: true });
  expect([audience, (await ask()).status, refunds.length]).toEqual(["user", "ok", 2]);
  await define({ require_approval: true });
  expect((await ask()).interrupts).toMatchObject([{ audience: "staff" }]);
});

test("with approve_writes too, the user is asked and then staff", async () => {
  const { customer, client, ask, refunds, answers } = await openShop(
    { require_approval: "user" },
    { approve_writes: true },
  );
  const next: any = await customer.resolve((await ask()).interrupts[0].id, YES);
  expect([next.interrupts[0].audience, refunds]).toEqual(["staff", []]);
  await client.resolve(next.interrupts[0].id, YES);
  expect((await answers()).map(({ question, by }) => [question, by.token])).toEqual([
    ["approval (user)", "ann"],
    ["approval", "owner"],
  ]);
});

test("a client tool's approval is the user's", async () => {
  const { customer, ask } = await openShop(
    { type: "client", require_approval: true },
    { approve_writes: true },
  );
  const next = await customer.resolve((await ask()).interrupts[0].id, YES);
  expect(next).toMatchObject({ interrupts: [{ kind: "client" }] });
});

test("an always from before staff approvals is not staff's where a token is bound", async () => {
  const { client, ask, system } = await openShop({ require_approval: true });
  const own = (): Promise<any> => client.ask(REFUND, { chat: "c", agent: "a" });
  for (const turn of [await ask(), await own()])
    await client.resolve(turn.interrupts[0].id, { ...YES, always: true });
  await system.store.write(markOlderAuthority);
  expect([(await ask()).status, (await own()).status]).toEqual(["suspended", "ok"]);
});
