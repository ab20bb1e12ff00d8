import { expect, test } from "vitest";
import { okValue } from "../support/open.ts";
import { sweeping } from "./sweeping.ts";

const WEST = "America/Los_Angeles";
/** On 1 June in UTC. */
const EVENING = { id: "late", speaker: "Ana", text: "I sold the kayak.", at: "2026-05-31T20:00-07:00" };

test("a period is in the run's zone", async () => {
  const { runtime, cell } = await sweeping();
  await runtime.importChat({ chat: "c", turns: [EVENING] });
  const on = async (timezone: string) =>
    okValue(await cell('(await recall.by_period(space, "2026-05-31")).length', { timezone }));
  expect([await on(WEST), await on("UTC")]).toEqual([1, 0]);
});

test("a day that a search names is the local day", async () => {
  const { runtime, value } = await sweeping({}, { config: { timezone: WEST } });
  const nextDay = { ...EVENING, id: "next", text: "I sold the kayak today.", at: "2026-06-01T20:00" };
  await runtime.importChat({ chat: "a", turns: [EVENING] });
  await runtime.importChat({ chat: "b", turns: [nextDay] });
  const hits = await value('await recall.search(space, "kayak 2026-06-01")');
  expect(hits.map(({ id }: any) => id)).toEqual(["next", "late"]);
  expect(hits[1].score).toBeLessThan(0.7);
});

test("models are told the local day of what was said", async () => {
  const { runtime, sweep, model, value } = await sweeping({}, { config: { timezone: WEST } });
  const turns = Array.from({ length: 10 }, (_, id) => ({
    ...EVENING,
    id,
    text: id ? "Fine." : EVENING.text,
  }));
  await runtime.importChat({ chat: "c", turns });
  const lastRequest = () => JSON.stringify(model.requests.at(-1)?.messages);
  for (const name of ["extraction", "rollup"]) {
    await sweep(name);
    expect(lastRequest()).toMatch(/2026-05-31T20:00(:00)?-07:00/);
  }
  expect(await value('await history._outline(space, "c", 10, 1000)')).toEqual([
    expect.stringContaining("(2026-05-31)"),
  ]);
  await runtime.ask("Who sold the kayak?", { chat: "other" });
  expect(lastRequest().match(/, of \d{4}-\d\d-\d\d/g)).toEqual([", of 2026-05-31", ", of 2026-05-31"]);
  await runtime.ask("Go on.", { chat: "c" });
  expect(lastRequest()).toContain("2026-05-31T20:00:00-07:00]");
});

test("extraction reads a turn on the clock of its chat", async () => {
  const { runtime, sweep, model } = await sweeping();
  await runtime.ask("I moved yesterday.", { timezone: "Asia/Tokyo" });
  await sweep("extraction");
  expect(JSON.stringify(model.requests.at(-1)?.messages)).toContain("+09:00");
});
