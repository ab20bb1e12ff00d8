// The agent's writes. A save stores a program that is no tool, and only a passed probe makes it one, so
// whatever cuts in between leaves nothing half bound. It loads Yjs, so import it lazily.

import { isDeepStrictEqual } from "node:util";
import { AnyrtError, faultsError } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import type { Compile } from "../../language/program/facts.ts";
import { entryOf } from "../../language/program/paths.ts";
import type { Tx } from "../../store/schema.ts";
import { CONTENT_PRICES } from "../../work/prices.ts";
import type { Work } from "../../work/work.ts";
import type { ProgramValue } from "../entries.ts";
import { putEntry, removeEntry } from "../publish.ts";
import type { View } from "../view.ts";
import { asDeployed, charactersIn, type Edit, editSources } from "./edits.ts";
import { assertInWorkingSpace, assertWritable, missing, type Place, storedAt } from "./place.ts";
import { readHistory, revisionOf } from "./revisions.ts";

type Change = (
  | { type: "create"; source: string }
  | { type: "update"; source: string }
  | { type: "edit"; edits: Edit[] }
  | { type: "restore"; revision?: number }
) & {
  /** The revision that it was made to, or 0 for a program that was not there. Absent: whatever is stored. */
  baseRevision?: number;
};

type Text = Pick<ProgramValue, "sources" | "entry">;

/** A validated change, and the sources that it was made against. */
interface Draft {
  place: Place;
  base: Text["sources"] | undefined;
  value: ProgramValue;
}

interface Saved {
  objectId: string;
  spec: string;
  revision: number;
  /** Tells this save from any other, of the same text too. */
  saveId: string;
}

export async function draft(
  view: View,
  place: Place,
  change: Change,
  { compile, work }: { compile: Compile; work: Work },
): Promise<Draft> {
  await assertWritable(view, place);
  const stored = await storedAt(view.db, place);
  await assertRevision(view, place, stored, change);
  const { sources, entry } = await changedText(view, place, stored, change, work);
  work.charge(charactersIn(sources) * CONTENT_PRICES.compiledCharacter);
  const compiled = await compile({ spec: place.name, files: sources, entry }, work);
  if ("faults" in compiled) {
    const faults = compiled.faults.toSorted((a, b) => a.line - b.line);
    throw faultsError("invalid_source", `Nothing was saved. Mend ${place.name} and try again:`, faults);
  }
  // `anyrt connect` would bind the user's credential to a host of the agent's choosing.
  if (compiled.facts.connection) {
    const fix =
      "Ask the user to run `anyrt secrets set NAME --host HOST`, and name that secret in fetch's `auth`.";
    const message = `Nothing was saved: only a deployed program may export __any_connection__. ${fix}`;
    throw new AnyrtError("invalid_source", message);
  }
  return { place, base: stored?.sources, value: compiled };
}

async function assertRevision(
  view: View,
  place: Place,
  stored: Text | undefined,
  change: Change,
): Promise<void> {
  const { baseRevision } = change;
  if (baseRevision === undefined) return;
  const current = stored ? revisionOf(await readHistory(view, place)).number : 0;
  // So that a save whose reply was lost can be sent again.
  const isStored = change.type === "update" && stored?.sources[stored.entry] === asDeployed(change.source);
  if (current === baseRevision || isStored) return;
  let cause = `has changed since revision ${baseRevision}. Make your change to revision ${current}`;
  if (baseRevision === 0)
    cause = `is there already, at revision ${current}. Change that, or choose another name`;
  if (current === 0) cause = "has been deleted. Restore it first";
  throw new AnyrtError("conflict", `Nothing was saved: ${place.name} ${cause}.`);
}

async function changedText(
  view: View,
  place: Place,
  stored: Text | undefined,
  change: Change,
  work: Work,
): Promise<Text> {
  if (change.type === "restore") {
    const history = await readHistory(view, place);
    const previous = history.current && Math.max(1, history.current.number - 1);
    const revision = revisionOf(history, change.revision ?? previous);
    return { sources: revision.sources, entry: entryOf(revision) };
  }
  if (change.type === "create") {
    if (stored) throw alreadyExists(place);
    const entry = `${place.name}.ts`;
    return { sources: { [entry]: asDeployed(change.source) }, entry };
  }
  if (!stored) throw await missing(view, place);
  const { sources, entry } = stored;
  if (change.type === "edit")
    return { sources: await work.run(editSources, { sources, entry, edits: change.edits }), entry };
  return { sources: { ...sources, [entry]: asDeployed(change.source) }, entry };
}

function alreadyExists({ name, space }: Place): AnyrtError {
  const remedy = "Change it with edit_program or update_program, or choose another name or version.";
  return new AnyrtError("program_exists", `${name} already exists in "${space}". ${remedy}`);
}

/** `view` reads through `tx`. Compiling took time, so what the draft assumed is checked again. */
export async function save(tx: Tx, view: View, { place, base, value }: Draft, runId: string): Promise<Saved> {
  await assertWritable(view, place);
  if (!isDeepStrictEqual((await storedAt(tx, place))?.sources, base)) {
    if (!base) throw alreadyExists(place);
    const message = `Nothing was saved: ${place.name} was changed meanwhile. Read it with get_program, and try again.`;
    throw new AnyrtError("conflict", message);
  }
  const saveId = randomId("save");
  const facts = { ...value.facts, isTool: false };
  await put(tx, place, { ...value, facts, unproven: { saveId, isTool: value.facts.isTool } }, runId);
  const { number } = revisionOf(await readHistory(view, place));
  return { objectId: place.address.objectId, spec: place.name, revision: number, saveId };
}

/** After the probe of that very save has passed, the program is stored just as a deploy stores it. */
export async function markProven(tx: Tx, place: Place, saveId: string): Promise<void> {
  const stored = await storedAt(tx, place);
  if (stored?.unproven?.saveId !== saveId) return;
  const { unproven, ...value } = stored;
  await put(tx, place, { ...value, facts: { ...value.facts, isTool: unproven.isTool } });
}

/** `view` reads through `tx`. */
export async function remove(tx: Tx, view: View, place: Place): Promise<void> {
  assertInWorkingSpace(view, place);
  if (!(await storedAt(tx, place))) throw await missing(view, place);
  await removeEntry(tx, place.address.spaceId, { type: "program", name: place.name });
}

function put(tx: Tx, { address, name }: Place, value: ProgramValue, runId?: string): Promise<void> {
  return putEntry(tx, address.spaceId, { type: "program", name, value }, runId);
}
