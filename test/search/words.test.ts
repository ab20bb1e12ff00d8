import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { tempFolder } from "../support/folders.ts";
import { openIndex, workUntil } from "./documents.ts";

test.each([
  ["She was running the meetings", "run meeting"],
  ["Café crème", "CAFE"],
  ["resume", "résumé"],
  ["Cafe\u0301", "caf\u00e9"],
  ["Große Straße", "strasse"],
  ["Łódź", "lodz"],
  ["İstanbul", "istanbul"],
  ["Tiếng Việt", "viet"],
  ["ΟΔΌΣ", "οδος"],
  ["Ёлка", "елка"],
  ["שָׁלוֹם", "שלום"],
  ["हिन्दी भाषा", "भाषा"],
  ["Anna’s ﬁle", "anna"],
  ["ＡＢＣ１２３", "abc123"],
  ["hy\u00adphen", "hyphen"],
  ["parse_config(path)", "config"],
  ["明天在北京开会", "北京"],
  ["我的猫很可爱", "猫"],
  ["新しいiPhoneを買った", "iphone"],
  ["ｺｰﾋｰを飲む", "コーヒー"],
  ["서울에서 만나요", "서울"],
  ["서울에서".normalize("NFD"), "서울"],
  ["ฉันชอบกินข้าว", "ข้าว"],
  ["launch 🚀", "🚀"],
])("%s is found by %s", async (text, query) => {
  const notes = (await openIndex()).collection();
  notes.put("wanted", text);
  notes.put("other", "nothing of note");
  expect(await notes.ids(query)).toEqual(["wanted"]);
});

test("characters in the query's order rank above the same characters apart", async () => {
  const notes = (await openIndex()).collection();
  notes.put("tokyo", "来週は東京に行きます");
  notes.put("apart", "京都の東");
  expect(await notes.ids("東京")).toEqual(["tokyo", "apart"]);
});

test("any text is a query, and any text can be indexed", async () => {
  const notes = (await openIndex()).collection();
  notes.put("plain", "alpha");
  const syntax = fc.constantFrom(
    '"',
    "'",
    "*",
    "(",
    " NOT ",
    " OR ",
    "NEAR(",
    "-",
    "^",
    ":",
    "\0",
    "\ud800",
    "%",
  );
  const text = fc.string({
    unit: fc.oneof(syntax, fc.string({ unit: "binary" }), fc.string({ unit: "grapheme" })),
  });
  await fc.assert(
    fc.asyncProperty(text, async (noise) => {
      notes.put("noisy", `${noise} beta`, { title: noise });
      expect((await notes.ids(`${noise} alpha ${noise} beta`)).sort()).toEqual(["noisy", "plain"]);
    }),
    { seed: 1, numRuns: 150 },
  );
  for (const query of ["", "  ", "?!", "z".repeat(1_000_000)]) expect(await notes.ids(query)).toEqual([]);
});

test("a word of several million letters does not stop the index", async () => {
  const notes = (await openIndex()).collection();
  notes.put("blob", `${"Q".repeat(3_000_000)} tail`);
  expect(await notes.ids("tail")).toEqual(["blob"]);
});

test("a title counts for more than the text", async () => {
  const notes = (await openIndex()).collection();
  notes.put("titled", "numbers for the next year", { title: "Budget" });
  notes.put("mentioned", "the budget", { title: "Lunch" });
  expect(await notes.ids("budget")).toEqual(["titled", "mentioned"]);
});

test("a long document is one hit, shown where it matches", async () => {
  const notes = (await openIndex()).collection();
  const filler = Array.from({ length: 2000 }, (_, line) => `Line ${line} of the manual.`);
  notes.put("manual", filler.with(1234, "Bleed the\r\nradiators in autumn.").join("\n"));
  const hits = await notes.search("manual radiator");
  expect(hits).toHaveLength(1);
  expect(hits[0]?.snippet).toMatch(/^….*Bleed the radiators in autumn\./);
  expect(hits[0]?.snippet.length).toBeLessThan(290);
});

const word = fc.constantFrom("red", "green", "blue", "cat", "dog", "owl", "sun", "moon");
const words = fc.array(word, { minLength: 1, maxLength: 30, size: "max" });

