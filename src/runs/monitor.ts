import type { EventEmitter } from "node:events";
import type { EffectClass } from "./effects/effect.ts";
import type { RunResult } from "./results/result.ts";
import type { RunRow } from "./table.ts";
import type { CommitPoint } from "./trace/journal.ts";

/** What happens in this process, for metrics and exported spans. A listener must not throw. */
export type Monitor = EventEmitter<{
  /** It has ended or was parked. `fuel` and `ms` are its own, since this process took it up. */
  run: [{ row: RunRow; result: RunResult; fuel: number; ms: number }];
  effect: [{ name: string; class: EffectClass | undefined; failed: boolean; ms: number }];
  /** A run's journal has committed, and not yet waited for the disk. Tests inject faults here. */
  commit: [{ runId: string; point: CommitPoint }];
  tokens: [{ inputTokens: number; outputTokens: number; cachedTokens: number }];
  request: [{ method: string; route: string; status: number; ms: number }];
}>;
