import { AnyrtError } from "../../base/errors.ts";
import { FULL_SHARE, type Limits } from "../../base/limits.ts";
import { grouped } from "../../base/measure.ts";
import type { StepReport } from "../../kernel/protocol.ts";
import type { RunError, RunErrorCode } from "./result.ts";

/** An end that the host decided. */
export interface Failure extends Omit<RunError, "name"> {
  rolledBack: boolean;
}

function limit(code: RunErrorCode, message: string): Failure {
  return { code, message, rolledBack: true };
}

export function cancelled(): Failure {
  return limit("cancelled", "The run was cancelled.");
}

/** A reason not to start a run, which a wait in the queue does not change. */
export function isRefusal(error: unknown): error is AnyrtError {
  return (
    error instanceof AnyrtError && ["kernel_busy", "quota_exceeded", "token_revoked"].includes(error.code)
  );
}

export function notStarted({ code, message }: AnyrtError): Failure {
  return { code: "not_started", thrownCode: code, message, rolledBack: false };
}

/** For the caller of a stored run that a full disk has stopped. Starting the run again would make its writes twice. */
export function waitsForRoom(fault: AnyrtError, runId: string): AnyrtError {
  const advice = `Run ${runId} then goes on by itself, so do not start it again.`;
  return new AnyrtError(fault.code, `${fault.message} ${advice}`, { cause: fault });
}

export function timedOut({ timeoutMs }: Limits): Failure {
  return limit("timeout", `The run took more than ${grouped(timeoutMs)} ms. Do less in one cell.`);
}

export function tooManyEffects({ effects }: Limits): Failure {
  return limit(
    "too_large",
    `The run made more than ${grouped(effects)} effects. Batch them, or use several cells.`,
  );
}

export function tooCostlyEffects({ fuel }: Limits): Failure {
  const advice = "Narrow its queries, simplify their patterns, or read and write less in one cell.";
  return limit(
    "out_of_fuel",
    `The run burnt all its ${grouped(fuel)} fuel, most of it in calls to the host. ${advice}`,
  );
}

export function movedTooMuch({ traceBytes }: Limits): Failure {
  return limit(
    "too_large",
    `The run's effects moved more than ${grouped(traceBytes)} bytes. Use several cells.`,
  );
}

export function tooMuchInFlight(cause: string): Failure {
  return limit("too_large", cause);
}

export function tooFull({ memoryMiB }: Limits): Failure {
  const share = `${FULL_SHARE * 100}% of the kernel's ${memoryMiB} MiB`;
  return limit(
    "out_of_memory",
    `The run would leave more than ${share} in use. Set large variables to null.`,
  );
}

export function sourceTooLarge({ sourceBytes }: Limits): Failure {
  const message = `The code is larger than ${grouped(sourceBytes)} bytes. Load data through a program instead.`;
  return { code: "too_large", message, rolledBack: false };
}

export function notRebuilt(cause: string): Failure {
  return limit(
    "exception",
    `The run began on another version of the engine, and cannot go on here: ${cause}`,
  );
}

export function keptDying(deaths: number): Failure {
  return diedOf(`${deaths} times while this run was under way, with no progress between`);
}

export function keptDyingInWrites(deaths: number): Failure {
  return diedOf(`${deaths} times in a row during a write of this run`);
}

function diedOf(when: string): Failure {
  const advice = "Do not repeat it as it is: look for a call that crashes the host or fills its memory.";
  return limit("exception", `The host's process died ${when}, so the run was given up. ${advice}`);
}

export function stopped({ reason, detail }: NonNullable<StepReport["stop"]>, limits: Limits): Failure {
  switch (reason) {
    case "out_of_fuel":
      return limit(
        reason,
        `The run burnt all its ${grouped(limits.fuel)} fuel. Look for a loop without an end, or do less in one cell.`,
      );
    case "out_of_memory":
      return limit(
        reason,
        `The kernel needed more than its ${limits.memoryMiB} MiB. Hold less data at once.`,
      );
    case "too_large":
      return movedTooMuch(limits);
    case "interrupted":
      return cancelled();
    case "stack_overflow":
      return limit(
        "exception",
        "The engine's stack overflowed. Look for recursion without an end, or nest less.",
      );
    case "broken":
      return limit("exception", `The kernel broke: ${detail}. Leave the built-ins as they are.`);
  }
}
