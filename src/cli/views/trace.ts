import type { Json } from "../../base/codec.ts";
import { grouped } from "../../base/measure.ts";
import type { AnswerEntry, EffectEntry, SpanEntry, Trace, TraceEntry } from "../../runs/trace/types.ts";
import { indented } from "../text.ts";

const MAX_VALUE_CHARS = 100;
const SPAN_ENDS: Record<SpanEntry["status"], string> = { ok: "", error: " failed", open: " unfinished" };

/** A run as text: each span with what happened inside it, indented below. */
export function renderTrace(trace: Trace, isFull: boolean): string {
  const { runId, kind, status, fuel, startedAt, parentId, source, spec, args, entries, result } = trace;
  const cut = (text: string): string =>
    isFull || text.length <= MAX_VALUE_CHARS ? text : `${text.slice(0, MAX_VALUE_CHARS).toWellFormed()}…`;
  const shown = (value: Json | undefined): string => cut(JSON.stringify(value) ?? "");

  function effectLine({
    name,
    input,
    output,
    error,
    status,
    childRunId,
    answers = [],
    ...rest
  }: EffectEntry): string {
    const outcome = error ? `failed: ${cut(error.message)}` : shown(output) || "done";
    const facts = [
      rest.n && `#${rest.n}`,
      rest.class,
      durationOf(rest),
      childRunId,
      ...answers.map(answerText),
    ].filter(Boolean);
    return `${name}(${shown(input)}) → ${status === "open" ? "no outcome" : outcome}  [${facts.join(", ")}]`;
  }

  function lineOf(entry: TraceEntry): string {
    if (entry.type === "effect") return effectLine(entry);
    if (entry.type === "output") return `console: ${cut(entry.text.replaceAll("\n", " "))}`;
    return `${entry.name} [${entry.kind}]${SPAN_ENDS[entry.status]}`;
  }

  const facts = [
    `${kind} ${runId}`,
    status,
    `${grouped(fuel)} fuel`,
    durationOf(trace),
    `started ${startedAt}`,
    ...(trace.releases ?? []).map(
      ({ target, number, isStaged }) => `${isStaged ? "staged " : ""}release ${number} of ${target}`,
    ),
  ];
  return [
    [...facts, parentId && `child of ${parentId}`].filter(Boolean).join(", "),
    source === undefined ? `${spec} main(${shown(args)})` : indented(source.trimEnd(), "> "),
    nested(entries)
      .map(({ entry, depth }) => "  ".repeat(Math.min(depth, 40)) + lineOf(entry))
      .join("\n"),
    result?.digest,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function answerText({ approved, by, isStanding }: AnswerEntry): string {
  const who = by ? ` by ${by.name ? `${by.name} (${by.token})` : by.token}` : "";
  return `${approved ? "approved" : "refused"}${who}${isStanding ? " earlier" : ""}`;
}

function durationOf({ startedAt, endedAt }: { startedAt: string; endedAt?: string }): string | undefined {
  return endedAt && `${grouped(Date.parse(endedAt) - Date.parse(startedAt))} ms`;
}

/** Depth first, without recursion: spans nest as deeply as a program's calls do. */
function nested(entries: TraceEntry[]): { entry: TraceEntry; depth: number }[] {
  const inside = new Map<number | undefined, TraceEntry[]>();
  for (const entry of entries) {
    const span = entry.type === "output" ? undefined : entry.type === "span" ? entry.parent : entry.span;
    if (!inside.get(span)?.push(entry)) inside.set(span, [entry]);
  }
  const lines: { entry: TraceEntry; depth: number }[] = [];
  const stack: typeof lines = [];
  const enter = (span: number | undefined, depth: number): void => {
    for (const entry of inside.get(span)?.reverse() ?? []) stack.push({ entry, depth });
    inside.delete(span);
  };
  enter(undefined, 0);
  for (let next = stack.pop(); next; next = stack.pop()) {
    lines.push(next);
    if (next.entry.type === "span") enter(next.entry.id, next.depth + 1);
  }
  return lines;
}
