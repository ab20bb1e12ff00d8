import { Webhook } from "standardwebhooks";
import { expect, test, vi } from "vitest";
import { openAgents, recorder } from "../agents/agent.ts";
import { type Handler, serve } from "../network/server.ts";
import { eventually, PAY, running, servedAgents, testTools } from "../server/served.ts";
import { spawnedCli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { openWeb } from "./web.ts";

const KEY = `whsec_${Buffer.from("twenty-four bytes of key").toString("base64")}`;
const REFUND = 'await tools.refund({ order: "17" })';
const WRITE = 'await use("any@v1").create_object(space, { name: "n" })';

/** Staff's webhook. `told` waits until it has had that many notifications. */
async function desk(handler?: Handler, secret?: string) {
  const server = await serve(handler);
  async function told(count: number): Promise<any[]> {
    await eventually(() => expect(server.seen.length).toBeGreaterThanOrEqual(count));
    return server.seen.map(({ body }) => JSON.parse(String(body)));
  }
  return { ...server, told, config: { approvals: { notify: { url: server.url, secret } } } };
}

const queued = ({ system }: any) => system.store.db.selectFrom("notifications").selectAll().execute();
const refunding = (approval: unknown) => ({
  tools: [{ name: "refund", type: "host", require_approval: approval }],
});

test("a server tells staff, with a signature, what a customer's chat waits for, and its id answers it", async () => {
  const [staff, refund] = [await desk(undefined, "staff_signing"), recorder()];
  const { client, clientOf } = await servedAgents({ config: staff.config, tools: { refund: refund.tool } });
  await client.secrets.set("staff_signing", KEY, { hosts: [] });
  await client.agents.add({ name: "a", ...refunding(true) } as any);
  const { token } = await client.tokens.create({ name: "ann", scope: "run", workspace: "acme", agent: "a" });
  const { interrupts }: any = await clientOf(token).ask(running(REFUND), { chat: "c" });

  await staff.told(1);
  const told: any = new Webhook(KEY).verify(staff.seen[0]!.body, staff.seen[0]!.headers as any);
  expect(told).toEqual({
    type: "approval.requested",
    timestamp: expect.any(String),
    interruptId: interrupts[0].id,
    space: "acme",
    chat: "c",
    agent: "a",
    tool: "refund",
    input: { order: "17" },
    runId: expect.any(String),
    expiresAt: interrupts[0].expiresAt,
  });
  await client.resolve(told.interruptId, { approved: true });
  expect([refund.inputs, staff.seen.length]).toEqual([[{ order: "17" }], 1]);
});

test("an application that fires no triggers tells of staff's approvals alone, and cuts a long input", async () => {
  const staff = await desk();
  const tools = { refund: recorder().tool };
  const { add, turn, runtime } = await openAgents({ config: staff.config, tools, resume: false });
  await add(refunding("user"));
  expect((await turn(REFUND)).interrupts).toMatchObject([{ audience: "user" }]);
  await add({ name: "b", ...refunding(true) });
  await turn('await tools.refund({ note: "x".repeat(200_000) })', { agent: "b" });
  await staff.told(1);
  await runtime.close();
  const [{ agent, input, isInputCut }, ...others] = await staff.told(1);
  expect([agent, isInputCut, input.length < 51_000, others]).toEqual(["b", true, true, []]);
});

test("the calls that wait on one host make one notification", async () => {
  const staff = await desk();
  const { turn, at, runtime } = await openWeb({ config: staff.config });
  const urls = [at("one.test", "/a"), at("one.test", "/b"), at("one.test", "/c"), at("two.test")];
  const { interrupts } = await turn(`await Promise.all(${JSON.stringify(urls)}.map((url) => fetch(url)))`);
  await staff.told(2);
  await runtime.close();
  const told = (await staff.told(2)).map(({ interruptId, host, chat }) => `${interruptId} ${host} ${chat}`);
  expect(told.sort()).toEqual(interrupts.map(({ id, host }: any) => `${id} ${host} c`).sort());
});

test("what failed is sent again under its id by a later process, and never unsigned", async () => {
  const warnings = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const staff = await desk(
    (_, response) => response.writeHead(staff.seen.length === 1 ? 503 : 204).end(),
    "key",
  );
  const options = { home: tempFolder(), config: staff.config, tools: testTools().tools };
  const later = (minutes: number) => open(options, { chance: { now: () => Date.now() + minutes * 60_000 } });
  const warned = (text: string) => eventually(() => expect(warnings.mock.calls.join()).toContain(text));

  const first = await open(options);
  await first.cell(PAY);
  await warned("anyrt secrets set key --no-host");
  expect(staff.seen).toEqual([]);
  await first.runtime.secrets.set("key", KEY, { hosts: [] });
  await first.runtime.close();

  const second = await later(1);
  await warned("503");
  await second.runtime.close();
  const third = await later(10);
  await eventually(async () => expect(await queued(third)).toEqual([]));
  const ids = staff.seen.map(({ headers }) => headers["webhook-id"]);
  expect(ids).toEqual([expect.stringMatching(/^msg_/), ids[0]]);
});

test("a command sends its notification before it ends, and leaves one that hangs to the next process", async () => {
  let isHanging = false;
  const staff = await desk((_, response) => isHanging || response.end());
  const home = tempFolder({ "anyrt.yaml": JSON.stringify({ ...staff.config, approveWrites: true }) });
  await spawnedCli(["cell", "--kernel", "one", "-e", WRITE], { home });
  expect(staff.seen).toHaveLength(1);

  isHanging = true;
  const { stderr } = await spawnedCli(["cell", "--kernel", "two", "-e", WRITE], { home });
  expect(stderr).not.toContain("not delivered");
  isHanging = false;
  // With a clock that stands in the past, only a notification that was handed back is due.
  const next = await open({ home }, { chance: { now: () => 1 } });
  await eventually(async () => expect(await queued(next)).toEqual([]));
  const [, hung, again] = await staff.told(3);
  expect(again).toEqual(hung);
});

test("a notification that has not gone out is erased with its space, its chat or its kernel", async () => {
  vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const staff = await desk((_, response) => response.writeHead(500).end());
  const opened = await openAgents({
    config: staff.config,
    tools: { ...testTools().tools, refund: recorder().tool },
  });
  const { add, runtime } = opened;
  await add(refunding(true));
  for (const [space, chat] of ["acme c", "globex c", "globex d"].map((place) => place.split(" ")))
    await runtime.workspace(space!).ask(running(REFUND), { agent: "a", chat });
  const places = async () => (await queued(opened)).map(({ space, chat }: any) => `${space} ${chat}`).sort();
  expect(await places()).toEqual(["acme c", "globex c", "globex d"]);
  await runtime.removeSpace("acme");
  expect(await places()).toEqual(["globex c", "globex d"]);
  await runtime.workspace("globex").chats.delete("c");
  expect(await places()).toEqual(["globex d"]);

  await opened.cell(PAY);
  expect(await places()).toEqual(["globex d", "home null"]);
  await runtime.deleteKernel("test");
  expect(await places()).toEqual(["globex d"]);
});
