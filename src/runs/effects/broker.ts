import { inspect } from "node:util";
import { encode } from "../../base/codec.ts";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import { nearest } from "../../base/nearest.ts";
import { Pace } from "../../base/pace.ts";
import { bytesOf } from "../../kernel/jobs.ts";
import type { Outcome } from "../../kernel/protocol.ts";
import { meteredStore, meteredTx } from "../../store/metered.ts";
import type { Tx } from "../../store/schema.ts";
import type { Secrets } from "../../store/secrets.ts";
import { isCutOff, type Store } from "../../store/store.ts";
import { PRICES } from "../../work/prices.ts";
import { outOfFuel, type Work } from "../../work/work.ts";
import { OUTCOME_UNKNOWN, OUTPUT_UNDELIVERABLE, type PendingEffect } from "../executing/run-state.ts";
import { Waiting } from "../waiting/waits.ts";
import type {
  Commit,
  Effect,
  EffectClass,
  EffectContext,
  EffectCost,
  InputContext,
  Policy,
  SyncContext,
} from "./effect.ts";
import { readInput } from "./input.ts";

const MAX_MESSAGE_CHARS = 20_000;
const MAX_LABEL_CHARS = 120;

type Failed = Extract<Outcome, { error: unknown }>;

/** What the broker needs of the run for one call. */
export interface Passage {
  context: EffectContext;
  grants: string[];
  /** Returns when a person has approved. Throws if they refuse, and `Waiting` until they answer. */
  approve(tool: () => Promise<string | undefined>, input: unknown): Promise<void>;
  /** Holds one of the run's places for effects in flight. */
  occupy<Result>(cost: EffectCost, work: () => Promise<Result>): Promise<Result>;
  /** Counts a result among the run's bytes in flight. Returns false if the run has no room, and so must end. */
  receive(bytes: number): boolean;
  /** Whether much of what its effects gave still waits for the kernel. */
  hasLargeResults(): boolean;
  /** Returns once the outcomes of earlier writes are stored. A read may tell them to others, so they must stand. */
  storeWrites(): Promise<void>;
  /** Returns once the intent is stored, with all records before it. */
  intend(label: string): Promise<void>;
  /** Stores the intent and the outcome in the transaction of the write itself. */
  commit(label: string, write: (tx: Tx) => Promise<Outcome>, known?: Outcome): Promise<Outcome>;
}

export interface Passed {
  outcome: Outcome;
  class?: EffectClass;
  label(): string;
  /** It was stored with the write itself. */
  isRecorded?: boolean;
}

/** The one road of every effect: validate, check policy, execute. The caller records what it returns. */
export class Broker {
  private readonly effects: Map<string, Effect>;
  private readonly secrets: Secrets;
  private readonly policy: Policy;
  private readonly store: Store;
  private readonly pace = new Pace();

  constructor(effects: Effect[], secrets: Secrets, policy: Policy, store: Store) {
    this.store = store;
    this.secrets = secrets;
    this.policy = policy;
    this.effects = new Map(effects.map((effect) => [effect.name, effect]));
  }

  onlyWaits(name: string): boolean {
    return this.effects.get(name)?.cost === "idle";
  }

  /** Throws `Waiting`, and when it is cut off from the store. Whatever else goes wrong is the effect's outcome. */
  async pass(call: PendingEffect, passage: Passage): Promise<Passed> {
    const { context } = passage;
    let effectClass: EffectClass | undefined = call.hasIntent ? "mutate" : undefined;
    let label = (): string => labelOf(call);
    try {
      // The intent commits first: after a crash, a write with no outcome must not run again.
      if (call.hasIntent) return { class: effectClass, label, outcome: await this.goOn(call, passage) };
      if (context.work.fuelLeft === 0) throw outOfFuel();
      const { effect, input } = await this.admit(call, passage.grants, context, false);
      effectClass = typeof effect.class === "function" ? effect.class(input) : effect.class;
      label = (): string => effect.label?.(input) ?? labelOf(call);
      if (effect.approval) await passage.approve(async () => effect.approval?.(input, context), input);
      if (!("run" in effect)) {
        const outcome = await passage.occupy(effect.cost, () => transact(effect, input, label(), passage));
        return { class: effectClass, label, outcome, isRecorded: true };
      }
      const outcome = await passage.occupy(effect.cost, async () => {
        if (effectClass === "read") await passage.storeWrites();
        // Large reads that start together would stand in line for the store ahead of every other space.
        if (effectClass === "read" && effect.cost === "metered" && passage.hasLargeResults())
          await context.work.nextSlice();
        context.signal.throwIfAborted();
        if (effectClass === "mutate") await passage.intend(label());
        const output: unknown = await effect.run(input, context);
        // Results that arrive together are encoded one slice at a time.
        if (this.pace.pause()) await context.work.nextSlice().catch(() => {});
        return received(output, passage);
      });
      return { class: effectClass, label, outcome };
    } catch (error) {
      if (error instanceof Waiting || isCutOff(error)) throw error;
      // A write that was cut off may or may not have arrived.
      const isUnknown = call.hasIntent && context.signal.aborted;
      return {
        class: effectClass,
        label,
        outcome: await this.scrubbed(failed(isUnknown ? unknownOutcome(call.name) : error)),
      };
    }
  }

