// Reads a program's history. It loads Yjs, so import it lazily.

import { isDeepStrictEqual } from "node:util";
import { AnyrtError } from "../../base/errors.ts";
import { entryOf } from "../../language/program/paths.ts";
import { type Revision, readRevisions } from "../../spaces/atomic.ts";
import type { Work } from "../../work/work.ts";
import type { ProgramValue } from "../entries.ts";
import { readEntry, type View } from "../view.ts";
import { diffSources } from "./diff.ts";
import { missing, type Place } from "./place.ts";

export interface History {
  name: string;
  /** Oldest first, and never empty. */
  revisions: Revision[];
  /** What `use()` loads. Absent if the program is deleted. */
  current: Revision | undefined;
}

export async function readHistory(view: View, place: Place): Promise<History> {
  const value = await readEntry(view, place.space, "program", place.name);
  const stored = value === undefined ? undefined : (JSON.parse(value) as ProgramValue);
  const revisions = await readRevisions(view.db, place.address);
  const last = revisions.at(-1);
  // A staged program has the revision that its promotion would make.
  if (stored && view.trial?.target === place.space && !isDeepStrictEqual(stored.sources, last?.sources))
    revisions.push({ number: (last?.number ?? 0) + 1, savedAt: Date.now(), sources: stored.sources });
  if (revisions.length === 0) throw await missing(view, place);
  // After two replicas wrote at once, the winner need not be the last.
  const current = revisions.findLast(({ sources }) => isDeepStrictEqual(sources, stored?.sources));
  return { name: place.name, revisions, current };
}

/** With no number: the current one, or the last of a deleted program. */
export function revisionOf({ name, revisions, current }: History, number?: number): Revision {
  const found =
    number === undefined ? (current ?? revisions.at(-1)) : revisions.find((each) => each.number === number);
  if (found) return found;
  const kept = `${revisions[0]?.number} to ${revisions.at(-1)?.number}`;
  throw new AnyrtError("revision_not_found", `${name} has no revision ${number}. It has ${kept}.`);
}

interface RevisionSummary {
  revision: number;
  savedAt: string;
  runId?: string;
  current: boolean;
}

export function summariesOf({ revisions, current }: History): RevisionSummary[] {
  return revisions.map(({ number, savedAt, runId }) => ({
    revision: number,
    savedAt: new Date(savedAt).toISOString(),
    ...(runId && { runId }),
    current: number === current?.number,
  }));
}

interface ProgramText {
  spec: string;
  revision: number;
  /** Of the main file. */
  source: string;
  /** The other files, by path from the main one. */
  files: Record<string, string>;
  deleted: boolean;
}

export function textOf(history: History, number?: number): ProgramText {
  const revision = revisionOf(history, number);
  const { [entryOf(revision)]: source = "", ...files } = revision.sources;
  return { spec: history.name, revision: revision.number, source, files, deleted: !history.current };
}

/** A unified diff. `to` defaults to the current revision, and `from` to the one before `to`. */
export function diffOf(
  history: History,
  { from, to }: { from?: number; to?: number },
  work: Work,
): Promise<string> {
  const after = revisionOf(history, to);
  const isFirst = from === undefined && after.number === 1;
  const before = isFirst ? undefined : revisionOf(history, from ?? after.number - 1);
  return work.run(diffSources, { olds: before?.sources ?? {}, news: after.sources });
}
