import type { ProgressBar, StatusLine } from "../effects/activity/stored.ts";
import type { Reply, Usage } from "../effects/llm/messages.ts";
import type { RunEvent } from "../runs/request.ts";
import type { Interrupt } from "../runs/results/result.ts";
import type { PlanStep } from "./notes.ts";

export type TurnEvent = { runId: string } & (
  | { type: "turn_start"; chat: string }
  /** The run is stored, and waits for its kernel or its chat. */
  | { type: "queued" }
  | { type: "text" | "reasoning"; delta: string }
  /** The step starts over, so the deltas since the last `step_end` are void. */
  | { type: "retry"; attempt: number; delayMs: number; reason: string }
  /** `usage` is the turn's so far. */
  | { type: "step_end"; model: string; stop: Reply["stop"]; usage: Usage }
  | { type: "cell_start"; callId: string; code: string }
  | { type: "cell_end"; callId: string; cellRunId: string; status: "ok" | "error"; digest: string }
  /** An effect of a cell has ended. Only a cell's first 100 are told. */
  | { type: "effect"; name: string; label: string; class?: "read" | "mutate"; error?: string }
  | { type: "interrupt"; interrupt: Interrupt }
  /** It was answered, has expired or was given up. */
  | { type: "interrupt_end"; id: string }
  | ({ type: "progress" } & ProgressBar)
  | { type: "plan"; steps: PlanStep[] }
  /** An empty line clears it. */
  | ({ type: "status" } & StatusLine)
);

const TURN_EVENTS: Record<TurnEvent["type"], true> = {
  queued: true,
  turn_start: true,
  text: true,
  reasoning: true,
  retry: true,
  step_end: true,
  cell_start: true,
  cell_end: true,
  effect: true,
  interrupt: true,
  interrupt_end: true,
  progress: true,
  plan: true,
  status: true,
};

export function turnEventsTo(listener: ((event: TurnEvent) => void) | undefined): (event: RunEvent) => void {
  return (event) => {
    if (Object.hasOwn(TURN_EVENTS, event.type)) listener?.(event as RunEvent & TurnEvent);
  };
}
