import { expect, test } from "vitest";
import type { Store, Write } from "../../src/store/store.ts";
import { numbered, sweeping } from "./sweeping.ts";

const turnsOf = (count: number, prefix = "t") =>
  numbered(count).map((text, index) => ({ id: `${prefix}${index}`, speaker: "Ana", text, at: 1e12 + index }));

async function storedIds({ db }: Store) {
  return (await db.selectFrom("turns").select("id").orderBy("number").execute()).map(({ id }) => id);
}

/** Runs `event` once, between an import's first two transactions. */
function afterFirstBatch(store: Store, event: () => Promise<unknown>) {
  const { writeUnflushed } = store;
  const watched: Write = async (change, lanes) => {
    const result = await writeUnflushed(change, lanes);
    if ((await storedIds(store)).length === 0) return result;
    store.writeUnflushed = writeUnflushed;
    await event();
    return result;
  };
  store.writeUnflushed = watched;
}

test("a long import stores nothing if its last turn is wrong or clashes", async () => {
  const { runtime, system } = await sweeping();
  const known = { id: "known", speaker: "Ana", text: "Hi", at: 1e12 };
  await runtime.importChat({ chat: "c", turns: [known] });
  const load = (last: any) => runtime.importChat({ chat: "c", turns: [...turnsOf(500), last] });
  await expect(load({ ...known, text: 7 })).rejects.toThrow(/index 500 is wrong. text/);
  await expect(load({ ...known, text: "Bye" })).rejects.toMatchObject({ code: "conflict" });
  expect(await storedIds(system.store)).toEqual(["known"]);
});

test("an import that is cut short is mended by importing again", async () => {
  const { runtime, system } = await sweeping();
  const turns = turnsOf(500);
  afterFirstBatch(system.store, () => Promise.reject(new Error("Cut short.")));
  await expect(runtime.importChat({ chat: "c", turns })).rejects.toThrow("Cut short.");
  const { length: skipped } = await storedIds(system.store);
  expect(skipped).toBeLessThan(200);
  expect(await runtime.importChat({ chat: "c", turns })).toEqual({ added: 500 - skipped, skipped });
  expect(await storedIds(system.store)).toEqual(turns.map(({ id }) => id));
  expect(await system.store.db.selectFrom("messages").select("seq").execute()).toHaveLength(500);
});

test("a turn that starts in the middle of an import stops it, and gets no imported message", async () => {
  const { runtime, system, script } = await sweeping();
  const turns = turnsOf(300);
  let answer = (_text: string) => {};
  let turn: Promise<unknown> | undefined;
  const startTurn = () =>
    new Promise<void>((asked) => {
      script.chat = () => {
        asked();
        return new Promise((reply) => (answer = reply));
      };
      turn = runtime.ask("Hello?", { chat: "c" });
    });
  afterFirstBatch(system.store, startTurn);
  await expect(runtime.importChat({ chat: "c", turns })).rejects.toMatchObject({
    code: "kernel_busy",
    message: expect.stringContaining("The same import then adds the rest"),
  });
  answer("Hello.");
  await turn;
  await runtime.importChat({ chat: "c", turns });
  expect((await storedIds(system.store)).filter((id) => id.startsWith("t"))).toEqual(
    turns.map(({ id }) => id),
  );
  const messages = await system.store.db.selectFrom("messages").select("run_id").orderBy("seq").execute();
  expect(messages.map(({ run_id }) => run_id[0]).join("")).toMatch(/^i+r{2}i+$/);
});

test("two imports into one chat are not shuffled together", async () => {
  const { runtime, system } = await sweeping();
  const parts = [turnsOf(300, "a"), turnsOf(300, "b")];
  await runtime.importChat({ chat: "c", turns: [] });
  await Promise.all(parts.map((turns) => runtime.importChat({ chat: "c", turns })));
  expect(await storedIds(system.store)).toEqual(parts.flat().map(({ id }) => id));
});
