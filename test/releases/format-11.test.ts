import { join } from "node:path";
import { create } from "tar";
import { expect, test } from "vitest";
import type { Runtime } from "../../src/index.ts";
import { Connection } from "../../src/store/sqlite/connection.ts";
import { notingTools } from "../runs/tools.ts";
import { spawnedCli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { storedByFormat11 } from "./released.ts";

async function opened(config = {}, home = storedByFormat11().home) {
  const { calls, tools } = notingTools();
  const { runtime, system } = await open({ home, tools, config });
  const cell = async (kernel: string, code: string) => (await runtime.kernel(kernel)).runCell(code);
  const value = async (kernel: string, code: string) => okValue(await cell(kernel, code));
  const approve = async (to: string) => {
    const { id } = (await runtime.interrupts()).find(({ input }: any) => input.to === to)!;
    return runtime.resolve(id, { approved: true });
  };
  return { runtime, system, calls, cell, value, approve };
}

async function expectAllToReplay(runtime: Runtime, count: number) {
  const runs = await runtime.runs({ limit: 100 });
  expect(runs).toHaveLength(count);
  for (const { runId, title, fuel } of runs)
    expect(await runtime.replay(runId), title).toMatchObject({ same: true, fuel });
}

test("every run replays with the same result and fuel", async () => {
  await expectAllToReplay((await opened()).runtime, 7);
});

test("the exported run replays in a new home, in UTC", async () => {
  const { runtime } = await open({ config: { timezone: "Asia/Tokyo" } });
  expect(await runtime.replay({ exported: storedByFormat11().exported })).toMatchObject({
    same: true,
    value: ["2027-01-01T00:00:00.000Z", 4, "6/5/2026, 4:10:00 AM", "6/5/2026"],
  });
});

test("named kernels go on, also the one whose traces are gone", async () => {
  const { runtime, value } = await opened();
  expect(await value("plain", "Math.hypot(...rows)")).toBe(5);
  expect(await value("collected", "sum")).toBe(499_999_500_000);
  expect(await value("loaded", "[await rate.now(), await kept.text()]")).toEqual([111, "kept"]);
  await expectAllToReplay(runtime, 10);
});

test("a waiting cell goes on, in UTC as it began", async () => {
  const { runtime, calls, approve } = await opened();
  const result = await approve("rent");
  expect(okValue(result)).toEqual([0, "paid rent", 0]);
  expect(calls).toEqual(["pay rent"]);
  expect(await runtime.replay(result.runId)).toMatchObject({ same: true });
});

test("a waiting turn and a chat go on", async () => {
  const model = await scriptedModel(["Paid.", runCell("answer + 1"), "43."]);
  const { runtime, calls, approve } = await opened(model.config);
  expect(okValue(await approve("plumber")).text).toBe("Paid.");
  expect(calls).toEqual(["pay plumber"]);
  expect(okValue(await runtime.ask("And one more?", { chat: "sums" })).text).toBe("43.");
  expect(JSON.stringify(model.requests.at(-1)?.messages)).toContain("const answer = 6 * 7");
  expect(model.toolResults().at(-1)).toContain("Value:\n43");
});

test("objects, their files, a trigger and a secret are there", async () => {
  const { system, value } = await opened();
  const code = `const any = use("any@v1"), [{ id }] = await any.search(space, "KX417");
    [await any.get_markdown(space, id), await (await any.file_content(space, id)).text(),
      (await any.query_objects(space, { type: "sale" })).objects.map((sale) => sale.name).sort(),
      (await any.list_triggers(space)).find(({ name }) => name === "later").at]`;
  expect(await value("new", code)).toEqual([
    "Invoice KX417 is due.",
    "scan",
    ["day", "late"],
    "2200-01-01T17:00:00.000Z",
  ]);
  expect(await system.secrets.list()).toMatchObject([{ name: "shop_key", hosts: ["shop.example.com"] }]);
  expect((await system.secrets.scrubber()).text("sk-of-a-release")).toBe("[secret:shop_key]");
});

test("a notification that it had not sent is erased with its space", async () => {
  const { home } = storedByFormat11();
  const old = new Connection(join(home, "anyrt.db"));
  const insert = old.prepare("insert into notifications (id, body, attempts, next_at) values (?, ?, 0, 0)");
  for (const space of ["acme", "home"])
    insert.run([space, JSON.stringify({ space, chat: "c", text: "Tea" })]);
  old.close();
  const { runtime, system } = await opened({}, home);
  await (await runtime.workspace("acme").kernel()).runCell("1");
  await runtime.removeSpace("acme");
  expect(await system.store.db.selectFrom("notifications").selectAll().execute()).toMatchObject([
    { section: "triggers", space: "home", chat: "c" },
  ]);
});

test("a backup of it is restored", async () => {
  const [file, home] = [join(tempFolder(), "backup.tar.gz"), join(tempFolder(), "home")];
  await create({ cwd: storedByFormat11().home, file, gzip: true }, ["anyrt.db", "anyrt.yaml", "secret.key"]);
  expect(await spawnedCli(["restore", file], { home })).toMatchObject({ status: 0 });
  const { value, system } = await opened({}, home);
  expect(await value("collected", "sum")).toBe(499_999_500_000);
  expect(await system.secrets.reveal("shop_key", new URL("https://shop.example.com"))).toBe(
    "sk-of-a-release",
  );
});

test.each(["plain", "collected", "loaded"])("the kernel %s gains the zone and the clock", async (kernel) => {
  const { runtime, cell } = await opened();
  const code = `const late = new Date("2026-06-05T04:10:00Z"), start = performance.now();
    for (let i = 0; i < 2e6; i++);
    [late.getHours(), late.toLocaleDateString(), Intl.DateTimeFormat().format(late), new Date(2026, 2, 8, 5),
      new Date(1880, 0), await use("rate@v1").newYear(1880), performance.now() > start,
      await new Response("[725653563933458432]").json()]`;
  const result = await cell(kernel, code);
  expect(okValue(result)).toEqual([
    21,
    "6/4/2026",
    "6/4/2026",
    "2026-03-08T12:00:00.000Z",
    "1880-01-01T07:52:58.000Z",
    "1880-01-01T07:52:58.000Z",
    true,
    ["725653563933458432"],
  ]);
  const exported = await runtime.exportRun(result.runId);
  expect(await (await open()).runtime.replay({ exported })).toMatchObject({ same: true, fuel: result.fuel });
});

test.each(["plain", "loaded"])("the kernel %s gains the newer globals", async (kernel) => {
  const { runtime, cell } = await opened();
  const code = `const doc = new DOMParser().parseFromString("<p>a: !!binary w6k=", "text/html");
    let name; try { doc.querySelector("[") } catch (error) { name = error.name }
    [Buffer.from(yaml.parse(doc.body.innerText).a).toString(), name, doc instanceof Node, Temporal.Now.timeZoneId(),
      evening.toTemporalInstant().toZonedDateTimeISO("Asia/Tokyo"), help("yaml").includes("parseAll")]`;
  const result = await cell(kernel, code);
  expect(okValue(result)).toEqual([
    "é",
    "SyntaxError",
    true,
    "America/Los_Angeles",
    "2026-06-05T13:10:00+09:00[Asia/Tokyo]",
    true,
  ]);
  expect(await runtime.replay(result.runId)).toMatchObject({ same: true, fuel: result.fuel });
});

test("what a kernel already held is in the zone too, also after a rollback and a restart", async () => {
  const { home } = storedByFormat11();
  const first = await opened({}, home);
  const kernel = await first.runtime.kernel("loaded");
  expect(await kernel.runCell("for (;;);", { fuel: 1e5 })).toMatchObject({ rolledBack: true });
  expect(okValue(await kernel.runCell("evening.getHours()", { fuel: 1e6 }))).toBe(21);
  await first.runtime.close();
  const { value } = await opened({}, home);
  expect(
    await value("loaded", "[await rate.newYear(2027), evening.toLocaleString(), await unread.json()]"),
  ).toEqual(["2027-01-01T08:00:00.000Z", "6/4/2026, 9:10:00 PM", { id: "725653563933458432" }]);
});

test("a timer that is slower than its interval does not keep an effect from settling", async () => {
  const { runtime } = await opened();
  const code = `const timer = setInterval(() => { for (let i = 0; i < 3e5; i++); }, 1);
    await sleep(2); await use("any@v1").query_objects(space, {}); clearInterval(timer); "settled"`;
  const result = await (await runtime.kernel("plain")).runCell(code);
  expect(okValue(result)).toBe("settled");
  expect(await runtime.replay(result.runId)).toMatchObject({ same: true, fuel: result.fuel });
});

test("a cell of such a kernel replays in its zone against edited programs too", async () => {
  const { runtime, cell } = await opened();
  const { runId } = await cell("loaded", "[evening.toLocaleString(), await unread.json()]");
  const edited = tempFolder({ "programs/other@v1.ts": "/** Other. */\nexport const N = 1;" });
  expect(await runtime.replay(runId, { with: edited })).toMatchObject({
    same: true,
    value: ["6/4/2026, 9:10:00 PM", { id: "725653563933458432" }],
  });
});

test("a kernel says that its held programs stay as they are, whenever programs have changed", async () => {
  const { runtime, cell } = await opened();
  const digest = async () => (await cell("loaded", "await rate.now()")).digest;
  expect(await digest()).toMatch(
    /keeps its old code.*passes NaN.*DateTimeFormat that it holds stays in UTC/s,
  );
  expect(await digest()).toBe("Value:\n111");
  const source = tempFolder({ "programs/rate@v1.ts": "/** Rate. */\nexport const now = (): number => 90;" });
  await runtime.deploy({ source, target: "team" });
  expect(await digest()).toContain("keeps its old code");
  expect(okValue(await cell("loaded", 'use("rate@v1").now()'))).toBe(90);
});
