// A filter may pass over every run of a home, so the runs are searched a slice of time at once.

import type { Db } from "../../store/schema.ts";
import type { Work } from "../../work/work.ts";
import { findRun, findRuns, getRun, type RunFilter, type RunRow, startBack } from "../table.ts";

const RUNS_PER_SLICE = 1000;

/** SQLite knows the case of ASCII alone, so any other character matches all here, and is compared afterwards. */
function patternOf(word: string): string {
  return `%${word.replace(/[^ -~]+|[\\%]/g, "%")}%`.replace(/%+/g, "%");
}

/** Newest first. `query` is a run's id, or words that are all in its title. */
export async function searchRuns(
  db: Db,
  work: Work,
  { query = "", ...filter }: RunFilter & { query?: string },
): Promise<RunRow[]> {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0 && !filter.kind && !filter.state) return findRuns(db, filter);
  const named = /^\s*run_\w+\s*$/.test(query) && (await findRun(db, query.trim()));
  if (named && (filter.space ?? named.space) === named.space) return filter.before ? [] : [named];

  const found: RunRow[] = [];
  const narrowed = { ...filter, titleLike: words.map(patternOf), limit: Number.MAX_SAFE_INTEGER };
  let to = filter.before ? (await getRun(db, filter.before)).started_at + 1 : Number.MAX_SAFE_INTEGER;
  while (to > 0 && found.length < filter.limit) {
    await work.pause();
    const from = (await startBack(db, { ...filter, started: { from: 0, to } }, RUNS_PER_SLICE)) ?? 0;
    const rows = await findRuns(db, { ...narrowed, started: { from, to } });
    found.push(...rows.filter(({ title }) => words.every((word) => title.toLowerCase().includes(word))));
    to = from;
  }
  return found.slice(0, filter.limit);
}
