import fc from "fast-check";
import { expect, it } from "vitest";
import { loadEngine } from "../../src/kernel/engine.ts";
import { Instance } from "../../src/kernel/instance.ts";
import { compileCell } from "../../src/language/cell/compile.ts";
import { cells } from "../cells/generated-cells.ts";
import { open } from "../support/open.ts";

const engine = await loadEngine();

function instanceWith(image: Uint8Array) {
  const instance = new Instance(engine);
  instance.restore(image);
  return instance;
}

function step(instance: Instance, source: string, fuel = 50_000_000) {
  const compiled = compileCell(source);
  if ("fault" in compiled) throw new Error(compiled.fault.message);
  const task = { kind: "cell", script: compiled.script } as const;
  const start = { task, space: "home", outputBytes: 1e6, valueBytes: 1e6, digestChars: 2000 };
  const link = { ask: () => ({}), isInterrupted: () => false };
  return instance.step({ input: { start }, at: 1e12, seed: "s", memoryMiB: 32 }, { fuel, bytes: 1e7 }, link);
}

/** What an instance went through for another kernel: it grew, was stopped midway, or left garbage. */
const PASTS = [
  "const big = new Uint8Array(2e7).fill(9)",
  "const all = []; for (;;) all.push(new Uint8Array(3e6).fill(7))",
  "for (let o = {}; ; ) o = { o: String(Math.random()) }",
  "const f = (n) => (n ? f(n - 1) + 1 : 0); f(300)",
  "Array.prototype.sum = 1; /(a+)+$/.test('a'.repeat(40) + '!')",
];
/** Work whose cost could depend on addresses, on the collector or on the size of memory. */
const WORK = [
  "new Set(Array.from({ length: 500 }, () => ({}))).size",
  "for (let i = 0; i < 12; i++) { const o = { bytes: new Uint8Array(4e6) }; o.o = o }",
  "const grown = []; for (let i = 0; i < 9; i++) grown.push('x'.repeat(2e6 + i))",
  "Array.from({ length: 300 }, Math.random).sort().join() + new Date()",
];

it("burns the same fuel for a cell on an image, in a new and in a reused instance", () => {
  const reused = instanceWith(engine.bootImage);
  const [past, work] = [fc.constantFrom(...PASTS), fc.constantFrom(...WORK)];
  const property = fc.property(cells, cells, work, past, (first, second, extra, history) => {
    const origin = instanceWith(engine.bootImage);
    step(origin, `const log = []; ${first.typed}`);
    const image = origin.capture();
    const source = `${extra};\n${second.typed}\n;log`;

    reused.restore(engine.bootImage);
    step(reused, history, 3_000_000);
    reused.restore(image);

    const expected = step(instanceWith(image), source);
    expect(expected.stop).toBeUndefined();
    expect(step(reused, source)).toEqual(expected);
    expect(step(origin, source)).toEqual(expected);
  });
  fc.assert(property, { seed: 7741, numRuns: 40 });
});

it("leaves no byte of a kernel in the image of the next", () => {
  const SECRET = Buffer.alloc(64, 0xc5);
  const instance = instanceWith(engine.bootImage);
  step(instance, "const secret = new Uint8Array(4e6).fill(0xc5)");
  expect(Buffer.from(instance.capture()).includes(SECRET)).toBe(true);
  instance.restore(engine.bootImage);
  // A growing array takes memory that it does not clear.
  step(instance, "const list = []; for (let i = 0; i < 1e5; i++) list.push(i)");
  expect(Buffer.from(instance.capture()).includes(SECRET)).toBe(false);
});

it("lets a cell finish on exactly the fuel that it burns, and not on less", async () => {
  const { runtime } = await open();
  const run = async (fuel?: number) =>
    (await runtime.kernel()).runCell("'ab'.repeat(9999).split('').length", { fuel });
  const { fuel } = await run();
  expect(await run(fuel)).toMatchObject({ status: "ok", fuel });
  expect(await run(fuel - 1)).toMatchObject({ error: { code: "out_of_fuel" }, fuel: fuel - 1 });
});
