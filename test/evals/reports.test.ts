import { expect, test } from "vitest";
import { eventually } from "../server/served.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { evaluated, filesOf, parrot } from "./evaluated.ts";

const saying = (ask: string) => ({ ask, expect: { contains: "yes" } });
const hanging: typeof parrot = (request, index) =>
  JSON.stringify(request.messages.at(-1)).includes("hang") ? { breaks: "hang" } : parrot(request, index);

test("a report has the change from each case's last run", async () => {
  const { run, runtime } = await evaluated();
  const first = await run({ a: saying("yes"), b: saying("no"), c: saying("yes") });
  expect(first.cases.map(({ change }) => change)).toEqual(["new", "new", "new"]);
  await run({ a: saying("no") }, { suite: "other" });
  const second = await run({ a: saying("yes"), b: saying("no") }, { only: ["b.yaml"] });
  const third = await run(
    { a: saying("no"), b: saying("run 'yes'"), c: saying("yes"), d: saying("yes") },
    { repeat: 2 },
  );

  expect(third).toMatchObject({
    done: 8,
    passed: 3,
    failed: 1,
    better: 1,
    worse: 1,
    lastRun: { id: second.id },
  });
  expect(third.cases).toMatchObject([
    { change: "worse", passes: 0, runs: 2, before: { passes: 1, runs: 1 } },
    { change: "better", steps: 2, before: { steps: 1 } },
    { change: "same", tokens: first.cases[2]!.tokens },
    { change: "new" },
  ]);
  expect(await runtime.evals.get(third.id)).toEqual(third);
  await runtime.evals.remove(second.id);
  expect((await runtime.evals.list({ suite: "test" })).map(({ id }) => id)).toEqual([third.id, first.id]);
});

test("cases run side by side, and one that passes only at times fails", async () => {
  const waiting: (() => void)[] = [];
  const { run } = await evaluated({}, async (_request, index) => {
    await new Promise<void>((resolve) => waiting.push(resolve) >= 3 && waiting.map((go) => go()));
    return index === 0 ? "no" : "yes";
  });
  const heard: number[] = [];
  const report = await run({ a: saying("?") }, { repeat: 3, onProgress: ({ done }) => heard.push(done) });
  expect(report).toMatchObject({ status: "failed", cases: [{ passed: false, passes: 2, runs: 3 }] });
  expect([heard[0], heard.at(-1)]).toEqual([0, 3]);
});

test("an eval that is cancelled keeps what has ended, and is no last run", async () => {
  const { run } = await evaluated({}, hanging);
  const stop = new AbortController();
  const onProgress = ({ done }: { done: number }) => done > 0 && stop.abort();
  const report = await run({ a: saying("yes"), b: saying("hang") }, { signal: stop.signal, onProgress });
  expect(report).toMatchObject({
    status: "stopped",
    error: "The eval was cancelled.",
    cases: [{ name: "a" }],
  });
  expect((await run({ a: saying("yes") })).lastRun).toBeUndefined();
});

test("an eval whose home closes, or whose process is gone, has stopped", async () => {
  const home = tempFolder();
  const { runtime, model } = await evaluated({ home }, hanging);
  const { id } = await runtime.evals.start({ files: filesOf({ a: saying("hang") }) });
  await eventually(() => expect(model.requests).toHaveLength(1));
  const other = await open({ home });
  const running = await other.system.store.db.selectFrom("evals").selectAll().executeTakeFirstOrThrow();
  expect(await other.runtime.evals.get(id)).toMatchObject({ status: "running" });
  await runtime.close();
  expect(await other.runtime.evals.get(id)).toMatchObject({
    status: "stopped",
    error: expect.stringMatching(/closed/),
  });

  await other.system.store.write((tx) =>
    tx
      .updateTable("evals")
      .set({ ...running, lease_expires_at: 1 })
      .execute(),
  );
  expect(await other.runtime.evals.progress(id)).toMatchObject({ status: "stopped" });
});

test("with no model, an eval stops and says what to set", async () => {
  const { runtime } = await open();
  const report = await runtime.evals.run({ files: filesOf({ a: saying("yes"), b: saying("yes") }) });
  expect(report).toMatchObject({ status: "stopped", cases: [], error: expect.stringMatching(/API_KEY/) });
});
