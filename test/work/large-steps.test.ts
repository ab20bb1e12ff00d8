import { expect, test } from "vitest";
import { pack, putPacked, unpack } from "../../src/store/packed.ts";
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
