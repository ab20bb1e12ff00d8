import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { MiB } from "../../../src/base/limits.ts";
import { defaultMemoryBudgetMiB } from "../../../src/base/machine-memory.ts";
import { connect } from "../../../src/client/index.ts";
import { okValue } from "../../support/open.ts";
import { IS_FULL, keepAsking, options, serverWith } from "./load.ts";

/** Of the data. */
const SCALES = IS_FULL ? [1, 10] : [0.1];
const LOOP_MS = IS_FULL ? Number(process.env.ANYRT_NOISE_MS ?? 20_000) : 0;
const ANY = 'const c = use("any@v1");';

const query = (filter: string) =>
  `${ANY} (await c.query_objects(space, { type: "mail", filter: ${filter} })).objects.length`;
const mails = (count: number) => `${ANY}
  const words = Array.from({ length: 400 }, (_, n) => "w" + ((n * 7919) % 50000).toString(36)).join(" ");
  const mail = (_, n) => ({ op: "create", type: "mail", name: "m" + n, properties: { text: words + n } });
  (await c.batch(space, Array.from({ length: ${count} }, mail))).length`;
const manual = (lines: number) => `${ANY}
  const line = (_, n) => "Some w" + Math.floor(Math.random() * 50000).toString(36) + " here.\\n";
  (await c.create_object(space, { name: "Manual", markdown: Array.from({ length: ${lines} }, line).join("") })).id`;

test.each(SCALES)("a noisy space with %s times the data leaves another quick", options, async (scale) => {
  const { client, url, memory, stop } = await serverWith({ quotas: { spaces: { noisy: {} } } });
  const tokenFor = async (name: string) =>
    (await client.tokens.create({ name, scope: "run", workspace: name })).token;
  const [quiet, noisy] = [await tokenFor("quiet"), connect({ url, token: await tokenFor("noisy") })];
  const cell = async (code: string, limits = {}): Promise<any> => {
    const kernel = await noisy.kernel();
    return kernel.runCell(code, limits).finally(() => kernel.close());
  };
  const value = async (code: string) => okValue(await cell(code));
  const part = Math.min(scale, 1);
  const times = async (work: () => Promise<unknown>) => {
    for (let done = 0; done < scale; done++) await work();
  };

  await value(
    `${ANY} await c.create_type(space, { xKey: "mail", properties: [{ xKey: "text", kind: "text" }] })`,
  );
  await times(() => value(mails(1000 * part)));
  const note = await value(manual(180_000 * part));
  let chats = 0;
  const noises: Record<string, () => Promise<unknown>> = {
    "a pattern": async () => expect(await value(query("{ text: /.{0,80}invoice.{0,80}/i }"))).toBe(0),
    "50 $contains": async () => {
      const filter = '{ $or: Array.from({ length: 50 }, (_, n) => ({ text: { $contains: "term " + n } })) }';
      expect(await value(query(filter))).toBe(0);
    },
    "a wide pattern, for 500 ms": async () => {
      const result = await cell(query("{ text: /[a-m].{0,900}[n-z].{0,90}[#%]/i }"), { timeoutMs: 500 });
      expect(result.error?.code ?? result.value).toBeOneOf(["timeout", "out_of_fuel", 0]);
    },
    "1,000 reads of a large note": async () => {
      const read = `async () => (await c.get_markdown(space, "${note}")).length`;
      const result = await cell(
        `${ANY} (await Promise.all(Array.from({ length: ${1000 * part} }, ${read}))).length`,
      );
      expect(result.error?.code ?? result.value).toBeOneOf(["too_large", "out_of_fuel", 1000 * part]);
    },
    "sleeping cells of 150 MB": () => {
      const hold = async (_: unknown, n: number) => {
        const code = `const held = new Uint8Array(${150e6 * part}).fill(${n}); await sleep(${3000 * part}); held.at(-1)`;
        expect(await value(code)).toBe(n);
      };
      return Promise.all(Array.from({ length: Math.ceil(8 * scale) }, hold));
    },
    "a batch": async () => expect(await value(mails(1000 * part))).toBe(1000 * part),
    "a search after a large note": async () => {
      await times(() => value(manual(180_000 * part)));
      expect(await value(`${ANY} (await c.search(space, "manual")).length`)).toBeGreaterThan(0);
    },
    "importing a long chat": async () => {
      const chat = `long-${++chats}`;
      let first = 0;
      await times(async () => {
        const turns = Array.from({ length: 10_000 * part }, (_, n) => ({
          id: `${first + n}`,
          speaker: n % 2 ? "assistant" : "Ana",
          text: `Turn ${first + n} is about w${((n * 7919) % 50_000).toString(36)}. `.repeat(10),
          at: 1e12 + first + n,
        }));
        first += turns.length;
        expect(await noisy.importChat({ chat, turns })).toEqual({ added: turns.length, skipped: 0 });
      });
    },
  };

  const small = [
    { code: "[1, 2, 3].map((n) => n * 2)" },
    { code: `${ANY} (await c.query_objects(space, {})).objects` },
  ];
  async function beside(noise: () => Promise<unknown>) {
    const health = keepAsking({ url: `${url}/health`, intervalMs: 20 });
    const cells = keepAsking({ url: `${url}/cells`, intervalMs: 50, token: quiet, bodies: small });
    const until = performance.now() + LOOP_MS;
    let rounds = 0;
    do {
      await noise();
      rounds += 1;
    } while (performance.now() < until);
    const [ofCells, ofHealth] = await Promise.all([cells(), health()]);
    const peakMiB = Math.round((await memory()).peakRss / MiB);
    return { rounds, ...ofCells, health: ofHealth.most, peakMiB };
  }

  // The first cells load code and warm it.
  await beside(() => sleep(500));
  const idle = await beside(() => sleep(500));
  const rows = { idle } as Record<string, typeof idle>;
  for (const [name, noise] of Object.entries(noises))
    if (name.includes(process.env.ANYRT_NOISE ?? "")) rows[name] = await beside(noise);
  if (IS_FULL) console.table(rows);
  expect((await stop()).logs.filter(({ level }) => level >= 40)).toEqual([]);
  for (const [name, { most }] of Object.entries(rows)) expect(most, name).toBeLessThan(Infinity);
  if (!IS_FULL) return;

  for (const [name, { p99, health, peakMiB }] of Object.entries(rows)) {
    expect.soft(p99, `small cells beside ${name}`).toBeLessThan(10 * idle.p99);
    expect.soft(health, `/health beside ${name}`).toBeLessThan(250);
    expect.soft(peakMiB, `memory with ${name}`).toBeLessThan(defaultMemoryBudgetMiB());
  }
});
