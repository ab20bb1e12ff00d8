import { expect, test } from "vitest";
import { AnyrtError } from "../../src/base/errors.ts";
import { connect } from "../../src/client/index.ts";
import type { CommitPoint } from "../../src/runs/trace/journal.ts";
import { type Seen, serve } from "../network/server.ts";
import { homeAfter, watchDisk } from "../runs/power.ts";
import { eventually, OWNER, running, startServe } from "../server/served.ts";
import { type Files, tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { isSuiteOnPostgres } from "../support/postgres.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { obedient } from "./agent.ts";
import { openWithService } from "./service.ts";

const CAUGHT = "await tools.ticket().catch(({ code }) => code)";

const bodyOf = ({ body }: Seen) => JSON.parse(body.toString());
const ticketAt = (url: string) => ({ name: "ticket", type: "hook", hook: { url } });

test.each<[CommitPoint, number, string]>([
  ["intent", 1, "filed"],
  ["wait opened", 0, "outcome_unknown"],
  ["wait delivered", 1, "filed"],
])("a call that is cut off at the commit %j is sent %i times, and gives %j", async (at, sends, outcome) => {
  const { add, turn, system, runtime, service } = await openWithService(undefined, { resume: false });
  await add({ tools: [ticketAt(service.url)] });
  system.monitor.on("commit", ({ point }) => {
    if (point === at) throw new AnyrtError("store_unreachable", "Cut off.");
  });
  await expect(turn(CAUGHT)).rejects.toThrow("Cut off.");
  system.monitor.removeAllListeners("commit");

  const { runId } = (await runtime.runs())[0]!;
  const resumed = await runtime.resume(runId);
  expect(resumed.status).toBe(sends > 0 ? "suspended" : "ok");
  for (const request of service.seen)
    await runtime.deliverCallback(bodyOf(request).callback_url, { result: "filed" });
  expect(okValue(await runtime.resume(runId)).text).toContain(outcome);
  expect(service.seen).toHaveLength(sends);
  expect(await runtime.interrupts()).toEqual([]);
});

test.skipIf(isSuiteOnPostgres)(
  "a power cut neither repeats a call nor forgets one that was acknowledged",
  async () => {
    const home = tempFolder();
    let asItArrived: Files | undefined;
    const { add, turn, service, config } = await openWithService(
      (_, response) => {
        asItArrived = disk.flushed;
        response.end();
      },
      { home },
    );
    await add({ tools: [ticketAt(service.url)] });
    const disk = await watchDisk(home);
    const { runId } = await turn(CAUGHT);
    const after = async (files: Files) =>
      (await open({ home: homeAfter(files), config })).runtime.resume(runId);
    expect(okValue(await after(asItArrived!)).text).toContain("outcome_unknown");
    expect(await after(disk.flushed)).toMatchObject({ status: "suspended", interrupts: [{ kind: "hook" }] });
    expect(service.seen).toHaveLength(1);
  },
);

test("a kill among 20 calls leaves waiting only those that the service has acknowledged", async () => {
  const service = await serve((request, response) => bodyOf(request).arguments.n < 5 && response.end());
  const model = await scriptedModel(obedient);
  const home = tempFolder({
    "anyrt.yaml": JSON.stringify({ ...model.config, network: { allow: [service.host] } }),
  });
  const first = await startServe(home);
  const client = connect({ url: first.url, token: OWNER });
  await client.agents.add({ name: "a", tools: [ticketAt(service.url)] });
  const code = `(await Promise.all(Array.from({ length: 20 }, (_, n) =>
    tools.ticket({ n }).catch(({ code }) => code === "outcome_unknown" && "?")))).join("")`;
  const asked = client.ask(running(code), { agent: "a" });

  const { system, runtime } = await open({ home, resume: false });
  const acknowledged = system.store.db
    .selectFrom("waits")
    .select("id")
    .where("detail", "not like", "%isSending%");
  await eventually(async () =>
    expect([service.seen.length, (await acknowledged.execute()).length]).toEqual([20, 5]),
  );
  await first.stop("SIGKILL");
  await startServe(home, undefined, new URL(first.url).port);
  const { runId, interrupts } = (await asked) as any;
  expect(interrupts.map(({ input }) => input.n).sort()).toEqual([0, 1, 2, 3, 4]);

  for (const { arguments: input, callback_url } of service.seen.map(bodyOf))
    if (input.n < 5) await runtime.deliverCallback(callback_url, { result: input.n });
  expect(await eventually(async () => okValue(await client.result(runId)).text)).toContain(
    `01234${"?".repeat(15)}`,
  );
  expect(service.seen).toHaveLength(20);
});
