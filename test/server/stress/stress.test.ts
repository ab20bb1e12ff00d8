import { expect, test } from "vitest";
import { obedient } from "../../agents/agent.ts";
import { okValue } from "../../support/open.ts";
import { scriptedModel } from "../../support/scripted-model.ts";
import { IS_FULL, keepAsking, options, serverWith } from "./load.ts";

const CHATS = IS_FULL ? 200 : 10;
/** A tenth of the default at full size: a runaway still holds its thread for seconds. */
const FUEL = IS_FULL ? 2e8 : 5e7;
const CELLS = 10_000;
const KERNELS = 10;
const MiB = 2 ** 20;

const RUNAWAYS = [
  "while (true) {}",
  "const all = []; while (true) all.push(new Array(1e5).fill(all.length))",
  '/(a+)+b/.test("a".repeat(60))',
  "const again = () => Promise.resolve().then(again); again(); await new Promise(() => {})",
];

test(`${CHATS} chats at once, one in ten running away, are neither lost nor mixed up`, options, async () => {
  const model = await scriptedModel(obedient);
  const { client, url, stop } = await serverWith({
    ...model.config,
    limits: { fuel: FUEL },
  });
  // The first turn of a process loads the provider's package.
  okValue(await client.ask("run 1"));
  const health = keepAsking({ url: `${url}/health`, intervalMs: 20 });
  const start = performance.now();

  async function converse(_: unknown, number: number) {
    const chat = `chat-${number}`;
    async function answerTo(code: string) {
      let streamed = "";
      const onEvent = (event: any) => (streamed += event.type === "text" ? event.delta : "");
      const { text } = okValue(await client.ask(`run ${code}`, { chat, onEvent }));
      expect(streamed).toBe(text);
      return text;
    }
    const runaway = number % 10 === 0 && RUNAWAYS[(number / 10) % RUNAWAYS.length];
    expect(await answerTo(`let mine = "<${number}>"; mine`)).toContain(`<${number}>`);
    if (runaway) expect(await answerTo(`mine = "lost"; ${runaway}`)).toMatch(/fuel|memory/i);
    expect((await answerTo("mine + mine")).match(/<\d+>|lost/g)).toEqual([`<${number}>`, `<${number}>`]);
    const { messages } = await client.chats.get(chat);
    expect(messages).toHaveLength(runaway ? 12 : 8);
    // The chats share a working space, so the loop's notes may recall another's turns.
    const said = messages.flatMap(({ parts }) => parts).filter((part) => !("note" in part && part.note));
    expect(new Set(JSON.stringify(said).match(/<\d+>/g))).toEqual(new Set([`<${number}>`]));
  }
  await Promise.all(Array.from({ length: CHATS }, converse));

  const seconds = (performance.now() - start) / 1000;
  const { count, p50, p99, most } = await health();
  const { logs } = await stop();
  expect(logs.filter(({ level }) => level >= 40)).toEqual([]);
  if (!IS_FULL) return;
  console.log(
    `${CHATS} chats in ${seconds.toFixed(1)} s. /health, ${count} times: p50 ${p50} ms, p99 ${p99} ms, most ${most} ms`,
  );
  expect(p99).toBeLessThan(100);
});

test.runIf(IS_FULL)("memory is flat over 10,000 cells", options, async () => {
  const { client, memory } = await serverWith({});
  const kernels = await Promise.all(
    Array.from({ length: KERNELS }, (_, number) => client.kernel(`k${number}`)),
  );
  const samples: { heapUsed: number; rss: number }[] = [];
  for (let done = 0; done < CELLS; done += CELLS / 10) {
    await Promise.all(
      kernels.map(async (kernel) => {
        for (let cell = 0; cell < CELLS / 10 / KERNELS; cell++) {
          const code = `const rows = Array.from({ length: 100 }, (_, n) => ({ n })); console.log(${done + cell}); rows.length`;
          expect(okValue(await kernel.runCell(code))).toBe(100);
        }
      }),
    );
    samples.push(await memory());
  }
  const inMiB = (key: "heapUsed" | "rss") => samples.map((sample) => Math.round(sample[key] / MiB));
  console.log(
    `MiB after each 1,000 cells. Heap: ${inMiB("heapUsed").join(" ")}. Resident: ${inMiB("rss").join(" ")}`,
  );
  // The first 3,000 fill the caches and start the workers.
  const [warm, last] = [samples[2]!, samples.at(-1)!];
  expect(last.heapUsed - warm.heapUsed).toBeLessThan(3 * MiB);
  expect(last.rss).toBeLessThan(1.15 * warm.rss);
});
