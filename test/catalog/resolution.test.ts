import { expect, test } from "vitest";
import { open } from "../support/open.ts";
import { answering, GETTER, TOOL } from "./sources.ts";

const RELAY = `${TOOL}${GETTER}export const ask = (spec: string) => use(spec).answer();`;
const STATE = "export const state = { n: 0 };";

test("a spec resolves by who asks", async () => {
  const { deploy, value, cell } = await open({ config: { overlays: ["second"] } });
  const programs = (space: string, ...names: string[]) => ({
    "programs/relay@v1.ts": RELAY,
    ...Object.fromEntries(names.map((name) => [`programs/${name}@v1.ts`, answering(`"${space}"`) + STATE])),
  });
  await deploy(programs("home", "all", "local"), "home");
  await deploy(programs("second", "all", "both"), "second");
  const { warnings } = await deploy(programs("first", "all", "both", "only"), "first");
  expect(warnings).toContain(
    'both@v1 is shadowed by the one in "second". use("first:both@v1") loads this one.',
  );

  const specs = '["all@v1", "both@v1", "only@v1", "second:all@v1", "home:all@v1"]';
  const fromHome = ["home", "second", "first", "second", "home"];
  expect(await value(`${specs}.map((spec) => use(spec).answer())`)).toEqual(fromHome);
  expect(await value(`${specs}.map(use("relay@v1").ask)`)).toEqual(fromHome);
  expect(await value(`${specs}.map(use("first:relay@v1").ask)`)).toEqual([
    "first",
    "first",
    "first",
    "second",
    "home",
  ]);
  expect((await cell('use("first:relay@v1").ask("local@v1")')).error.message).toMatch(
    /in the overlay "first".*Nearest: home:local@v1/,
  );
  expect((await cell('use("second:only@v1")')).error.message).toContain("Nearest: first:only@v1");
  expect(await value('use("only@v1").state.n = 7; use("first:only@v1").state.n')).toBe(7);
});

test("what cannot be loaded says why, with the nearest names and the chain", async () => {
  const { deploy, cell } = await open();
  await deploy({
    "programs/weather@v2.ts": TOOL,
    "programs/a@v1.ts": `${TOOL}use("b@v1");`,
    "programs/b@v1.ts": `${TOOL}use("a@v1");`,
    "programs/c@v1.ts": `${TOOL}use("d@v1");`,
    "programs/d@v1.ts": `${TOOL}use("gone@v1");`,
    "programs/boom@v1.ts": `${TOOL}throw new Error("at load");`,
  });
  for (const [code, message] of [
    ['use("wether@v2")', "Nearest: weather@v2 (team)"],
    ['use("weather@v1")', "Nearest: weather@v2 (team)"],
    ['use("weather")', "has no version"],
    ['use("./weather.ts")', "is not a program's spec"],
    ['use("taem:weather@v2")', "Nearest: team"],
    ["use(1)", "takes a string"],
    ['use("tools@v1")', "this host passed none"],
    ['use("a@v1")', "team:a@v1 → team:b@v1 → team:a@v1"],
    ['use("c@v1")', "team:c@v1 → team:d@v1 → gone@v1"],
    ['use("boom@v1")', "at load"],
    ['use("boom@v1")', "at load"],
    ['use("weather@v2").forecast()', 'team:weather@v2 has no "forecast"'],
  ] as const) {
    expect((await cell(code)).error?.message, code).toContain(message);
  }
});

test("a deploy is live on the next use(), and for a reference that is held", async () => {
  const counter = (step: number) => ({ "programs/count@v1.ts": `${answering(`n += ${step}`)}let n = 0;` });
  const tools = { redeploy: { execute: () => deploy(counter(100)) } };
  const { deploy, value }: any = await open({ tools });
  await deploy(counter(1));
  expect(await value('const held = use("count@v1"); held.answer()')).toBe(1);
  await deploy(counter(1));
  expect(await value('use("count@v1").answer()')).toBe(2);
  await deploy(counter(10));
  expect(await value('[use("count@v1").answer(), held.answer()]')).toEqual([10, 20]);
  expect(await value('use("count@v1"); await use("tools@v1").redeploy(); use("count@v1").answer()')).toBe(
    100,
  );
  await deploy(counter(1000), "home");
  expect(await value('use("count@v1").answer()')).toBe(1000);
});

test("exports behave as in a module, and methods with a kind are traced", async () => {
  const { deploy, value, cell, runtime } = await open();
  await deploy({
    "programs/shop@v1.ts": `${TOOL}export let opened = 0;
      export class Cart {
        #items: string[] = [];
        /** Add. @span mutator */
        add(item: string) { return this.#items.push(item); }
      }
      /** Open a cart. @span setup */
      export async function open() { opened++; return new Cart(); }
      open.limit = 5;
      /** A fixed cart. @span setup */
      export const fixed = () => Object.freeze({ ${GETTER} size: () => 0 });
      export const main = ({ n }: { n: number }) => n * 2;`,
  });
  const result = await cell(`const shop = use("shop@v1"), cart = await shop.open();
    [cart.add("tea"), cart instanceof shop.Cart, shop.opened, shop.open.limit]`);
  expect(result.value).toEqual([1, true, 1, 5]);
  expect((await runtime.trace(result.runId)).entries.filter(({ type }) => type === "span")).toMatchObject([
    { name: "team:shop@v1.open", kind: "setup" },
    { name: "team:shop@v1.open.add", kind: "mutator" },
  ]);
  expect(await value("[help(cart), help(cart.add), help(shop.Cart), help(shop.fixed().size)]")).toEqual([
    'Open a cart.\nBound by: use("team:shop@v1").open(...)\nadd(item: string) [mutator] — Add.',
    "add(item: string) [mutator]\n\nAdd.",
    expect.stringContaining("new Cart()"),
    "size() [getter]\n\nRead.",
  ]);
  expect(await runtime.run("shop@v1", { n: 21 })).toMatchObject({ status: "ok", value: 42 });
});

test("an error in a folder program names the file and line of its source", async () => {
  const { deploy, cell } = await open();
  await deploy({
    "programs/deep@v1/program.ts": `${answering("fail()")}import { fail } from "./lib/fail.ts";`,
    "programs/deep@v1/lib/fail.ts": 'type A = 1;\n\nexport function fail() {\n  throw new Error("no");\n}',
  });
  expect((await cell('use("deep@v1").answer()')).digest).toMatch(
    /deep@v1\/lib\/fail\.ts:4:[\s\S]*deep@v1:4:/,
  );
});

test("a program keeps the built-ins that a cell hides", async () => {
  const { deploy, value } = await open();
  await deploy({ "programs/host@v1.ts": answering('JSON.stringify(new URL("https://example.com/a").host)') });
  expect(await value('const URL = 1, JSON = 2; use("host@v1").answer()')).toBe('"example.com"');
});
