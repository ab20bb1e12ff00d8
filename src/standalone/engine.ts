// The engine that all small kernels of a process share. A step is tried on the caller's thread, and one that turns out to
// be long is taken again in a worker.

import { type Stopper, signalOf } from "../base/lazy-abort.ts";
import { MiB } from "../base/limits.ts";
import { encodeText } from "../base/platform.ts";
import { Instances } from "../kernel/instances.ts";
import type { JobResults, Origin } from "../kernel/jobs.ts";
import type { Allowance, StepRequest, Upgrade } from "../kernel/protocol.ts";
import type { Engine, KernelState, Stepped } from "../kernel/state.ts";
import { originOn, stateOf, steppedFrom, upgradesFor } from "../kernel/trail.ts";
import { WarmUp } from "../kernel/warm-up.ts";
import { isQuickToParse } from "../language/cell/quick.ts";
import type { CompiledCell } from "../language/script.ts";
import { answersWith, type Listing } from "./answers.ts";
import { BOOT_IMAGES, ENGINE, GUEST_FILES, UPGRADES } from "./built.js";
import { inflate } from "./deflate.ts";
import { type Job, perform, type ResultOf } from "./jobs.ts";
import type { Spawn } from "./spawn.ts";
import { Threads } from "./threads.ts";

/** About 10 ms. Loading the largest of the usual globals takes less. */
const FUEL_HERE = 5_000_000;
/** A larger image takes more than a millisecond to restore. */
const IMAGE_BYTES_HERE = 8 * MiB;
/** An instance never gives memory back, so one that has grown past this is dropped. */
const KEPT_BYTES = 32 * MiB;

/** With the engine's frames at their largest, the native stack of a browser's worker holds this much of its own. */
const SHALLOW_STACK_BYTES = 40 * 1024;

/** What differs between the places where the package runs. */
export interface Platform {
  module(): Promise<WebAssembly.Module>;
  spawn: Spawn | undefined;
  /** How much of the engine's own stack a worker's native stack is sure to hold. Absent: as little as any thread's. */
  stackBytes?: number;
  memoryMiB: number;
}

/** An image that kernels start from, and that their saved states are differences from. */
export interface Boot {
  id: string;
  state: KernelState & { image: Uint8Array };
}

export class SharedEngine {
  readonly engine: Engine;
  private readonly stackBytes: number;
  private readonly threads: Threads | undefined;
  private readonly answers = answersWith(GUEST_FILES);
  private readonly warmUp = new WarmUp();
  private readonly boots = new Map<string, Boot>();
  private instances = new Instances(new Uint8Array());
  private lastStateId = 0;

  constructor(module: WebAssembly.Module, { spawn, stackBytes = SHALLOW_STACK_BYTES }: Platform) {
    this.engine = { ...ENGINE, module };
    this.stackBytes = stackBytes;
    this.threads = spawn && new Threads(spawn, GUEST_FILES);
  }

  /** Absent: the newest. `undefined` if this release does not have it. */
  async boot(id: string = (BOOT_IMAGES.at(-1) as { id: string }).id): Promise<Boot | undefined> {
    const packed = BOOT_IMAGES.find((each) => each.id === id);
    if (packed && !this.boots.has(id)) {
      const image = await inflate(encodeText(packed.image, "base64"));
      this.boots.set(id, { id, state: { ...this.fromImage(image), image } });
    }
    return this.boots.get(id);
  }

  fromImage(image: Uint8Array): KernelState {
    return stateOf(this.engine, image, ++this.lastStateId);
  }

  upgradesFor(state: KernelState): Promise<Upgrade[] | undefined> {
    return upgradesFor(state, UPGRADES.length, (level) => ({ level, code: UPGRADES[level - 1] as string }));
  }

  /** Fuel does not cover parsing. The parsers' own limits bound it, at some seconds for the worst text. */
  async compile(source: string, signal?: Stopper): Promise<CompiledCell> {
    const job = { type: "compile", source } as const;
    const isForWorker = this.threads?.areAvailable && !isQuickToParse(source);
    return (
      (isForWorker && (await this.threads.perform(undefined, () => job, signalOf(signal)))) ||
      perform(job, this.instances, this.answers)
    );
  }

  async step(
    state: KernelState,
    request: StepRequest,
    allowance: Allowance,
    { listing, signal }: { listing: Listing; signal?: Stopper },
  ): Promise<Stepped> {
    signal?.throwIfAborted();
    request.stackBytes = this.threads?.areAvailable ? this.stackBytes : SHALLOW_STACK_BYTES;
    const nextStateId = ++this.lastStateId;
    const { replayCost } = state;
    const jobWith = (allowance: Allowance) => (origin: Origin) =>
      ({ type: "step", origin, nextStateId, request, allowance, replayCost, listing }) as const;
    const tried = this.tryHere(
      state,
      jobWith({ fuel: Math.min(allowance.fuel, FUEL_HERE), bytes: allowance.bytes }),
    );
    const result: JobResults["step"] = isFinal(tried, allowance)
      ? tried
      : await this.warmUp.step((allowance) => this.inFull(state, jobWith(allowance), signal), allowance, {});
    if (result.report.stop || this.threads?.areAvailable) this.shrink();
    return steppedFrom(state, request, result, nextStateId);
  }

  async imageOf(state: KernelState): Promise<Uint8Array> {
    if (!state.trail) return state.image as Uint8Array;
    const jobFrom = (origin: Origin) => ({ type: "capture", origin }) as const;
    return (this.tryHere(state, jobFrom) ?? (await this.inFull(state, jobFrom))).image;
  }

  /** Any state can be made again, so this loses nothing. */
  shrink(): void {
    if (this.instances.memoryBytes > KEPT_BYTES) this.instances = new Instances(new Uint8Array());
  }

  private tryHere<Given extends Job>(
    state: KernelState,
    jobFrom: (origin: Origin) => Given,
  ): ResultOf<Given> | undefined {
    const isCheap = (state.image?.length ?? 0) <= IMAGE_BYTES_HERE && state.replayCost <= FUEL_HERE;
    if (!isCheap && !this.instances.holds(state.id)) return undefined;
    try {
      return this.here(state, jobFrom);
    } catch {
      // A step on the way to the state needed a worker's stack. Any other fault comes up again.
      return undefined;
    }
  }

  private async inFull<Given extends Job>(
    state: KernelState,
    jobFrom: (origin: Origin) => Given,
    signal?: Stopper,
  ): Promise<ResultOf<Given>> {
    const result = this.threads?.areAvailable
      ? await this.threads.perform(state.id, (thread) => jobFrom(originOn(thread, state)), signalOf(signal))
      : undefined;
    return result ?? this.here(state, jobFrom);
  }

  private here<Given extends Job>(state: KernelState, jobFrom: (origin: Origin) => Given): ResultOf<Given> {
    return perform(jobFrom(originOn(this.instances, state)), this.instances, this.answers);
  }
}

/** Whether a trial came to what the step would come to with all its fuel, and on a worker's stack. */
function isFinal(tried: JobResults["step"] | undefined, { fuel }: Allowance): tried is JobResults["step"] {
  const reason = tried?.report.stop?.reason;
  return (
    tried !== undefined && reason !== "stack_overflow" && (reason !== "out_of_fuel" || fuel <= FUEL_HERE)
  );
}
