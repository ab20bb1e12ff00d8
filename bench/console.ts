import { ok } from "node:assert";
import { sql } from "kysely";
import { pino } from "pino";
import { chromium, type Page } from "playwright-core";
import { appendMessages } from "../src/agents/chats.ts";
import { runtimeOf } from "../src/api/runtime.ts";
import { openSystem, type System } from "../src/runtime.ts";
import { consoleLink } from "../src/server/console.ts";
import { startServer } from "../src/server/server.ts";
import { ensureWorkingSpace } from "../src/spaces/working.ts";
import { findChromium } from "../test/support/chromium.ts";
import { compare, type Ratio, type Section, timeMs } from "./measure.ts";

const ROUNDS = 5;
const TOKEN = "the-token-of-the-benchmark";
const DRAWN = "new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))";

async function chatOf(system: System, messages: number): Promise<string> {
  const name = `chat${messages}`;
  await system.store.write(async (tx) => {
    for (let turn = 0; turn < messages / 2; turn++) {
      await appendMessages(tx, { space: "home", name }, `run_${turn}`, [
        { role: "user", parts: [{ type: "text", text: `Question ${turn}` }] },
        { role: "assistant", parts: [{ type: "text", text: `An **answer**:\n\n- one\n- \`${turn}\`` }] },
      ]);
    }
  });
  return `chats/open/${name}`;
}

async function traceOf(system: System, effects: number): Promise<string> {
  const result = await (await runtimeOf(system).kernel()).runCell(`const { echo } = use("tools@v1");
    for (let n = 0; n < ${effects}; n += 50) await Promise.all(Array.from({ length: 50 }, () => echo({ n })));`);
  ok(result.status === "ok", result.digest);
  return `runs/${result.runId}`;
}

/** A tenth as many chats as runs, in a working space of their own. The oldest run alone failed, and has "needle". */
async function crowd(system: System, space: string, runs: number): Promise<void> {
  await ensureWorkingSpace(system.store, space);
  const { runId } = await (await runtimeOf(system).kernel()).runCell("1");
  const numbers = sql`with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < ${runs})`;
  const id = sql`${`run_${space}_`} || n`;
  await system.store.write(async (tx) => {
    await sql`${numbers} insert into runs (id, root_id, kernel_id, space, title, status, mishap, started_at, ended_at,
        kind, ordinal, engine, rolled_back, cancel_requested, fuel, plan, result)
      select ${id}, ${id}, ${id}, ${space}, iif(n = 1, 'A needle', 'Question ' || n), iif(n = 1, 'error', 'ok'),
        iif(n = 1, 'failed', null), n, n, kind, ordinal, engine, 0, 0, fuel, plan, result
      from numbers, runs where runs.id = ${runId}`.execute(tx);
    await sql`${numbers} insert into chats (id, space, name, created_at, updated_at)
      select ${space} || n, ${space}, 'Chat ' || n, n, n from numbers where n <= ${runs / 10}`.execute(tx);
  });
}

async function lists(system: System, [large, small]: [Page, Page]): Promise<Ratio[]> {
  for (const [page, space, runs] of [
    [large, "large", 100_000],
    [small, "small", 1000],
  ] as const) {
    await crowd(system, space, runs);
    await page.evaluate(`location.hash = "#/secrets?workspace=${space}"`);
    await page.getByText("No secrets yet").waitFor();
    await page.waitForURL(/#\/secrets$/);
  }
  const places = [
    ["list the chats", "chats", "chats", ".chat-item"],
    ["list the last page of chats", "chats?page=9950", "chats?page=50", ".chat-item"],
    ["search the chats, for nothing", "chats?q=needle", "chats?q=needle", ".split-list > p.muted"],
    ["list the runs", "runs", "runs", "tbody .badge"],
    ["list the failures", "runs?status=failed", "runs?status=failed", "tbody .badge"],
    ["list the runs that wait", "runs?status=suspended", "runs?status=suspended", ".lucide-search"],
    ["search the runs, for the oldest", "runs?q=needle", "runs?q=needle", "tbody .badge"],
  ] as const;
  const ratios: Ratio[] = [];
  for (const [name, ours, other, selector] of places)
    ratios.push(
      await compare(
        name,
        ROUNDS,
        () => opening(large, ours, selector),
        () => opening(small, other, selector),
      ),
    );
  return ratios;
}

function until(page: Page, condition: string): Promise<unknown> {
  return page.evaluate(`(async () => { do await ${DRAWN}; while (!(${condition})); })()`);
}

async function opening(page: Page, place: string, selector: string): Promise<number> {
  await page.evaluate('location.hash = "#/secrets"');
  await page.getByText("No secrets yet").waitFor();
  return timeMs(async () => {
    await page.evaluate(`location.hash = "#/${place}"`);
    await until(page, `document.querySelector("${selector}")`);
    await page.evaluate(DRAWN);
  });
}

function pressing(page: Page, key: string): Promise<number> {
  return timeMs(() => page.keyboard.press(key).then(() => page.evaluate(DRAWN)));
}

async function drawAllMessages(page: Page): Promise<void> {
  await until(
    page,
    `document.querySelector(".scroller").scrollTo(0, -1e7), !document.querySelector(".earlier")`,
  );
  await page.getByLabel("Message", { exact: true }).focus();
}

export async function webConsole(): Promise<Section> {
  const columns: Section["columns"] = [
    "2,000 messages, 10,000 effects, 10,000 chats, 100,000 runs",
    "60, 100, 100, 1,000",
  ];
  const executablePath = findChromium();
  if (!executablePath) return { title: "The console: skipped, with no Chromium", columns, ratios: [] };

  const tools = { echo: { readOnly: true, execute: (input: unknown): unknown => input } };
  const system = await openSystem({ home: ":memory:", tools, config: { limits: { effects: 10_010 } } });
  const server = await startServer(system, { ownerToken: TOKEN, log: pino({ level: "silent" }), port: 0 });
  const browser = await chromium.launch({ executablePath });
  try {
    const [long, short] = [await browser.newPage(), await browser.newPage()];
    for (const page of [long, short]) {
      await page.goto(consoleLink(server.url, TOKEN));
      await page.getByRole("main").waitFor();
    }
    const opens = (name: string, ours: string, other: string, selector: string): Promise<Ratio> =>
      compare(
        name,
        ROUNDS,
        () => opening(long, ours, selector),
        () => opening(short, other, selector),
      );
    const presses = (name: string, key: string): Promise<Ratio> =>
      compare(
        name,
        4 * ROUNDS,
        () => pressing(long, key),
        () => pressing(short, key),
      );

    const ratios = [
      await opens("open a chat", await chatOf(system, 2000), await chatOf(system, 60), ".said"),
    ];
    for (const page of [long, short]) await drawAllMessages(page);
    ratios.push(await presses("type a letter, with every message drawn", "a"));
    ratios.push(
      await opens("open a trace", await traceOf(system, 10_000), await traceOf(system, 100), ".entry"),
    );
    for (const page of [long, short]) await page.getByRole("listbox").focus();
    ratios.push(await presses("go down the timeline", "ArrowDown"));
    return { title: "The console", columns, ratios: [...ratios, ...(await lists(system, [long, short]))] };
  } finally {
    await browser.close();
    await server.close();
  }
}
