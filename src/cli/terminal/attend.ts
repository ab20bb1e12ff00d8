import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "../../api/portable/api.ts";
import type { ResumeOptions } from "../../api/portable/link.ts";
import type { RunResult } from "../../runs/results/result.ts";
import { isRefusal } from "../output.ts";
import { type Asking, ask, canAsk } from "./questions.ts";

const POLL_MS = 500;

type Suspended = Extract<RunResult, { status: "suspended" }>;

interface Attending extends Asking, Pick<ResumeOptions, "onEvent"> {
  runtime: Pick<Api, "resolve" | "resume" | "cancel">;
  /** Called whenever the run is found to be suspended. */
  onPause?(): void;
}

/** Sees a run through its approvals, forms and sleeps. It stays suspended if the input ends, or nobody is there. */
export async function attend(first: RunResult, attending: Attending): Promise<RunResult> {
  const { runtime, screen, input, signal, onEvent } = attending;
  let result = first;
  let told = "";
  let namedNoWait = false;
  while (result.status === "suspended" && input.isAttended && !input.hasEnded) {
    if (signal.aborted) return runtime.cancel(result.runId);
    attending.onPause?.();
    const question = result.interrupts.find(canAsk);
    if (question) {
      const answer = await ask(question, attending);
      if (!answer) continue;
      const { runId } = result;
      result = await runtime.resolve(question.id, answer, { signal, onEvent }).catch((error: unknown) => {
        // The answer does not fit the form, or someone else was first.
        if (!isRefusal(error)) throw error;
        screen.log(error.message, "red");
        return runtime.resume(runId, { signal, onEvent });
      });
    } else {
      // A sleep that has just ended is not listed either, and one resume tells the two apart.
      const namesNoWait = result.interrupts.length === 0 && !result.wakesAt;
      const waits = namesNoWait && !namedNoWait ? told : waitsOf(result);
      namedNoWait = namesNoWait;
      if (waits !== told) {
        for (const link of linksOf(result)) screen.log(link);
        screen.log(`Waiting for ${waits}. Ctrl-C cancels.`, "dim");
      }
      told = waits;
      await sleep(POLL_MS);
      if (!input.hasEnded) result = await runtime.resume(result.runId, { signal, onEvent });
    }
  }
  return result;
}

function linksOf({ interrupts }: Suspended): string[] {
  return interrupts
    .filter(({ kind }) => kind === "sign_in")
    .map(({ input }) => `Sign in to ${Object(input).service} at:\n\n  ${Object(input).url}\n`);
}

function waitsOf({ interrupts, wakesAt }: Suspended): string {
  const waits = interrupts.map(
    ({ id, kind, tool }) => `${kind === "sign_in" ? "the sign-in to" : "the result of"} ${tool} (${id})`,
  );
  if (wakesAt) waits.push(`a sleep that ends at ${new Date(wakesAt).toLocaleString()}`);
  return waits.join(" and ") || "a process that has the tools which it began with";
}
