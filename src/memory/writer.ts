// Every change to a memory. It loads Yjs, so import it lazily, and before a transaction.

import type { z } from "zod";
import type { Json } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import { randomId } from "../base/ids.ts";
import { shown } from "../base/strict.ts";
import { type Author, changeDocument, mergeUpdates } from "../spaces/change-document.ts";
import { fieldsOf, propertiesOf, setJson } from "../spaces/documents.ts";
import { addressOf, MEMORY_TYPE } from "../spaces/objects.ts";
import { forgetChanges } from "../spaces/undo-log.ts";
import type { Tx } from "../store/schema.ts";
import { PRICES, SEARCH_PRICES } from "../work/prices.ts";
import type { Meter } from "../work/task.ts";
import {
  edgeKey,
  type Item,
  MAX_LISTED,
  type Stored,
  sourceKey,
  storedSchema,
  type sweptChangesSchema,
  type Update,
} from "./fields.ts";
import { fingerprintOf, remainsOf } from "./forgotten.ts";
import {
  findMemories,
  findTwin,
  getMemory,
  idsWith,
  isDrawnFrom,
  lastCorrection,
  liveAmong,
  type MemoryRecord,
  payFor,
} from "./stored.ts";
import type { Memory } from "./types.ts";
import { setSalience } from "./uses.ts";

/** That one write supersedes, while all others wait. `reflection` draws on a memory only once. */
const MAX_INSIGHTS = 250;
const MAX_SWEEPS = 20;

export interface Writing extends Author {
  /** Pays for the changes, and for indexing them later. */
  meter: Meter;
  now: number;
  /** The working space, whose turns sources name. */
  working: string;
  /** The turn in which this happens. It is the source of what names none. */
  turn?: Memory["sources"][number];
}

export interface Saving {
  item: Item;
  origin: Memory["origin"];
  /** The id of a memory that says the same. */
  merges?: string;
  /** The id of a memory that it corrects. */
  supersedes?: string;
}

interface Marking extends Pick<Stored, "swept">, Pick<Memory, "edges"> {
  changes: z.output<typeof sweptChangesSchema>;
}

export interface Saved {
  action: "created" | "merged" | "superseded";
  memory: Memory;
}

/** Writes to one space, inside one transaction. */
export class MemoryWriter {
  readonly #tx: Tx;
  readonly #spaceId: string;
  readonly #writing: Writing;
  #insights = 0;
  #drawnOn = 0;

  constructor(tx: Tx, spaceId: string, writing: Writing) {
    this.#tx = tx;
    this.#spaceId = spaceId;
    this.#writing = writing;
  }

