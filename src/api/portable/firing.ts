import type { RunResult } from "../../runs/results/result.ts";
import { type Outputs, ROUTES } from "./generated.ts";
import type { Link, Outcome, ResumeOptions } from "./link.ts";
import { outcome } from "./outcomes.ts";
import { pause } from "./timing.ts";

const POLL_MS = 250;

/** Fires a trigger, and follows the firing to its result. One that is queued has no run until it is started. */
export function fireTrigger(
  link: Link,
  name: string,
  { signal, onEvent }: ResumeOptions,
): Promise<RunResult> {
  return link.wait(ROUTES["triggers.fire"], { name }, { signal, onEvent }, async (reply, listening) => {
    const first = reply as Outcome;
    if (first.status !== "running") return first;
    const firing = async (): Promise<Outputs["triggers.get"]["firings"][number] | undefined> =>
      (await link.call(ROUTES["triggers.get"], { name })).firings.find(({ runId }) => runId === first.runId);
    while ((await firing())?.status === "queued") {
      if (signal?.aborted) throw link.error("cancelled", `The firing stays queued, as ${first.runId}.`);
      await pause(POLL_MS, signal);
    }
    return outcome(link, first, listening).catch(async (error: unknown) => {
      const cause = (await firing())?.error;
      throw cause ? link.error("trigger_failed", cause) : error;
    });
  });
}