test("after any edits, the scores are those of BM25 over what is left", async () => {
  const { collection } = await openIndex();
  const step = fc.record({ id: fc.nat(20).map(String), text: fc.option(words), isSearched: fc.boolean() });
  let run = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 60, size: "max" }), words, async (steps, query) => {
      const notes = collection(`run ${run++}`);
      const left = new Map<string, string[]>();
      for (const { id, text, isSearched } of steps) {
        if (text) notes.put(id, text.join(" "));
        else notes.remove(id);
        if (text) left.set(id, text);
        else left.delete(id);
        if (isSearched) await notes.search("red");
      }
      const texts = [...left.values()];
      const scoreOf = (text: string[]) =>
        [...new Set(query)].reduce((sum, term) => {
          const having = texts.filter((each) => each.includes(term)).length;
          const weight = Math.log(1 + (texts.length - having + 0.5) / (having + 0.5));
          const count = text.filter((each) => each === term).length;
          const length = text.length / (texts.flat().length / texts.length);
          return sum + (weight * count * 2.2) / (count + 1.2 * (0.25 + 0.75 * length));
        }, 0);
      const best = texts
        .map(scoreOf)
        .filter(Boolean)
        .sort((a, b) => b - a);
      const hits = await notes.search(query.join(" "), { limit: 5 });
      expect(hits.map(({ bm25 }) => bm25)).toEqual(best.slice(0, 5).map((score) => expect.closeTo(score, 9)));
      for (const { id, bm25 } of hits) expect(bm25).toBeCloseTo(scoreOf(left.get(id) ?? []), 9);
    }),
    { seed: 2, numRuns: 40 },
  );
});

test("words that are in thousands of documents still find where they meet, repeat, or have a kind", async () => {
  const notes = (await openIndex()).collection();
  notes.put("both", "north south and then some");
  notes.put("repeated", "north north north north");
  notes.put("task", "north is one of a great many words in this", { kind: "task" });
  for (let i = 0; i < 6000; i++) notes.put(`n${i}`, `${["north", "south", "east", "west"][i % 4]} w${i} x`);
  expect(await notes.ids("north south", { limit: 2 })).toContain("both");
  expect(await notes.ids("north", { limit: 1 })).toEqual(["repeated"]);
  expect(await notes.ids("north", { kinds: ["task"] })).toEqual(["task"]);
  expect(await notes.ids("north", { limit: 1000 })).toHaveLength(1000);
});

test("one collection changes neither the hits nor the scores of another", async () => {
  const { collection } = await openIndex();
  const [ours, theirs] = [collection("ours"), collection("theirs")];
  ours.put("1", "merger plans");
  ours.put("2", "lunch plans");
  const before = await ours.search("merger plans secret");
  for (const id of ["1", "2", "3"]) theirs.put(id, "secret merger");
  expect(await theirs.ids("secret")).toHaveLength(3);
  expect(await ours.search("merger plans secret")).toEqual(before);
  expect(before).toHaveLength(2);
});

test("two connections that index one feed at once count each document once", async () => {
  const file = join(tempFolder(), "anyrt.db");
  const first = (await openIndex(undefined, file)).collection();
  const second = (await openIndex(undefined, file)).collection("notes", first.feed);
  const alone = (await openIndex()).collection("notes", first.feed);
  for (let i = 0; i < 3000; i++) first.put(`n${i}`, `common w${i % 500}`);
  const [a, b, expected] = await Promise.all([first, second, alone].map((notes) => notes.search("w7")));
  expect(expected).toHaveLength(6);
  expect([a, b]).toEqual([expected, expected]);
});

test("indexing that is stopped goes on from where it was", async () => {
  const { index, collection } = await openIndex();
  const notes = collection();
  for (let i = 0; i < 2000; i++) notes.put(`n${i}`, `w${i}`);
  const controller = new AbortController();
  const asked: number[] = [];
  const { changesAfter } = notes.source;
  notes.source.changesAfter = (db, seq, work) => {
    asked.push(seq);
    controller.abort();
    return changesAfter(db, seq, work);
  };
  await expect(index.update(notes.source, workUntil(controller.signal))).rejects.toThrow(/abort/);
  expect(await notes.ids("w1999")).toEqual(["n1999"]);
  expect(asked).toEqual([0, 0, 700, 1400, 2000]);
});

test("a new version builds the index again", async () => {
  const notes = (await openIndex()).collection();
  notes.put("old", "apple");
  expect(await notes.ids("apple")).toEqual(["old"]);
  notes.feed.length = 0;
  notes.put("new", "apple");
  notes.source.version = "2";
  expect(await notes.ids("apple")).toEqual(["new"]);
});
