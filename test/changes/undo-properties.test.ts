import fc from "fast-check";
import { expect, test } from "vitest";
import { spaceId } from "../../src/spaces/spaces.ts";
import { passagesBetween, reverseTask } from "../../src/spaces/text-reversal.ts";
import { UNMETERED } from "../../src/work/task.ts";
import { okValue } from "../support/open.ts";
import { type Home, home, join, program } from "../sync/homes.ts";

const reversed = async (old: string, edited: string, now: string) =>
  reverseTask.run({ text: now, edits: [passagesBetween(old, edited)] }, UNMETERED);

const text = fc
  .array(fc.constantFrom("a", "b", "c d", " ", "\n", "\n", "\r\n", "é😀"), { maxLength: 14 })
  .map((all) => all.join(""));

test("any edit of a text is taken back exactly", async () => {
  await fc.assert(
    fc.asyncProperty(text, text, async (old, edited) => {
      expect(await reversed(old, edited, edited)).toEqual({ text: old, conflicts: 0 });
    }),
    { seed: 20, numRuns: 3000 },
  );
});

test("later edits of other lines stay, wherever they are", async () => {
  const fate = fc.constantFrom("keep", "keep", "change", "drop", "add");
  const line = fc.record({ fate, isRuns: fc.boolean() });
  const version = (lines: { fate: string; isRuns: boolean }[], applies: (isRuns: boolean) => boolean) =>
    lines
      .map(({ fate, isRuns }, n) => {
        const forms = { keep: `line ${n}\n`, change: `other ${n}\n`, drop: "", add: `line ${n}\nnew ${n}\n` };
        return `${forms[applies(isRuns) ? (fate as "keep") : "keep"]}fixed ${n}\n`;
      })
      .join("");
  await fc.assert(
    fc.asyncProperty(fc.array(line, { maxLength: 8 }), async (lines) => {
      const [old, edited, now] = [() => false, (isRuns: boolean) => isRuns, () => true].map((each) =>
        version(lines, each),
      );
      expect(await reversed(old!, edited!, now!)).toEqual({
        text: version(lines, (isRuns) => !isRuns),
        conflicts: 0,
      });
    }),
    { seed: 20, numRuns: 2000 },
  );
});

test("among blank, repeated and moved lines, nothing of others' is lost, and nothing is passed over in silence", async () => {
  type Step = [string, number, number];
  const step = fc.tuple(
    fc.constantFrom("add", "add", "drop", "change", "move", "copy"),
    fc.nat(30),
    fc.nat(30),
  );
  const steps = fc.array(step, { minLength: 1, maxLength: 3 });
  const shape = fc.array(fc.constantFrom("short", "long", "blank", "blank", "rule"), { maxLength: 12 });
  const lineOf = (kind: string, name: string) =>
    ({ blank: "\n", rule: "---\n", long: `${name} ${"and so on ".repeat(5)}\n` })[kind] ?? `${name} \n`;
  function edited(lines: string[], who: string, all: Step[]) {
    const next = [...lines];
    for (const [n, [how, one, other]] of all.entries()) {
      const [at, fresh] = [one % (next.length + 1), lineOf(other % 2 ? "long" : "short", `${who}${n}`)];
      const taken = next.splice(at, how === "add" || how === "copy" ? 0 : 1);
      if (how === "add" || how === "change") next.splice(at, 0, fresh);
      if (how === "move" || how === "copy")
        next.splice(other % (next.length + 1), 0, ...(how === "move" ? taken : next.slice(at, at + 1)));
    }
    return next;
  }
  await fc.assert(
    fc.asyncProperty(shape, steps, steps, async (kinds, ours, theirs) => {
      const old = kinds.map((kind, n) => lineOf(kind, `old${n}`));
      const after = edited(old, "run", ours);
      const now = edited(after, "later", theirs);
      const { text, conflicts } = await reversed(old.join(""), after.join(""), now.join(""));
      const count = (lines: string[], line: string) => lines.filter((each) => each === line).length;
      const left = text.split(/(?<=\n)/);
      const story = json({ old, after, now, left, conflicts }).replaceAll("and so on ", ".");
      for (const line of now.filter((each) => /^later/.test(each))) expect(left, story).toContain(line);
      for (const line of now.filter((each) => /^old/.test(each) && count(now, each) >= count(after, each)))
        expect(left, story).toContain(line);
      for (const line of conflicts > 0 ? [] : after.filter((each) => /^run/.test(each)))
        expect(count(left, line), story).toBeLessThanOrEqual(Math.max(0, count(now, line) - 1));
    }),
    { seed: 20, numRuns: 5000 },
  );
});