  /** No two current memories have the same text. */
  async save({ item, origin, merges, supersedes }: Saving): Promise<Saved> {
    const { turn } = this.#writing;
    const sourced = { ...item, sources: item.sources ?? (turn ? [turn] : []) };
    const fingerprint = fingerprintOf(item.text);
    const given = { ...storedSchema.parse(await this.#checked(sourced)), fingerprint, origin };
    // What is saved on purpose is stated now, however old its source.
    given.statedAt = origin === "extraction" ? await this.#latestOf(sourced.sources) : this.#writing.now;

    if (origin === "reflection") {
      const ids = item.edges?.map(({ to }) => to) ?? [];
      this.#drawnOn += ids.length;
      if (this.#drawnOn > MAX_LISTED) throw tooWideBasis();
      const basis = await this.#findSome(ids);
      given.sources = united(...basis.map(({ stored }) => stored.sources));
    }

    // A sweep that reads a turn again must not bring back what was corrected since.
    const known =
      origin === "extraction" && (await findTwin(this.#tx, this.#spaceId, fingerprint, given.sources));
    if (known) return { action: "merged", memory: known.memory };
    const same = (await findTwin(this.#tx, this.#spaceId, fingerprint)) ?? (await this.#current(merges));
    const old = await this.#current(supersedes);
    const winner = old && winnerOf(given, same?.stored, old.stored);
    if (old && winner === "new") given.importance = importanceAfter(old.stored, item, origin);
    const id = same ? await this.#merge(same, given) : await this.#create(given);
    if (item.salience !== undefined) await this.#setSalience(id, item.salience);
    if (!old || !winner || old.memory.id === id)
      return { action: same ? "merged" : "created", memory: await this.#get(id) };

    await (winner === "old" ? this.#supersede(id, old.memory.id) : this.#supersede(old.memory.id, id));
    return { action: "superseded", memory: await this.#get(id) };
  }

  async update(id: string, changes: Update, origin: Memory["origin"]): Promise<Memory> {
    const { memory, stored } = await getMemory(this.#tx, this.#spaceId, id);
    if (memory.supersededBy && (await this.#current(memory.supersededBy))) {
      const message = `${id} was corrected, and is only kept as a record. Change ${memory.supersededBy} instead.`;
      throw new AnyrtError("conflict", message);
    }
    const { text = memory.text, salience } = changes;
    if (fingerprintOf(text) === stored.fingerprint) {
      await this.#set(id, await this.#checked(changes));
      if (salience !== undefined) await this.#setSalience(id, salience);
      return this.#get(id);
    }
    const { category, tags, importance } = memory;
    const item = { category, tags, importance, ...definedIn(changes), text };
    const saved = await this.save({ item, origin, supersedes: id });
    const next = await getMemory(this.#tx, this.#spaceId, saved.memory.id);
    const edges = changes.edges ? [] : stored.edges.filter((key) => !key.startsWith("contradicts "));
    await this.#set(next.memory.id, {
      sources: united(next.stored.sources, stored.sources),
      edges: united(next.stored.edges, edges).filter((key) => !key.endsWith(next.memory.id)),
    });
    return this.#get(next.memory.id);
  }

  /** A sweep's changes, with its note that it has made them. False if the memory is gone, or has that note already. */
  async mark(id: string, { swept, edges, changes }: Marking): Promise<boolean> {
    const [record] = await findMemories(this.#tx, this.#spaceId, [id]);
    if (!record) return false;
    if (Object.entries(swept).every(([sweep, note]) => record.stored.swept[sweep] === note)) return false;
    const notes = { ...record.stored.swept, ...swept };
    if (Object.keys(notes).length > MAX_SWEEPS)
      throw new AnyrtError(
        "too_large",
        `A memory holds the notes of at most ${MAX_SWEEPS} sweeps. Use a name that it has.`,
      );
    const targets = await liveAmong(
      this.#tx,
      this.#spaceId,
      edges.map(({ to }) => to),
      MEMORY_TYPE,
    );
    const added = edges.filter(({ to }) => targets.has(to));
    await this.#set(id, {
      ...changes,
      swept: notes,
      edges: united(record.stored.edges, added.map(edgeKey)),
    });
    return true;
  }

  /** For a neighbour of a memory that is being forgotten. What `evolution` wrote about it may repeat that one. */
  async detach({ id, edges }: Memory, forgotten: string): Promise<void> {
    const kept = edges.filter(({ to }) => to !== forgotten).map(edgeKey);
    await this.#set(id, { edges: kept, context: null, keywords: [] });
    await mergeUpdates(this.#tx, { spaceId: this.#spaceId, objectId: id });
    await forgetChanges(this.#tx, id, { keepsCreation: true });
  }

  /** This one alone: see `beginForgetting`. */
  async erase({ memory: { id }, stored }: MemoryRecord): Promise<void> {
    const [tx, spaceId, { turn }] = [this.#tx, this.#spaceId, this.#writing];
    // The turn that asks to forget a thing usually says it again.
    const sources = [
      ...(stored.origin === "reflection" ? [] : stored.sources),
      ...(turn ? [sourceKey(turn)] : []),
    ];
    const erased = Object.fromEntries(Object.keys(storedSchema.shape).map((key) => [key, null]));
    await this.#set(id, { ...erased, ...remainsOf(stored.text, sources) }, { deleted: true });
    await mergeUpdates(tx, { spaceId, objectId: id });
    await forgetChanges(tx, id);
    await tx.deleteFrom("memory_uses").where("space_id", "=", spaceId).where("memory_id", "=", id).execute();
  }

  async #create(stored: Stored): Promise<string> {
    const name = randomId("memory");
    const { objectId } = addressOf(this.#spaceId, MEMORY_TYPE, name);
    const { now } = this.#writing;
    await this.#set(objectId, stored, {
      type: MEMORY_TYPE,
      name,
      deleted: false,
      createdAt: now,
      updatedAt: now,
    });
    return objectId;
  }

  /** The text stays, so that nothing is reworded by a merge. */
  async #merge({ memory: { id }, stored }: MemoryRecord, given: Stored): Promise<string> {
    await this.#set(id, {
      // What is saved on purpose is no longer a sweep's to replace.
      origin: isSwept(stored) && !isSwept(given) ? given.origin : undefined,
      tags: united(stored.tags, given.tags),
      sources: united(stored.sources, given.sources),
      edges: united(stored.edges, given.edges).filter((key) => !key.endsWith(id)),
      confidence: Math.max(stored.confidence, given.confidence),
      importance: Math.max(stored.importance, given.importance),
      statedAt: Math.max(stored.statedAt, given.statedAt),
    });
    return id;
  }

  /** An insight goes with what it was drawn from, or it would go on saying what was corrected. */
  async #supersede(id: string, supersededBy: string): Promise<void> {
    await this.#set(id, { supersededBy });
    const edge = edgeKey({ type: "derived_from", to: id });
    const insights = await idsWith(this.#tx, this.#spaceId, "edges", [edge], {
      origin: "reflection",
      limit: MAX_INSIGHTS + 1,
    });
    this.#insights += insights.length;
    if (this.#insights > MAX_INSIGHTS) throw tooManyInsights();
    for (const record of await this.#findSome(insights)) {
      const { memory } = record;
      if (isDrawnFrom(id, record) && !memory.supersededBy && memory.id !== supersededBy)
        await this.#set(memory.id, { supersededBy });
    }
  }

  async #findSome(ids: string[]): Promise<MemoryRecord[]> {
    const records = await findMemories(this.#tx, this.#spaceId, ids);
    for (const record of records) payFor(record, this.#writing.meter);
    return records;
  }

  /** The memory that stands for this one now. A model takes time to choose, and its choice may be gone. */
  async #current(id: string | undefined): Promise<MemoryRecord | undefined> {
    const find = async (one?: string): Promise<MemoryRecord | undefined> =>
      (await findMemories(this.#tx, this.#spaceId, one === undefined ? [] : [one]))[0];
    const record = await find(id);
    if (!record?.stored.supersededBy) return record;
    const last = await lastCorrection(this.#tx, this.#spaceId, record.memory.id);
    this.#writing.meter.charge(last.passed * SEARCH_PRICES.passedRow);
    return find(last.id);
  }

  /** In the stored form. Nothing may name a turn or an object that does not exist. */
  async #checked({ edges, sources, salience: _salience, ...rest }: Update): Promise<Partial<Stored>> {
    const targets = edges?.map(({ to }) => to) ?? [];
    const live = await liveAmong(this.#tx, this.#spaceId, targets);
    for (const to of targets) {
      if (live.has(to)) continue;
      throw new AnyrtError("object_not_found", `An edge leads to ${shown(to)}, which is not in this space.`);
    }
    if (sources) await this.#latestOf(sources);
    return {
      ...definedIn(rest),
      ...(rest.tags && { tags: united(rest.tags) }),
      ...(edges && { edges: united(edges.map(edgeKey)) }),
      ...(sources && { sources: united(sources.map(sourceKey)) }),
    };
  }

  async #latestOf(sources: Memory["sources"]): Promise<number> {
    if (sources.length === 0) return this.#writing.now;
    const rows = await this.#tx
      .selectFrom("turns")
      .select(["chat", "id as turn", "at"])
      .where((where) =>
        where.or(sources.map(({ chat, turn: id }) => where.and({ space: this.#writing.working, chat, id }))),
      )
      .execute();
    for (const { chat, turn: id } of sources) {
      const row = rows.find((each) => each.chat === chat && each.turn === id);
      if (!row) {
        const fix = "Leave sources out for this turn, or give the chat and the id of a hit.";
        throw new AnyrtError("turn_not_found", `The chat ${shown(chat)} has no turn ${shown(id)}. ${fix}`);
      }
    }
    return Math.max(...rows.map(({ at }) => at));
  }

  #setSalience(id: string, salience: number): Promise<void> {
    return setSalience(this.#tx, this.#spaceId, { id, salience, at: this.#writing.now });
  }

  async #get(id: string): Promise<Memory> {
    return (await getMemory(this.#tx, this.#spaceId, id)).memory;
  }

  #set(
    objectId: string,
    properties: Record<string, Json | undefined>,
    fields: Record<string, string | number | boolean> = {},
  ): Promise<void> {
    this.#writing.meter.charge(priceOf(properties));
    const change: Parameters<typeof changeDocument>[2] = (document) => {
      for (const [key, value] of Object.entries(fields)) fieldsOf(document).set(key, value);
      for (const [key, value] of Object.entries(properties))
        if (value !== undefined) setJson(propertiesOf(document), key, value);
    };
    return changeDocument(this.#tx, { spaceId: this.#spaceId, objectId }, change, this.#writing);
  }
}

function tooWideBasis(): AnyrtError {
  const cause = `The insights of one write may draw on ${MAX_LISTED} memories in all.`;
  return new AnyrtError("too_large", `${cause} Write fewer at once.`);
}

function tooManyInsights(): AnyrtError {
  const cause = `The memories that one write corrects may have ${MAX_INSIGHTS} insights drawn from them.`;
  return new AnyrtError("too_large", `${cause} Write fewer at once, or forget the memory and save it anew.`);
}

function priceOf(properties: Record<string, Json | undefined>): number {
  const perCharacter = PRICES.documentCharacter + PRICES.storedCharacter + PRICES.indexedCharacter;
  const items = Object.values(properties).flat().length;
  return (
    PRICES.document +
    PRICES.storedObject +
    JSON.stringify(properties).length * perCharacter +
    items * PRICES.listItem
  );
}

function isSwept({ origin }: Stored): boolean {
  return origin === "extraction" || origin === "reflection";
}

/** Nobody need have said it: a lesson may quote the assistant's answer, and that may repeat a web page. */
function isInferred({ origin, category }: Stored): boolean {
  return origin === "reflection" || (origin === "extraction" && category === "lesson");
}

/** Of a correction and what it corrects, the one that stays current. `undefined`: both. `same` says the same as it. */
function winnerOf(given: Stored, same: Stored | undefined, old: Stored): "new" | "old" | undefined {
  if (isInferred(given) && !isInferred(old)) return same && !isInferred(same) ? undefined : "old";
  if (given.origin !== "extraction" || (isInferred(old) && !isInferred(given))) return "new";
  // Extraction comes late, and may bring what has since been corrected.
  if (Math.max(given.statedAt, same?.statedAt ?? 0) >= old.statedAt) return "new";
  return same && !isInferred(same) && isInferred(old) ? undefined : "old";
}

/** A standing wish stands when it is corrected. A lesson may quote the assistant, so it cannot come to stand that way. */
function importanceAfter(old: Stored, { importance, category }: Item, origin: Memory["origin"]): number {
  if (importance === undefined) return old.importance;
  return origin === "extraction" && category !== "lesson" ? Math.max(importance, old.importance) : importance;
}

function united(...lists: string[][]): string[] {
  return [...new Set(lists.flat())].slice(0, MAX_LISTED);
}

function definedIn<Fields extends object>(fields: Fields): Partial<Fields> {
  return Object.fromEntries(
    Object.entries(fields).filter(([, value]) => value !== undefined),
  ) as Partial<Fields>;
}
