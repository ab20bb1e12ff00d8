// A run's records, as people and programs read them.

import { decodeAsJson, type Json } from "../../base/codec.ts";
import { releasesAt } from "../../catalog/releases.ts";
import type { Outcome } from "../../kernel/protocol.ts";
import type { Db } from "../../store/schema.ts";
import { failedChildrenOf, getRun, type RunRow, withPlan } from "../table.ts";
import type { AnswerRecord, StepRecord, TraceRecord } from "../trace/records.ts";
import type { EffectEntry, RunSummary, SpanEntry, Trace, TraceEntry } from "../trace/types.ts";
import { readRecords } from "./records.ts";
import { storedConclusion, storedResult } from "./results.ts";

export async function readTrace(db: Db, runId: string): Promise<Trace> {
  const { row, plan } = await withPlan(db, await getRun(db, runId));
  const { task } = plan;
  const records = await readRecords(db, row.id);
  const entries = entriesOf(records);
  const releases = await releasesAt(db, row.space, catalogVersionsIn(records, entries));
  return {
    ...summaryOf(row),
    ...(task.kind === "cell" ? { source: task.source } : { spec: task.spec, args: jsonOf(task.args) }),
    timezone: plan.timezone ?? "UTC",
    ...(releases.length > 0 && { releases }),
    entries: await withChildErrors(db, row, entries),
    ...(row.status !== "running" && { result: await storedResult(db, row) }),
  };
}

function catalogVersionsIn(records: TraceRecord[], entries: TraceEntry[]): string[] {
  const answers = entries.map((entry) =>
    entry.type === "effect" && entry.name === "catalog.use" ? entry.output : null,
  );
  return [
    ...records.flatMap((record) => (record.type === "step" && record.catalog) || []),
    ...answers.flatMap((answer) => (answer as { version?: string } | null | undefined)?.version ?? []),
  ];
}

/** An effect that hands on its child's failure as a value, as a turn's cell does, has itself gone well. */
async function withChildErrors(db: Db, parent: RunRow, entries: TraceEntry[]): Promise<TraceEntry[]> {
  const failed = new Map((await failedChildrenOf(db, parent.id)).map((child) => [child.id, child]));
  for (const entry of entries) {
    const child = entry.type === "effect" && failed.get(entry.childRunId ?? "");
    if (child) entry.childError = (await storedConclusion(db, child)).error;
  }
  return entries;
}

export function summaryOf(row: RunRow): RunSummary {
  return {
    runId: row.id,
    ...(row.parent_id !== null && { parentId: row.parent_id }),
    kind: row.kind,
    title: row.title,
    space: row.space,
    status: row.status,
    ...(row.mishap === "stopped" && { isStopped: true }),
    ...(row.mishap === "cell" && { hasFailedCell: true }),
    fuel: row.fuel,
    startedAt: isoOf(row.started_at),
    ...(row.ended_at !== null && { endedAt: isoOf(row.ended_at) }),
  };
}

function entriesOf(records: TraceRecord[]): TraceEntry[] {
  const entries: TraceEntry[] = [];
  const spans = new Map<number, SpanEntry>();
  const effects = new Map<number, EffectEntry>();
  let burnt = 0;

  function addStep({ events, at, fuel, failure }: StepRecord): void {
    burnt += fuel;
    for (const event of events) {
      if (event.type === "output") entries.push({ type: "output", text: event.payload ?? "" });
      if (event.type === "open") {
        const { span: id, parent, name, kind } = event;
        spans.set(id, { type: "span", id, parent, name, kind, status: "open", startedAt: isoOf(at) });
        entries.push(spans.get(id) as SpanEntry);
      }
      if (event.type === "close")
        Object.assign(spans.get(event.span) ?? {}, {
          status: event.failed ? "error" : "ok",
          endedAt: isoOf(at),
        });
      // The effects of a step that was stopped were never started.
      if (event.type === "call" || (event.type === "effect" && !failure)) {
        const { name, span, payload } = event;
        const entry: EffectEntry = {
          type: "effect",
          name,
          span,
          input: jsonOf(payload),
          status: "open",
          startedAt: isoOf(at),
          fuel: burnt,
        };
        if (event.type === "call") Object.assign(entry, { class: "read" }, fieldsOf(event.answer));
        else effects.set(event.n, Object.assign(entry, { n: event.n }));
        entries.push(entry);
      }
    }
  }

  function addAnswer({ type: _type, n, at, ...answer }: AnswerRecord): void {
    const effect = effects.get(n);
    if (effect) effect.answers = [...(effect.answers ?? []), { ...answer, at: isoOf(at) }];
  }

  for (const record of records) {
    if (record.type === "step") addStep(record);
    if (record.type === "intent") Object.assign(effects.get(record.n) ?? {}, { class: "mutate" });
    if (record.type === "answer") addAnswer(record);
    if (record.type === "charge") burnt += record.fuel;
    if (record.type === "outcome") {
      burnt += (record.fuel ?? 0) + (record.child?.fuel ?? 0);
      const ended = { class: record.class, endedAt: isoOf(record.at), childRunId: record.child?.runId };
      Object.assign(effects.get(record.n) ?? {}, ended, { charge: record.fuel }, fieldsOf(record.outcome));
    }
  }
  return entries;
}

function fieldsOf(outcome: Outcome): Pick<EffectEntry, "status" | "output" | "error"> {
  return "error" in outcome
    ? { status: "error", error: outcome.error }
    : { status: "ok", output: jsonOf(outcome.value) };
}

function jsonOf(text: string | undefined): Json | undefined {
  return text === undefined ? undefined : decodeAsJson(text);
}

function isoOf(time: number): string {
  return new Date(time).toISOString();
}
