// Keeps a collection's index level with its change feed.

import { raiseCounter } from "../../store/counters.ts";
import type { Matcher } from "../../store/matcher.ts";
import { preparedInsert } from "../../store/prepared.ts";
import type { Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { Work } from "../../work/work.ts";
import { type Change, type Collection, type CollectionRow, findCollection, versionOf } from "./collection.ts";
import { dropInSteps, removePassages } from "./dropping.ts";
import { editsFor } from "./edits.ts";
import { listAgain, newSalt } from "./listing.ts";
import { countsOf, lengthOf, type Passage, packCounts, passageId } from "./passages.ts";
import { Overtaken, Steps } from "./steps.ts";
import { countNow, countWaiting } from "./term-counts.ts";
import { Tokens } from "./tokens.ts";

/** A few milliseconds of writing. A passage's rows weigh as much as `TOKENS_PER_PASSAGE`. */
const TOKENS_PER_STEP = 8000;
const TOKENS_PER_PASSAGE = 50;
/** A batch that is no larger is counted in its own transaction. */
const FEW_TOKENS = 1000;
const MAX_UNCOUNTED_TOKENS = 500_000;

const insertPassages = preparedInsert("search_passages");

/** What one step stores. */
interface Load {
  fresh: (Passage & { document: string; terms: string; length: number; tokens: string[] })[];
  stale: number[];
  tokens: number;
}

/** What each step has stored stays, so the work survives a stop, and processes can share it. */
export async function catchUp(store: Store, collection: Collection, work: Work): Promise<CollectionRow> {
  for (;;) {
    await work.pause();
    const row =
      (await findCollection(store.db, collection.name)) ??
      (await store.writeUnflushed((tx) => create(tx, collection)));
    try {
      if (row.version !== versionOf(collection)) await dropInSteps(store, work, row);
      else return await follow(new Steps(store, work, row), collection);
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
    }
  }
}

async function create(tx: Tx, collection: Collection): Promise<CollectionRow> {
  const { name, space } = collection;
  const found = await findCollection(tx, name);
  if (found) return found;
  const id = await raiseCounter(tx, "search_collections");
  const empty = { cursor: 0, passages: 0, length: 0, step: 0, uncounted: 0, counted: "" };
  const row = { id, name, space, version: versionOf(collection), salt: newSalt(), listed: null, ...empty };
  await tx.insertInto("search_collections").values(row).execute();
  return row;
}

async function follow(steps: Steps, collection: Collection): Promise<CollectionRow> {
  await listAgain(steps);
  if (steps.row.counted !== "") await countWaiting(steps);
  for (;;) {
    const changes = await collection.changesAfter(steps.store.db, steps.row.cursor, steps.work);
    if (changes.length === 0) break;
    await storeBatch(steps, changes);
  }
  if (steps.row.uncounted > 0) await countWaiting(steps);
  return steps.row;
}

async function storeBatch(steps: Steps, changes: Change[]): Promise<void> {
  const { id } = steps.row;
  const hashing = new Tokens(steps.row);
  let load: Load = { fresh: [], stale: [], tokens: 0 };
  for await (const edit of editsFor(steps.store.db, steps.work, id, changes)) {
    if (load.tokens >= TOKENS_PER_STEP) {
      await storeLoad(steps, load, steps.row.cursor);
      load = { fresh: [], stale: [], tokens: 0 };
    }
    if (edit.type === "remove") {
      load.stale.push(edit.id);
      load.tokens += TOKENS_PER_PASSAGE + 2 * lengthOf(edit.id);
    } else {
      const { passage, document } = edit;
      const { counts, length } = countsOf(passage);
      const tokens = hashing.ofPassage(passage.kind, counts);
      load.fresh.push({ ...passage, document, terms: packCounts(counts), length, tokens });
      load.tokens += TOKENS_PER_PASSAGE + tokens.length;
    }
  }
  await storeLoad(steps, load, (changes.at(-1) as Change).seq);
}

async function storeLoad(steps: Steps, { fresh, stale, tokens }: Load, cursor: number): Promise<void> {
  const { row, store } = steps;
  const isCountedNow = row.uncounted === 0 && tokens <= FEW_TOKENS;
  const added = fresh.map(({ terms }) => terms).join("");
  const [gained, lost] = [sum(fresh.map(({ length }) => length)), sum(stale.map(lengthOf))];
  const progress = {
    cursor,
    passages: row.passages + fresh.length - stale.length,
    length: row.length + gained - lost,
    uncounted: isCountedNow ? 0 : row.uncounted + tokens,
  };
  await steps.take(progress, async (tx) => {
    const terms = { added, removed: await removePassages(tx, store.matcher, stale) };
    await addPassages(tx, store.matcher, row.id, fresh);
    if (isCountedNow) return countNow(tx, row.id, terms);
    await tx
      .insertInto("search_uncounted")
      .values({ collection: row.id, step: row.step + 1, ...terms })
      .execute();
  });
  await steps.tidy(tokens);
  if (steps.row.uncounted >= MAX_UNCOUNTED_TOKENS) await countWaiting(steps);
}

async function addPassages(
  tx: Tx,
  matcher: Matcher,
  collection: number,
  fresh: Load["fresh"],
): Promise<void> {
  if (fresh.length === 0) return;
  const firstSerial = (await raiseCounter(tx, "search_passages", fresh.length)) - fresh.length + 1;
  const passages = fresh.map((passage, index) => ({
    ...passage,
    id: passageId(passage.length, firstSerial + index),
  }));
  await insertPassages(
    tx,
    passages.map(({ length: _length, tokens: _tokens, ...columns }) => ({
      ...columns,
      collection,
      model: "",
    })),
  );
  await matcher.add(tx, passages);
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