const LONG = "A line that is long enough to be known by itself.\n";

test.each([
  ["that took back a last line's removal", "A\nB\n", "A\n", "A\nB\n", "A\nB\n", 0],
  ["that took back a first line's removal", "A\nB\n", "B\n", "A\nB\n", "A\nB\n", 0],
  ["that removed its copy of a line", `${LONG}B\n`, `${LONG}B\n${LONG}`, `${LONG}B\n`, `${LONG}B\n`, 0],
  ["that moved its line back", `${LONG}B\nC\n`, `B\nC\n${LONG}`, `${LONG}B\nC\n`, `${LONG}B\nC\n`, 0],
  ["that moved its line", "A\nB\nC\n", "A\nx\nB\nC\n", "A\nB\nC\nx\n", "A\nB\nC\nx\n", 1],
  ["around it, with CRLF", "A\r\nB\r\n", "A\r\nx\r\nB\r\n", "a\r\nx\r\nB\r\nC", "a\r\nB\r\nC", 0],
  [
    "in the same line",
    "Pay 5 to Ana today.",
    "Pay 9 to Ana today.",
    "Pay 9 to Ana soon.",
    "Pay 5 to Ana soon.",
    0,
  ],
  ["in the same words", "A\nPay 5.\nB", "A\nPay 9.\nB", "A\nPay 7.\nB", "A\nPay 7.\nB", 1],
  ["that go on with its line", "A", "A\nB", "A\nB and more", "A\nB and more", 1],
  ["that took it back already", "A\nB\nC\n", "A\nC\n", "A\nB\nC\n", "A\nB\nC\n", 0],
  ["after a text that was emptied", "A\n", "", "Mine.\n", "Mine.\nA\n", 0],
  [
    "that removed its line, beside one like it",
    "A\nB\nC\nx\n",
    "A\nx\nB\nC\nx\n",
    "A\nB\nC\nx\n",
    "A\nB\nC\nx\n",
    0,
  ],
])("later edits %s", async (_, old, edited, now, text, conflicts) => {
  expect(await reversed(old, edited, now)).toEqual({ text, conflicts });
});

