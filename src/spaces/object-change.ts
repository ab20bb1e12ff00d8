// What a `Writer` does to one object's document, as data, so that a large one can be changed on another thread.

import type * as Y from "yjs";
import type { Json } from "../base/codec.ts";
import { applyEdits } from "../base/edits.ts";
import { AnyrtError } from "../base/errors.ts";
import { grouped } from "../base/measure.ts";
import { PRICES } from "../work/prices.ts";
import { defineTask, type Meter } from "../work/task.ts";
import { jsonOf } from "./derive.ts";
import { fieldsOf, filesOf, markdownOf, propertiesOf, setEntry } from "./documents.ts";
import { FORMER_NAMES } from "./former-names.ts";
import { setList } from "./lists.ts";
import { MAX_MARKDOWN_CHARS } from "./operations.ts";
import { isLight, type Revised, type Revising, revise } from "./revise.ts";
import { changeText } from "./text-change.ts";

const MAX_PROPERTIES_CHARS = 1_000_000;

export type Times = Record<"createdAt" | "updatedAt", number>;

/** JSON text by key. `null` removes the entry. */
export type Entries = Map<string, string | null>;

type BodyChange = { markdown: string } | { append: string } | { edits: Parameters<typeof applyEdits>[1] };

export interface ObjectChange {
  fields?: Record<string, string | boolean>;
  /** One more name that links know the object by. */
  formerName?: string;
  body?: BodyChange;
  properties?: Entries;
  /** The keys of the properties that are lists. */
  lists?: Set<string>;
  files?: Entries;
  /** The properties and the files that it leaves out are removed. */
  isWhole?: boolean;
  now: number;
  /** For a new object. Absent: `now`. */
  times?: Times;
}

export function entriesOf(values: Iterable<[string, Json]>): Entries {
  return new Map(Array.from(values, ([key, value]) => [key, value === null ? null : JSON.stringify(value)]));
}

export const changeTask = defineTask<Revising & { change: ObjectChange }, Revised>({
  file: "spaces/object-change",
  name: "changeTask",
  chargesAhead: isLight,
  run: (revising, meter) => revise(revising, meter, (document) => apply(document, revising.change, meter)),
});

/** The times are only set if something else changed. */
function apply(document: Y.Doc, change: ObjectChange, meter: Meter): void {
  const { fields = {}, formerName, body, properties, files, isWhole, now } = change;
  document.transact((transaction) => {
    setFields(document, fields);
    if (body) setBody(markdownOf(document), body, meter);
    if (properties) setProperties(document, properties, change, meter);
    if (files) {
      const map = filesOf(document);
      for (const [name, json] of isWhole ? replacing(map, files) : files) setEntry(map, name, json);
    }
    if (formerName !== undefined) addFormerName(document, formerName);
    if (transaction.changed.size === 0) return;
    const first = change.times ?? { createdAt: now, updatedAt: now };
    setFields(document, fieldsOf(document).has("createdAt") ? { updatedAt: now } : first);
  });
}

function addFormerName(document: Y.Doc, leaf: string): void {
  const stored = jsonOf(fieldsOf(document).get(FORMER_NAMES));
  const names = Array.isArray(stored) ? stored.filter((name) => typeof name === "string") : [];
  setFields(document, { [FORMER_NAMES]: JSON.stringify([...new Set([...names, leaf])]) });
}

function setBody(shared: Y.Text, body: BodyChange, meter: Meter): void {
  const markdown = bodyAfter(shared, body, meter);
  if (markdown.length > MAX_MARKDOWN_CHARS) {
    throw new AnyrtError("too_large", `A body may have ${grouped(MAX_MARKDOWN_CHARS)} characters. Split it.`);
  }
  meter.charge(markdown.length * PRICES.documentCharacter);
  changeText(shared, markdown.toWellFormed(), meter);
}

function bodyAfter(shared: Y.Text, body: BodyChange, meter: Meter): string {
  if ("markdown" in body) return body.markdown;
  const before = shared.toString();
  if ("append" in body) {
    const hasBreak = before === "" || before.endsWith("\n") || body.append.startsWith("\n");
    return before + (hasBreak ? "" : "\n") + body.append;
  }
  const longest = body.edits.reduce((sum, { newText }) => sum + newText.length, before.length);
  meter.charge(body.edits.length * longest * PRICES.character);
  return applyEdits(before, body.edits);
}

function setProperties(
  document: Y.Doc,
  given: Entries,
  { lists, isWhole }: ObjectChange,
  meter: Meter,
): void {
  const map = propertiesOf(document);
  // What was given is checked first, since a list that is too long would take long to set.
  checkSize(given.values());
  for (const [key, json] of isWhole ? replacing(map, given) : given) {
    meter.charge(PRICES.documentPiece + (json?.length ?? 0) * PRICES.documentCharacter);
    if (lists?.has(key)) setList(document, key, JSON.parse(json ?? "null") as string[] | null, meter);
    else setEntry(map, key, json);
  }
  checkSize(map.values());
}

function checkSize(values: Iterable<string | null>): void {
  let characters = 0;
  for (const json of values) characters += json?.length ?? 0;
  if (characters <= MAX_PROPERTIES_CHARS) return;
  const message = `An object's properties may have ${grouped(MAX_PROPERTIES_CHARS)} characters as JSON.`;
  throw new AnyrtError("too_large", `${message} Use its markdown or a file.`);
}

/** `entries`, and `null` for every other key of the map. */
function replacing(map: Y.Map<string>, entries: Entries): Entries {
  return new Map([...Array.from(map.keys(), (key): [string, null] => [key, null]), ...entries]);
}

function setFields(document: Y.Doc, values: Record<string, string | number | boolean>): void {
  const fields = fieldsOf(document);
  for (const [key, value] of Object.entries(values)) if (fields.get(key) !== value) fields.set(key, value);
}
