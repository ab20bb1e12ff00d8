// A task is a function whose cost grows with its input, and which cannot stop halfway to let others run. It runs on a
// thread with a cap on its heap, which is ended when the task's run is.

/** How a task pays. `charge` throws once the fuel is gone or the run has stopped. */
export interface Meter {
  charge(fuel: number): void;
}

export const UNMETERED: Meter = { charge: () => {} };

/** The input and the output cross threads, so they are plain data. Of an error, the code and the message cross. */
export interface Task<Input, Output> {
  /** The file that exports the task, as a path below `src/` with no ending. A thread loads its build. */
  file: string;
  /** The name under which that file exports it. */
  name: string;
  run(input: Input, meter: Meter): Output | Promise<Output>;
  /** It is sure to take no more than a millisecond or two, so the host's thread does it. */
  isQuick?(input: Input): boolean;
  /**
   * With this input it charges for each piece of work before it does it, and changes nothing but its output. So the
   * host's thread tries it with a slice's worth of fuel, and a thread starts it again only if that is too little.
   */
  chargesAhead?(input: Input): boolean;
  /** It is inside native code at times, where ending its thread could end the process. It must charge often instead. */
  endsItself?: boolean;
  /**
   * It pays by its input's size, and then is inside a library that some inputs keep busy for far longer. So it is ended,
   * and takes all the fuel, once it has run for many times as long as the fuel that was left stands for.
   */
  isOpaque?: boolean;
}

export function defineTask<Input, Output>(task: Task<Input, Output>): Task<Input, Output> {
  return task;
}

export interface TaskJob extends Pick<Task<unknown, unknown>, "file" | "name"> {
  input: unknown;
  maxFuel: number;
}

interface TaskRunner {
  /** What the task that it has, or last had, has been charged. */
  readonly fuel: number;
  perform(job: TaskJob, signal: AbortSignal, endsItself: boolean): Promise<unknown>;
}

export interface TaskThreads {
  borrow<Result>(
    borrower: { space: string; signal: AbortSignal },
    use: (thread: TaskRunner) => Promise<Result>,
  ): Promise<Result>;
}

/** Slots of the Float64Array that a thread shares with the host, which reads the fuel even of a task that is ended. */
export const GAUGE = { fuel: 0, isStopped: 1, isBusy: 2 } as const;

export type TaskReply = { heapBytes: number } & (
  | { output: unknown }
  | { error: { code?: string; message: string } }
);