const json = JSON.stringify;
const slot = fc.nat(3);
const word = fc.constantFrom("x", "y", "z");
const properties = fc.record(
  {
    n: fc.option(fc.nat(3)),
    tags: fc.option(fc.uniqueArray(word)),
    raw: fc.option(fc.array(fc.nat(2), { maxLength: 2 })),
  },
  { requiredKeys: [] },
);
const write = fc.oneof(
  fc
    .tuple(slot, word, text, properties)
    .map(
      ([n, name, markdown, properties]) =>
        `ids[${n}] = (await c.create_object(space, ${json({ type: "task", name, markdown, properties })})).id`,
    ),
  fc
    .tuple(slot, word, properties)
    .map(
      ([n, name, properties]) =>
        `ids[${n}] = (await c.upsert_object(space, "k${n}", ${json({ type: "task", name, properties })})).id`,
    ),
  fc
    .tuple(slot, word, properties)
    .map(([n, name, properties]) => `await c.update_object(space, ids[${n}], ${json({ name, properties })})`),
  fc
    .tuple(slot, fc.constantFrom("put", "append"), text)
    .map(([n, how, body]) => `await c.${how}_markdown(space, ids[${n}], ${json(body)})`),
  fc
    .tuple(slot, fc.constantFrom("delete", "restore"))
    .map(([n, how]) => `await c.${how}_object(space, ids[${n}])`),
  fc
    .tuple(slot, word, word)
    .map(
      ([n, name, content]) => `await c.attach_file(space, ids[${n}], new File(["${content}"], "${name}"))`,
    ),
  fc.tuple(slot, word).map(([n, name]) => `await c.detach_file(space, ids[${n}], "${name}")`),
  fc
    .tuple(word, word, word)
    .map(
      ([type, key, option]) =>
        `await c.create_type(space, ${json({ xKey: type, properties: [{ xKey: key, kind: "select", options: [option] }] })})`,
    ),
  word.map((key) => `await c.add_property(space, "page", { xKey: "${key}", kind: "text" })`),
  fc
    .tuple(word, word)
    .map(
      ([name, prompt]) =>
        `await c.create_trigger(space, ${json({ name, prompt, cron: "0 0 1 1 *", replace: true })})`,
    ),
  fc
    .tuple(word, fc.constantFrom("pause", "resume", "delete"))
    .map(([name, how]) => `await c.${how}_trigger(space, "${name}")`),
  fc
    .tuple(slot, word, word)
    .map(
      ([n, one, tag]) =>
        `facts[${n}] = (await m.add(space, { text: "Fact ${one}${n}", tags: ["${tag}"] })).id`,
    ),
  fc
    .tuple(slot, word)
    .map(([n, one]) => `facts[${n}] = (await m.update(space, facts[${n}], { text: "Now ${one}${n}" })).id`),
  fc
    .tuple(word, word)
    .map(([name, said]) => `await p.create_program(space, ${json({ name, source: program(said) })})`),
  fc
    .tuple(word, word)
    .map(([name, said]) => `await p.update_program(space, "${name}@v1", ${json(program(said))})`),
  word.map((name) => `await p.delete_program(space, "${name}@v1")`),
);

/** All that a reader can find. */
async function visible({ store: { db } }: Home) {
  const live = db.selectFrom("objects").where("space_id", "=", spaceId("home")).where("deleted", "=", 0);
  const objects = await live
    .select(["id", "type", "name", "properties", "files", "value", "markdown"])
    .orderBy("id")
    .execute();
  const values = db.selectFrom("object_values").select(["object_id", "field", "number", "text"]);
  const indexed = await values.where("object_id", "in", live.select("id")).execute();
  return { objects, indexed: indexed.map((row) => json(row)).sort() };
}

const triggersOf = ({ store: { db } }: Home) =>
  db
    .selectFrom("triggers")
    .select(["name", "definition", "scope", "state", "next_at"])
    .orderBy("name")
    .execute();

test("any run of writes and its undo give the earlier state, on two replicas", {
  timeout: 180_000,
}, async () => {
  const [here, there] = [await home(), await home()];
  const { sync } = await join(there, here, "home", "write");
  await here.value(`const m = use("memory@v1"), p = use("programs@v1"), ids = [], facts = [];
    await c.create_type(space, { xKey: "task", properties: [
      { xKey: "n", kind: "number" }, { xKey: "tags", kind: "tags" }, { xKey: "raw", kind: "json" }] })`);
  const kinds = new Set<string>();
  // Each round builds on those before it, so there is nothing to shrink.
  for (const [round, writes] of fc
    .sample(fc.array(write, { minLength: 3, maxLength: 12 }), { seed: 20, numRuns: 30 })
    .entries()) {
    const code = writes.map((each) => `try { ${each} } catch {}`).join("\n");
    const before = [await visible(here), await triggersOf(here)] as const;
    const result = await here.cell(code);
    okValue(result);
    const after = await visible(here);
    if (round % 2 === 0) await sync();

    const report = await here.runtime.undo(result.runId);
    for (const { kind, change } of report.undone) kinds.add(`${kind} ${change}`);
    expect(report.conflicts, code).toEqual([]);
    expect([await visible(here), await triggersOf(here)], code).toEqual(before);
    await sync();
    expect(await visible(there), code).toEqual(before[0]);

    expect((await here.runtime.undo(report.runId!)).conflicts, code).toEqual([]);
    await sync();
    expect([await visible(here), await visible(there)], code).toEqual([after, after]);
  }
  for (const kind of ["object", "type", "program", "memory", "trigger"])
    expect([...kinds]).toEqual(expect.arrayContaining([`${kind} created`, `${kind} changed`]));
});
