import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { MiB } from "../base/limits.ts";
import { builtFile } from "../base/paths.ts";
import { guardExit } from "./exit-guard.ts";
import type { PooledThread } from "./pool.ts";
import { GAUGE, type TaskJob, type TaskReply } from "./task.ts";

const STACK_MIB = 16;

/** One thread for tasks, as the pool sees it. */
export class TaskThread implements PooledThread {
  readonly ready: Promise<void>;
  memoryBytes = 0;
  isAlive = true;
  private readonly heapMiB: number;
  private readonly worker: Worker;
  private readonly gauge = new Float64Array(new SharedArrayBuffer(24));
  private readonly ended = new AbortController();
  /** Set while it does a task that ends itself. */
  private delicate: Promise<unknown> | undefined;

  constructor(heapBytes: number) {
    this.heapMiB = Math.round(heapBytes / MiB);
    this.worker = new Worker(builtFile("tasks/worker.js"), {
      workerData: this.gauge,
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: this.heapMiB, stackSizeMb: STACK_MIB },
    });
    const die = (cause: unknown): void => {
      this.isAlive = false;
      this.ended.abort(cause);
    };
    this.worker.on("error", die).on("exit", () => die(new Error("The thread ended.")));
    this.ready = this.nextMessage().then(() => {});
  }

  /** Of the task that it does, or did last. */
  get fuel(): number {
    return this.gauge[GAUGE.fuel] as number;
  }

  rest(): void {
    this.worker.unref();
  }

  /** Settles once the thread is free or has ended. */
  async perform(job: TaskJob, signal: AbortSignal, endsItself: boolean): Promise<unknown> {
    this.gauge.fill(0);
    signal.throwIfAborted();
    const stop = (): void => {
      this.gauge[GAUGE.isStopped] = 1;
      if (!endsItself) void this.end();
    };
    this.worker.ref();
    const lift = endsItself ? guardExit(this.gauge) : undefined;
    signal.addEventListener("abort", stop);
    try {
      this.worker.postMessage(job);
      const replying = this.nextMessage();
      if (endsItself) this.delicate = replying.catch(() => {});
      const reply = (await replying) as TaskReply;
      this.memoryBytes = reply.heapBytes;
      if ("output" in reply) return reply.output;
      const { code, message } = reply.error;
      throw code === undefined ? new Error(message) : new AnyrtError(code, message);
    } finally {
      this.delicate = undefined;
      lift?.();
      signal.removeEventListener("abort", stop);
    }
  }

  async end(): Promise<void> {
    this.isAlive = false;
    this.gauge[GAUGE.isStopped] = 1;
    await this.delicate;
    await this.worker.terminate();
  }

  private async nextMessage(): Promise<unknown> {
    try {
      return (await once(this.worker, "message", { signal: this.ended.signal }))[0];
    } catch (error) {
      const cause: unknown = this.ended.signal.reason ?? error;
      if ((cause as NodeJS.ErrnoException).code !== "ERR_WORKER_OUT_OF_MEMORY")
        throw new AnyrtError("worker_failed", `A thread of the host's failed: ${messageOf(cause)}`, {
          cause,
        });
      throw new AnyrtError(
        "too_large",
        `The host needs more than ${this.heapMiB} MiB for this. Ask for less at once.`,
      );
    }
  }
}