  private async goOn(call: PendingEffect, passage: Passage): Promise<Outcome> {
    const { context, grants } = passage;
    const admitted = await this.admit(call, grants, context, false).catch(() => undefined);
    if (!admitted?.effect.afterIntent) throw unknownOutcome(call.name);
    return received(await admitted.effect.afterIntent(admitted.input, context), passage);
  }

  /** Answers an effect that the guest blocks on. The kernel burns what `work` is charged. */
  async answer(
    call: PendingEffect,
    grants: string[],
    run: SyncContext,
    work: Work = this.store.work.free(),
  ): Promise<Outcome> {
    let outcome: Outcome;
    try {
      const { effect, input } = await this.admit(call, grants, { ...run, work }, true);
      const context = { ...run, work, store: meteredStore(this.store, work) } as EffectContext;
      outcome = delivered("run" in effect ? await effect.run(input, context) : undefined, run);
    } catch (error) {
      if (isCutOff(error)) throw error;
      outcome = failed(error);
    }
    return work.fuel > 0 ? { ...outcome, fuel: work.fuel } : outcome;
  }

  /** An error may quote anything, so it loses every secret. A result is its effect's to scrub, which knows its source. */
  private async scrubbed({ error: { code, message } }: Failed): Promise<Outcome> {
    const scrubber = await this.secrets.scrubber();
    return {
      error: {
        code: code && scrubber.text(code),
        message: scrubber.text(message).slice(0, MAX_MESSAGE_CHARS),
      },
    };
  }

  private async admit(
    call: PendingEffect,
    grants: string[],
    { space, scope, limits, timezone, work }: InputContext,
    isSync: boolean,
  ): Promise<{ effect: Effect; input: unknown }> {
    const run = { space, scope, limits, timezone, grants };
    const effect = await this.policy(call.name, this.effects.get(call.name), run);
    if (!effect || (isSync && !effect.sync)) {
      const near = nearest(call.name, this.effects.keys()).join(", ");
      throw new AnyrtError(
        "unknown_effect",
        `This process has no "${call.name}".${near && ` Nearest: ${near}.`}`,
      );
    }
    if (effect.grant && !grants.includes(effect.grant)) {
      throw new AnyrtError("forbidden", `This run may not use "${call.name}".`);
    }
    const input = await readInput(call, effect.input, work);
    return { effect, input: effect.complete ? await effect.complete(input, { ...run, work }) : input };
  }
}

async function transact(
  effect: Exclude<Effect, { run: unknown }>,
  input: unknown,
  label: string,
  passage: Passage,
): Promise<Outcome> {
  const { context } = passage;
  context.signal.throwIfAborted();
  let outcome: Outcome = {};
  const commit: Commit = async (write, known) => {
    const ahead = known && received(known.output, passage);
    outcome = await passage.commit(
      label,
      async (tx) => {
        const output = await write(meteredTx(tx, context.work));
        return ahead ?? received(output, passage);
      },
      ahead,
    );
  };
  if ("transact" in effect) await effect.transact(input, context, commit);
  else {
    const prepared = await effect.prepare?.(input, context);
    await commit((tx) => effect.commit(input, context, tx, prepared));
  }
  return outcome;
}

export function labelOf({ name, input = "" }: Pick<PendingEffect, "name" | "input">): string {
  const shown = input.length > MAX_LABEL_CHARS ? `${input.slice(0, MAX_LABEL_CHARS).toWellFormed()}…` : input;
  return `${name}(${shown})`;
}

function unknownOutcome(name: string): AnyrtError {
  const message = `${name} was started and then cut off, so it may or may not have happened. Check before you repeat it.`;
  return new AnyrtError(OUTCOME_UNKNOWN, message);
}

function delivered(output: unknown, { limits }: SyncContext): Outcome {
  try {
    return { value: encode(output, limits.valueBytes) };
  } catch (error) {
    const limit = `A result may have ${grouped(limits.valueBytes)} bytes; ask for less.`;
    const message = `The call succeeded, but its result cannot enter the kernel. ${messageOf(error)} ${limit}`;
    return { error: { code: OUTPUT_UNDELIVERABLE, message } };
  }
}

/** The call has happened, so a lack of fuel or room for its result ends the run, and is no failure of the call's. */
function received(output: unknown, { context, receive }: Passage): Outcome {
  if (receive(0)) {
    const outcome = delivered(output, context);
    context.work.pay(bytesOf(outcome) * PRICES.character);
    if (receive(bytesOf(outcome))) return outcome;
  }
  return {
    error: {
      code: OUTPUT_UNDELIVERABLE,
      message: "The call succeeded, but the run had no room for its result.",
    },
  };
}

function failed(error: unknown): Failed {
  const { code, message = error } = Object(error) as { code?: unknown; message?: unknown };
  const text = typeof message === "string" ? message : inspect(message);
  return { error: typeof code === "string" ? { code, message: text } : { message: text } };
}
