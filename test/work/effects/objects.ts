import { file, storeFiles } from "./outside.ts";
import type { Family } from "./row.ts";
import { scaled } from "./world.ts";

/** Words that mostly differ, as in prose. */
const PROSE =
  '(chars, seed = 0) => text(chars, times(Math.min(3000, chars / 6), (n) => "w" + ((n * 7 + seed) % 9000)).join(" ") + "\\n")';
const prose = (chars: string, seed = "0") => `(${PROSE})(${chars}, ${seed})`;
const NOTE = "scaled(4 * 2 ** 20)";
const FACTS = `times(scaled(200), (n) => ({ number: n + 1, kind: "new", subject: "Subject " + n, text: text(1000), quote: text(1000), line: 1 }))`;
const PROPOSAL = `{ space, transcriptId: known.hub, facts: ${FACTS}, gaps: [] }`;
const CONTAINS = '{ $or: times(50, (n) => ({ body: { $contains: "invoice " + n } })) }';

export const spaces: Family = {
  async fill(world) {
    const { seed, known } = world;
    await storeFiles(world);
    const create = (fields: string) =>
      `(await call("space.change", { space, operation: { op: "create", ${fields} } })).id`;
    known.hub = await seed(create('name: "Hub"'));
    await seed(`
      const properties = [{ xKey: "size", kind: "number" }, { xKey: "hub", kind: "link" }, { xKey: "body", kind: "text" }];
      await call("space.putType", { space, type: { xKey: "item", properties } });
      const body = ${prose("2000")};
      const item = (n) => ({ op: "create", type: "item", name: "Item " + n, properties: { body: body + n, size: n, hub: known.hub } });
      for (let batch = 0; batch < 20; batch++)
        await call("space.batch", { space, operations: times(scaled(500), (n) => item(batch * 500 + n)) });`);
    for (let n = 0; n < scaled(10); n++) known.note = await seed(create(`markdown: ${prose(NOTE, `${n}`)}`));
    known.index = await seed(
      create('markdown: times(scaled(10_000), (n) => "[[Item " + n + "]]").join(" ")'),
    );
  },
  rows: [
    { effect: "space.create", input: '{ name: text(60, "a") }' },
    { effect: "space.list", input: "undefined" },
    {
      effect: "space.putType",
      input: `{ space, type: { xKey: "wide", description: text(2000),
        properties: times(199, (n) => ({ xKey: "p" + n, kind: "select", options: times(scaled(200), (m) => "option " + m) })) } }`,
    },
    {
      effect: "space.addProperty",
      input: '{ space, type: "wide", property: { xKey: "last", kind: "text" } }',
    },
    { effect: "space.listTypes", input: "{ space }" },
    { effect: "space.getType", input: '{ space, type: "wide" }' },
    { effect: "space.get", input: "{ space, id: known.note }" },
    {
      effect: "space.query",
      input: "{ space, query: { limit: 1000, markdown: true, sort: '-size', type: 'item' } }",
      limits: { valueBytes: 2 ** 24 },
    },
    {
      effect: "space.query",
      with: "50 texts",
      input: `{ space, query: { type: "item", filter: ${CONTAINS} } }`,
    },
    {
      effect: "space.query",
      with: "a pattern",
      input: '{ space, query: { type: "item", filter: { body: { $regex: "/.{0,80}invoice.{0,80}/i" } } } }',
    },
    {
      effect: "space.aggregate",
      input: `{ space, query: { type: "item", groupBy: ["size", "name", "hub"],
        metrics: Object.fromEntries(times(20, (n) => ["m" + n, { $sum: "size" }])) } }`,
    },
    { effect: "space.links", input: "{ space, id: known.index }" },
    { effect: "space.backlinks", input: "{ space, id: known.hub }" },
    { effect: "space.search", input: `{ space, query: ${prose("MOST * 0.99")}, limit: 1000 }` },
    { effect: "recall.objects", input: `{ space, query: ${prose("MOST * 0.99")}, limit: 500 }` },
    {
      effect: "space.change",
      input: `{ space, operation: { op: "update", id: known.note, markdown: ${prose(NOTE, "77")} } }`,
    },
    {
      effect: "space.batch",
      input: `{ space, operations: ((markdown) => times(scaled(1000), (n) => ({ op: "create", name: "New " + n, markdown })))(${prose("16_000")}) }`,
    },
    { effect: "space.attach", input: `{ space, id: known.note, name: text(500), file: ${file("body")} }` },
    { effect: "space.file", input: "{ space, id: known.note }" },
    { effect: "enrich.save", input: PROPOSAL },
    {
      effect: "enrich.apply",
      input: `{ space, proposalId: (await call("enrich.save", ${PROPOSAL})).id, facts: ${FACTS} }`,
    },
  ],
};

