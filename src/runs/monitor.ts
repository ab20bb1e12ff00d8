import type { EventEmitter } from "node:events";
import type { RunIdentity } from "./table.ts";
import type { CommitPoint } from "./trace/journal.ts";
import type { Plan } from "./trace/records.ts";
import type { RunNotice } from "./trace/sink.ts";

/** What happens in this process, for metrics and exported spans. A listener must not throw. */
export type Monitor = EventEmitter<{
  run: [Extract<RunNotice, { type: "result" }> & { row: RunIdentity; plan: Plan }];
  effect: [Extract<RunNotice, { type: "effect" }>];
  /** Tests inject faults here. */
  commit: [{ runId: string; point: CommitPoint }];
  tokens: [{ inputTokens: number; outputTokens: number; cachedTokens: number }];
  request: [{ method: string; route: string; status: number; ms: number }];
}>;
