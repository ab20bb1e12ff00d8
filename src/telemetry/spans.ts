// Turns a stored trace into OpenTelemetry spans. Their ids derive from those of the runs, so the parts of a tree that
// ended in different processes make one trace. No code, input, output or message is among the attributes.

import type { Attributes } from "@opentelemetry/api";
import { derivedId, sha256 } from "../base/ids.ts";
import type { RunIdentity } from "../runs/table.ts";
import type { Trace } from "../runs/trace/types.ts";

const MAX_SPANS_PER_RUN = 1000;

export interface ExportedSpan {
  id: string;
  parentId: string | undefined;
  name: string;
  startedAt: string;
  endedAt: string;
  failed: boolean;
  attributes: Attributes;
}

export function traceIdOf({ root_id }: RunIdentity): string {
  return sha256(root_id).slice(0, 32);
}

function spanId(...parts: (string | number)[]): string {
  return sha256(JSON.stringify(parts)).slice(0, 16);
}

/** `trace` has ended. */
export function spansOf(trace: Trace, agent: string | undefined): ExportedSpan[] {
  const { runId, result, endedAt = trace.startedAt } = trace;
  const within = (span: number | undefined): string => spanId(runId, span ?? "run");
  // A child knows only its own id, which derives from the effect that started it.
  const starterOf = (childId: string): string => spanId(childId, "starter");
  const inner = trace.entries.filter((entry) => entry.type !== "output");
  const spans = inner.slice(0, MAX_SPANS_PER_RUN).map((entry, index): ExportedSpan => {
    const { name, startedAt, status } = entry;
    const common = { name, startedAt, endedAt: entry.endedAt ?? endedAt, failed: status === "error" };
    if (entry.type === "span") {
      const attributes = { "anyrt.span.kind": entry.kind };
      return { ...common, id: within(entry.id), parentId: within(entry.parent), attributes };
    }
    const attributes = { "anyrt.effect.class": entry.class, "error.type": entry.error?.code };
    const ids =
      entry.n === undefined
        ? { id: spanId(runId, "call", index), endedAt: startedAt }
        : { id: starterOf(derivedId("run", runId, entry.n)) };
    return { ...common, ...ids, parentId: within(entry.span), attributes };
  });
  const run: ExportedSpan = {
    id: within(undefined),
    parentId: trace.parentId && starterOf(runId),
    name: trace.kind === "program" ? `program ${trace.spec}` : trace.kind,
    startedAt: trace.startedAt,
    endedAt,
    failed: trace.status === "error",
    attributes: {
      "anyrt.run.id": runId,
      "anyrt.space": trace.space,
      "anyrt.agent": agent,
      "anyrt.fuel": trace.fuel,
      "anyrt.dropped_spans": inner.length - spans.length || undefined,
      "error.type": result?.status === "error" ? result.error.code : undefined,
    },
  };
  return [run, ...spans];
}