const SOURCE = '{ chat: "old", turn: "0" }';
const saves = (seed: string) => `times(10, (n) => ({
  op: "save", item: { text: ${seed} + " " + n + " " + text(1900), tags: times(20, (m) => "tag" + m), sources: [${SOURCE}] } }))`;
const QUERY = `space, query: ${prose("MOST * 0.99")}, limit: 500`;
const LONGEST = { limits: { valueBytes: 2 ** 24 } };

export const memory: Family = {
  async fill({ seed, known, runtime }) {
    const words = (n: number) => Array.from({ length: 300 }, (_, m) => `w${(m * 7 + n) % 9000}`).join(" ");
    const at = (n: number) => new Date(1e12 + n * 60_000).toISOString();
    const turn = (_: unknown, n: number) => ({ id: n, speaker: "user", text: words(n), at: at(n) });
    await runtime.importChat({ chat: "old", turns: Array.from({ length: scaled(10_000) }, turn) });
    known.ids = await seed(`
      for (let batch = 0; batch < scaled(300); batch++) await call("memory.write", { space, operations: ${saves("batch")} });
      for (let n = 1; n <= scaled(500); n++) {
        const time = new Date(1e12).toISOString();
        await call("sweep.addChunk", { chat: "old", level: 1, first: n, last: n, from: time, to: time, summary: text(10_000) });
      }
      (await call("memory.list", { space, limit: scaled(500) })).records.map(({ memory }) => memory.id)`);
  },
  rows: [
    { effect: "memory.write", input: `{ space, operations: ${saves('"new"')} }` },
    { effect: "memory.index", input: "{ space }" },
    { effect: "memory.chats", input: "{ space, id: known.ids[0] }" },
    { effect: "memory.get", input: "{ space, ids: known.ids }" },
    { effect: "memory.list", ...LONGEST, input: "{ space, limit: 500 }" },
    { effect: "memory.search", ...LONGEST, input: `{ ${QUERY} }` },
    { effect: "memory.pointingTo", ...LONGEST, input: `{ space, to: ${SOURCE} }` },
    { effect: "memory.settings", input: "undefined" },
    { effect: "memory.withheld", input: 'times(500, (n) => ({ chat: "old", turn: String(n) }))' },
    { effect: "memory.use", input: "known.ids" },
    { effect: "recall.period", input: '{ from: "2030-01-01", to: "2031-01-01" }' },
    { effect: "history.turns", ...LONGEST, input: '{ space, chat: "old", limit: 500, full: true }' },
    { effect: "history.chunks", input: '{ space, chat: "old", level: 1, limit: 500 }' },
    { effect: "history.find", input: '{ space, id: "7" }' },
    { effect: "history.during", input: "{ space, from: 0, to: 9e15, limit: 500 }" },
    { effect: "history.search", ...LONGEST, input: `{ ${QUERY} }` },
    { effect: "sweep.turns", ...LONGEST, input: "{ after: 0, limit: 500, maxChars: 1e9 }" },
    { effect: "sweep.memories", ...LONGEST, input: "{ after: 0, limit: 500 }" },
    {
      effect: "sweep.addChunk",
      input:
        '{ chat: "old", level: 9, first: 1, last: 1e9, from: new Date(0), to: new Date(0), summary: text(10_000) }',
    },
    { effect: "sweep.advance", input: '{ name: "long", from: null, to: text(199_000) }' },
    { effect: "sweep.cursor", input: '{ name: "long" }' },
    { effect: "sweep.fade", input: "known.ids.map((id) => ({ id, salience: 0.1, at: 1 }))" },
  ],
};
