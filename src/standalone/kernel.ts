import { z } from "zod";
import { givenLimits, parseArgument } from "../base/arguments.ts";
import { AnyrtError } from "../base/errors.ts";
import type { Limits } from "../base/limits.ts";
import { strict } from "../base/strict.ts";
import { timeZoneSchema } from "../base/time-zone.ts";
import { Turnstile } from "../base/turnstile.ts";
import { WORKING_SPACE } from "../catalog/entries.ts";
import type { KernelState } from "../kernel/state.ts";
import { RunControl } from "../runs/effects/live-run.ts";
import { Execution, type RunKernel } from "../runs/executing/execution.ts";
import { resultOf } from "../runs/results/digest.ts";
import { cancelled } from "../runs/results/failures.ts";
import type { Interrupt, RunResult } from "../runs/results/result.ts";
import { type Plan, planOf } from "../runs/trace/records.ts";
import { conclude } from "../runs/trace/run-state.ts";
import type { Boot, SharedEngine } from "./engine.ts";
import { type KernelHost, randomHex } from "./host.ts";
import { MemoryJournal, unknownInterrupt } from "./journal.ts";
import { promptFor } from "./prompt.ts";
import { type Snapshot, save } from "./saved.ts";
import type { Approval, CellOptions, Kernel, ResumeOptions } from "./types.ts";

const text = z.string();
const zone = timeZoneSchema.optional();
const resumeOptions = strict({ signal: z.instanceof(AbortSignal).optional() });
const approvalSchema = strict({ approved: z.boolean(), reason: z.string().max(10_000).optional() });

const NO_SINK = { tell(): void {} };

/** A cell that has not ended. */
interface Cell {
  id: string;
  plan: Plan;
  journal: MemoryJournal;
  /** What a rollback goes back to. */
  before: KernelState;
  /** Absent while it is suspended. */
  control?: RunControl;
}

interface Parts {
  shared: SharedEngine;
  host: KernelHost;
  limits: Limits;
  key: string | undefined;
}

export class StandaloneKernel implements Kernel {
  readonly #parts: Parts;
  readonly #boot: Boot;
  readonly #turnstile = new Turnstile();
  #state: KernelState;
  #cell: Cell | undefined;
  #isClosed = false;

  constructor(parts: Parts, { boot, state, unfinished }: Omit<Snapshot, "timezone">) {
    this.#parts = parts;
    this.#boot = boot;
    this.#state = state;
    this.#cell = unfinished && {
      ...unfinished,
      journal: new MemoryJournal(unfinished.id, unfinished.progress),
    };
  }

  prompt(): string {
    return promptFor(this.#parts.host.listing.program);
  }

  async runCell(code: string, { signal, timezone, ...given }: CellOptions = {}): Promise<RunResult> {
    this.#check({ signal });
    const { host, limits } = this.#parts;
    const plan = planOf(
      { task: { kind: "cell", source: parseArgument("code", text, code) } },
      {
        limits: { ...limits, ...parseArgument("options", givenLimits, given) },
        timezone: parseArgument("timezone", zone, timezone) ?? host.config.timezone,
        seed: randomHex(),
        fresh: false,
        tools: [],
      },
    );
    const id = `run_${randomHex().slice(0, 20)}`;
    const journal = new MemoryJournal(id);
    const result = await this.#turnstile.pass("", signal, async () => {
      if (this.#isClosed) return undefined;
      if (this.#cell) throw busy(this.#cell);
      return this.#drive({ id, plan, journal, before: this.#state }, signal);
    });
    if (result) return result;
    journal.add({ type: "failure", failure: cancelled() });
    return resultOf(id, conclude(plan, journal.state));
  }

  interrupts(): Interrupt[] {
    return this.#cell?.journal.suspension.interrupts ?? [];
  }

  async resolve(id: string, approval: Approval, options: ResumeOptions = {}): Promise<RunResult> {
    const answer = parseArgument("answer", approvalSchema, approval);
    const result = await this.#goOn(options, ({ journal }) => journal.answer(id, answer));
    if (!result) throw unknownInterrupt(id);
    return result;
  }

  resume(options: ResumeOptions = {}): Promise<RunResult | undefined> {
    return this.#goOn(options);
  }

  async cancel(): Promise<RunResult | undefined> {
    this.#check({});
    const cell = this.#cell;
    if (!cell) return undefined;
    cell.control?.halt({ failure: cancelled() });
    await this.#turnstile.pass(
      "",
      undefined,
      async () => this.#cell === cell && this.#drive(cell, AbortSignal.abort()),
    );
    return resultOf(cell.id, conclude(cell.plan, cell.journal.state));
  }

  async save(): Promise<Uint8Array> {
    this.#check({});
    const { shared, host, key } = this.#parts;
    const cell = this.#cell;
    const unfinished = cell && {
      id: cell.id,
      plan: cell.plan,
      before: cell.before,
      progress: cell.journal.progress,
    };
    return save(
      shared,
      { boot: this.#boot, state: this.#state, timezone: host.config.timezone, unfinished },
      key,
    );
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#cell?.control?.halt({ failure: cancelled() });
    await this.#turnstile.pass("", undefined, async () => {
      this.#cell = undefined;
      this.#state = this.#boot.state;
    });
    this.#parts.shared.shrink();
  }

  #check(options: ResumeOptions): void {
    parseArgument("options", resumeOptions, options);
    if (this.#isClosed)
      throw new AnyrtError("closed", "The kernel is closed. Open another with openKernel().");
  }

  async #goOn(options: ResumeOptions, prepare?: (cell: Cell) => void): Promise<RunResult | undefined> {
    this.#check(options);
    return this.#turnstile.pass("", undefined, async () => {
      this.#check({});
      if (!this.#cell) return undefined;
      prepare?.(this.#cell);
      return this.#drive(this.#cell, options.signal);
    });
  }

  /** Returns when the cell has ended or is suspended. */
  async #drive(cell: Cell, signal: AbortSignal | undefined): Promise<RunResult> {
    const { id, plan, journal, before } = cell;
    const control = new RunControl();
    const cancel = (): void => control.halt({ failure: cancelled() });
    const kernel: RunKernel & { state: KernelState } = {
      state: this.#state,
      take: async () => {},
      rest: () => {},
      moveTo: (state) => {
        kernel.state = state;
        this.#state = state;
      },
    };
    const run = { id, rootId: id, space: WORKING_SPACE, plan, journal, sink: NO_SINK, control };
    const execution = new Execution(this.#parts.host, run, kernel);
    this.#cell = Object.assign(cell, { control });
    signal?.addEventListener("abort", cancel);
    if (signal?.aborted) cancel();
    try {
      await execution.proceed();
      const { status, conclusion } = await execution.finish();
      if (status === "suspended") return resultOf(id, conclusion, journal.suspension);
      this.#cell = undefined;
      if (conclusion.rolledBack) this.#state = before;
      return resultOf(id, conclusion);
    } finally {
      // After a fault of the host's, such as a thread that died, the cell stays as a save would have it.
      cell.control = undefined;
      signal?.removeEventListener("abort", cancel);
      execution.close();
    }
  }
}

function busy({ id }: Cell): AnyrtError {
  const remedy =
    "Answer what it waits for with resolve(), go on with it by resume(), or end it with cancel().";
  return new AnyrtError("kernel_busy", `The cell ${id} has not ended. ${remedy}`);
}
