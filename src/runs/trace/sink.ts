import type { RunEvent } from "../request.ts";
import type { RunResult } from "../results/result.ts";
import type { CommitPoint } from "./journal.ts";
import type { EffectClass } from "./records.ts";

export type RunNotice =
  /** An event of the run or of a child, in the form that users see. */
  | { type: "event"; event: RunEvent }
  /** Any process can now find the run by its id. */
  | { type: "stored" }
  /** The journal has committed, and not yet waited for the disk. */
  | { type: "commit"; point: CommitPoint }
  | { type: "effect"; name: string; class: EffectClass | undefined; failed: boolean; ms: number }
  /** The run has ended or is suspended. `fuel` and `ms` are its own, since this process took it up. */
  | { type: "result"; result: RunResult; fuel: number; ms: number };

/** Where a run tells all that happens to it. None of that is part of its trace. */
export interface RunSink {
  tell(notice: RunNotice): void;
}
