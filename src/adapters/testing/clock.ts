import { setImmediate as nextTurn, setTimeout as realSleep } from "node:timers/promises";
import { z } from "zod";
import { parseArgument } from "../../base/arguments.ts";
import type { EffectContext } from "../../effects/effect.ts";
import type { System } from "../../runtime.ts";

const POLL_MS = 1;

/** A step of guest code, or an effect other than a sleep. */
interface Work {
  /** A step does not name its run, so it holds up every timer. */
  runId?: string;
  /** The outcome is on its way to the guest, and the effect counts until the next step starts. */
  hasOutcome?: boolean;
}

/**
 * Stands still, and jumps to a timer's time once its run has nothing else to do. If it jumped sooner, every
 * `AbortSignal.timeout()` would fire before the mock that it guards had answered.
 */
export class FixedClock {
  #time: number;
  readonly #work: Set<Work> = new Set();

  constructor(time: number) {
    this.#time = time;
  }

  readonly now = (): number => this.#time;

  readonly advance = (ms: number): void => {
    this.#time += parseArgument("time to advance", z.int().min(0), ms);
  };

  /** Beside a mock that never answers, a timer takes its real time. */
  readonly sleep = async ({ until }: { until: number }, { runId, signal }: EffectContext): Promise<void> => {
    const realEnd = performance.now() + until - this.#time;
    const isBusy = (): boolean => [...this.#work].some((work) => (work.runId ?? runId) === runId);
    await nextTurn(undefined, { signal });
    while (this.#time < until && isBusy() && performance.now() < realEnd) {
      await realSleep(POLL_MS, undefined, { signal });
    }
    this.#time = Math.max(this.#time, until);
  };

  watch({ kernels, broker }: System): void {
    const step = kernels.step.bind(kernels);
    const pass = broker.pass.bind(broker);
    kernels.step = (...given) => {
      for (const work of this.#work) if (work.hasOutcome) this.#work.delete(work);
      const work: Work = {};
      this.#work.add(work);
      return step(...given).finally(() => this.#work.delete(work));
    };
    broker.pass = async (call) => {
      const work: Work = { runId: call.run.id };
      if (call.pending.name !== "sleep") this.#work.add(work);
      try {
        const passed = await pass(call);
        work.hasOutcome = passed.status === "done";
        return passed;
      } finally {
        if (!work.hasOutcome) this.#work.delete(work);
      }
    };
  }
}
