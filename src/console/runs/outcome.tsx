import type { VNode } from "preact";
import { statusOf } from "../data/run-status.ts";
import type { RunSummary } from "../data/types.ts";
import type { Outcome } from "../data/use-outcome.ts";
import { Badge, Status } from "../ui/notice.tsx";
import { ResultView } from "../ui/output.tsx";
import { InterruptCard } from "./interrupt-card.tsx";

/** A run's result so far, and what it waits for. */
export function OutcomeView({ outcome }: { outcome: Outcome }): VNode {
  return (
    <>
      {outcome.status !== "running" && <ResultView result={outcome} />}
      {outcome.status === "suspended" &&
        outcome.interrupts.map((interrupt) => <InterruptCard key={interrupt.id} interrupt={interrupt} />)}
    </>
  );
}

export function RunStatus({ run }: { run: RunSummary }): VNode {
  return (
    <>
      {!(run.hasFailedCell && run.status === "ok") && <Status of={statusOf(run)} />}{" "}
      {run.hasFailedCell && <Badge tone="bad">A cell failed</Badge>}
    </>
  );
}
