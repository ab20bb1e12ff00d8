import { ok } from "node:assert";
import { pino } from "pino";
import { chromium, type Page } from "playwright-core";
import { appendMessages } from "../src/agents/chats.ts";
import { runtimeOf } from "../src/api/runtime.ts";
import { openSystem, type System } from "../src/runtime.ts";
import { consoleLink } from "../src/server/console.ts";
import { startServer } from "../src/server/server.ts";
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
  const columns: Section["columns"] = ["2,000 messages, 10,000 effects", "60 messages, 100 effects"];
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
    return { title: "The console", columns, ratios };
  } finally {
    await browser.close();
    await server.close();
  }
}
