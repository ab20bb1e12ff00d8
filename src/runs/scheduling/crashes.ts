// Counts how often a run's process has died under it, so that a run which kills its process is not taken up for ever.

import { sha256 } from "../../base/ids.ts";
import { unpack } from "../../store/packed.ts";
import type { Db } from "../../store/schema.ts";
import type { Work } from "../../work/work.ts";
import { type Failure, keptDying, keptDyingInWrites } from "../results/failures.ts";
import { batchesAfter } from "../stored/records.ts";
import { type RunRow, unfinishedChildrenOf } from "../table.ts";
import type { GuestEvent, TraceRecord } from "../trace/records.ts";
import { advance, newRunState, OUTCOME_UNKNOWN, type RunState } from "../trace/run-state.ts";

const MAX_IN_PLACE = 3;
/** More, because a healthy run that writes all the time is cut off in a write by most deaths. */
const MAX_IN_WRITES = 10;
/** A life that stored more batches than this did more than to try one write again. */
const MAX_BATCHES_OF_A_RETRY = 8;
const BATCHES_PER_PAGE = 20;

/** The column `deaths` of a run, as JSON. */
export interface Deaths {
  /** How many records were stored at the last death. */
  records: number;
  /** Changes when an unfinished child stores records, or has a death counted against itself. */
  children: string;
  /** The deaths in a row with neither of those changed. */
  inPlace: number;
  /** The deaths in a row that cut a write off, with no write ended between. Each try adds records. */
  inWrites: number;
}

/** The run's count, with one more death. */
export async function withAnotherDeath(db: Db, row: RunRow): Promise<Deaths> {
  const before = row.deaths ? (JSON.parse(row.deaths) as Deaths) : undefined;
  const [records, children] = [await storedRecordsOf(db, row.id), await childrenHashOf(db, row.id)];
  if (!before) return { records, children, inPlace: 1, inWrites: 1 };
  if (records === before.records)
    return { ...before, children, inPlace: children === before.children ? before.inPlace + 1 : 1 };
  const isRetry = await hasOnlyBegunWrites(db, row.id, before.records, records);
  return { records, children, inPlace: 1, inWrites: isRetry ? before.inWrites + 1 : 1 };
}

/** What the run must end with, if it has had its last life. */
export function verdictOn({ inPlace, inWrites }: Deaths): Failure | undefined {
  if (inPlace >= MAX_IN_PLACE) return keptDying(MAX_IN_PLACE);
  return inWrites >= MAX_IN_WRITES ? keptDyingInWrites(MAX_IN_WRITES) : undefined;
}

export function hasOneLifeLeft(deaths: Deaths): boolean {
  return !verdictOn(deaths) && deaths.inPlace === MAX_IN_PLACE - 1;
}

export async function storedRecordsOf(db: Db, runId: string): Promise<number> {
  const query = db.selectFrom("records").select("seq").where("run_id", "=", runId);
  return (await query.orderBy("seq", "desc").limit(1).executeTakeFirst())?.seq ?? 0;
}

/** A child's death is counted as it is resumed. So the hash stays the same only if its parent died before it came to the child. */
async function childrenHashOf(db: Db, runId: string): Promise<string> {
  const marks: unknown[] = [];
  for (const child of await unfinishedChildrenOf(db, runId))
    marks.push([child, await storedRecordsOf(db, child.id)]);
  return sha256(JSON.stringify(marks));
}

async function hasOnlyBegunWrites(db: Db, runId: string, from: number, to: number): Promise<boolean> {
  const batches = await batchesAfter(db, runId, from, MAX_BATCHES_OF_A_RETRY);
  if (batches.at(-1)?.seq !== to) return false;
  const records = batches.flatMap(({ body }) => JSON.parse(body) as TraceRecord[]);
  return records.some(({ type }) => type === "intent") && !records.some(endsWrite);
}

function endsWrite(record: TraceRecord): boolean {
  if (record.type !== "outcome" || record.class !== "mutate") return false;
  return !("error" in record.outcome) || record.outcome.error.code !== OUTCOME_UNKNOWN;
}

/** Enough of a run's state to fail it: its writes, output and fuel. No image or result is read. */
export async function outlineOf(db: Db, runId: string, work: Work): Promise<RunState> {
  const state = newRunState();
  for (;;) {
    const batches = await batchesAfter(db, runId, state.records, BATCHES_PER_PAGE);
    if (batches.length === 0) return state;
    for (const { body } of batches) {
      const records = JSON.parse(body) as TraceRecord[];
      // A long list of events is itself in blobs.
      for (const record of records) {
        if (record.type === "step" && !Array.isArray(record.events))
          [record.events] = await unpack<[GuestEvent[]]>(db, JSON.stringify([record.events]));
      }
      const outline = records.map(withoutData);
      for (const record of await unpack<TraceRecord[]>(db, JSON.stringify(outline))) advance(state, record);
      await work.pause();
    }
  }
}

/** The long strings of `record` are still references to blobs. */
function withoutData(record: TraceRecord): object {
  if (record.type === "compiled") return { type: "compiled" };
  if (record.type === "outcome" && !("error" in record.outcome)) return { ...record, outcome: {} };
  if (record.type !== "step") return record;
  return { ...record, upgrades: undefined, events: record.events.flatMap(eventWithoutData) };
}

function eventWithoutData(event: GuestEvent): GuestEvent[] {
  if (event.type === "effect") return [{ ...event, payload: undefined }];
  return event.type === "output" || event.type === "note" ? [event] : [];
}
