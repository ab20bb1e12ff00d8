// What few may do at once in a process: no working space keeps another out, and a cancel frees the place.

import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { FairLimit } from "../../src/base/fair-limit.ts";
import { createCompiler } from "../../src/language/program/compiler.ts";

test("spaces take turns, each in its order, and one that gives up leaves the line", async () => {
  const limit = new FairLimit({ inAll: 1, perSpace: 1 });
  const order: string[] = [];
  const gone = new AbortController();
  const pass = (name: string, signal?: AbortSignal) =>
    limit.pass({ space: name.charAt(0), signal }, async () => void order.push(await nextTurn(name)));
  const all = Promise.allSettled([
    pass("a1"),
    pass("a2"),
    pass("a3"),
    pass("b1", gone.signal),
    pass("b2"),
    pass("b3"),
  ]);
  gone.abort("gone");
  expect((await all)[3]).toEqual({ status: "rejected", reason: "gone" });
  expect(order).toEqual(["a1", "b2", "a2", "b3", "a3"]);
});

test("a space that is at its share leaves the other places free", async () => {
  const limit = new FairLimit({ inAll: 3, perSpace: 2 });
  const inside: string[] = [];
  for (const space of "aaaabb") void limit.pass({ space }, () => new Promise(() => inside.push(space)));
  await nextTurn();
  expect(inside).toEqual(["a", "a", "b"]);
});

test("a space's queue at the compiler holds up no other, and ends with its run", async () => {
  const { compile, close } = createCompiler();
  onTestFinished(close);
  const program = (count: number) => {
    const source = Array.from({ length: count }, (_, n) => `export const f${n} = () => ${n};`).join("\n");
    return { spec: "p@v1", entry: "p@v1.ts", files: { "p@v1.ts": `/** P. */\n${source}` } };
  };
  const run = new AbortController();
  // One signal stands for those of all the run's effects.
  setMaxListeners(0, run.signal);
  const queue = Array.from({ length: 100 }, () => compile(program(5000), { space: "a", signal: run.signal }));
  const ended = Promise.allSettled(queue);
  expect(await compile(program(1), { space: "b" })).toHaveProperty("script");
  run.abort("cancelled");
  expect((await ended).at(-1)).toEqual({ status: "rejected", reason: "cancelled" });
  expect(await compile(program(1), { space: "a" })).toHaveProperty("script");
});
