import { expect, test, vi } from "vitest";
import { AnyrtError } from "../../src/base/errors.ts";
import type { Effect } from "../../src/effects/effect.ts";
import { outlineOf } from "../../src/runs/scheduling/crashes.ts";
import { pack, putPacked, unpack } from "../../src/store/packed.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";

test("a step that says very much keeps all of it in order, in its result, its trace and its replay", async () => {
  const { runtime, cell } = await open();
  const result = await cell("for (let n = 0; n < 5000; n++) console.log(n); await sleep(1); 'end'");
  const lines = Array.from({ length: 5000 }, (_, n) => String(n));
  expect([okValue(result), result.output]).toEqual(["end", lines]);
  const { entries, result: stored } = await runtime.trace(result.runId);
  expect(entries.flatMap((entry) => (entry.type === "output" ? entry.text : []))).toEqual(lines);
  expect(stored?.output).toEqual(lines);
  expect(await runtime.replay(result.runId)).toMatchObject({ output: lines, fuel: result.fuel });
});

test("long texts and lists come back as they were, wherever they are cut", async () => {
  const { store } = (await open()).system;
  const text = 'a"\n😀\ud800é'.repeat(150_000);
  const value = {
    text,
    list: Array.from({ length: 3000 }, (_, n) => ({ n, long: n % 1000 ? "" : text.slice(n) })),
  };
  const packed = await pack(value, store.work);
  expect(packed.json.length).toBeLessThan(text.length / 10);
  const json = await store.write((tx) => putPacked(tx, "owner", packed));
  expect(JSON.stringify(await unpack(store.db, json)) === JSON.stringify(value)).toBe(true);
});

test("what a step said before its run was cut off reaches no other run", async () => {
  const cutOff = (effect: Effect): Effect =>
    effect.name === "catalog.help"
      ? { ...effect, run: () => Promise.reject(new AnyrtError("store_unreachable", "Away.")) }
      : effect;
  const { runtime } = await open(
    { config: { workers: 1 }, resume: false },
    { effects: (all) => all.map(cutOff) },
  );
  const first = (await runtime.kernel()).runCell("for (let n = 0; n < 3000; n++) console.log(n); help()");
  await expect(first).rejects.toMatchObject({ code: "store_unreachable" });
  const other = await (await runtime.workspace("other")).kernel();
  expect(await other.runCell("for (let n = 0; n < 1e6; n++); 1")).toMatchObject({ value: 1, output: [] });
});

test("a run with a very long step can still be outlined, to be given up", async () => {
  const { system, cell } = await open();
  const { runId, output } = await cell("for (let n = 0; n < 2100; n++) console.log(n); await sleep(1)");
  expect((await outlineOf(system.store.db, runId, system.store.work)).output).toEqual(output);
});

test("a kernel whose steps hold much is made again on another thread", async () => {
  const big = {
    description: "Gives much.",
    inputSchema: { type: "object" as const },
    execute: () => "x".repeat(5e6),
  };
  const options = { home: tempFolder(), tools: { big } };
  const first = await open(options);
  // Stored with no image, as after a crash.
  vi.spyOn(first.system.runs.checkpoints, "schedule").mockImplementation(() => {});
  await first.value(
    'const sizes = []; for (const n of [1, 2]) sizes.push((await use("tools@v1").big({})).length + n)',
  );
  await first.runtime.close();
  expect(await (await open(options)).value("sizes")).toEqual([5_000_001, 5_000_002]);
});

test("a cancel while a run is being parked ends it", async () => {
  const { system, runtime, value } = await open();
  const controller = new AbortController();
  const imageOf = system.kernels.imageOf.bind(system.kernels);
  vi.spyOn(system.kernels, "imageOf").mockImplementationOnce((...given) => {
    controller.abort();
    return imageOf(...given);
  });
  const code = "let all = 0; for (let n = 0; n < 1e6; n++) all += n; await sleep(3_600_000)";
  const result = await (await runtime.kernel("test")).runCell(code, { signal: controller.signal });
  expect(result).toMatchObject({ error: { code: "cancelled" }, rolledBack: true });
  expect(await value("typeof all")).toBe("undefined");
});
