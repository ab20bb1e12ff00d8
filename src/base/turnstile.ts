import { untilAborted } from "./until-aborted.ts";

/** Lets the callers with one key through one at a time, in the order in which they came. */
export class Turnstile {
  private readonly lines = new Map<string, { tail?: Promise<unknown>; callers: number }>();

  /** Whether a caller with this key is through or waiting. */
  isBusy(key: string): boolean {
    return this.lines.has(key);
  }

  /** Returns `undefined`, without running `work`, if the signal aborts before the caller's turn. */
  async pass<Result>(
    key: string,
    signal: AbortSignal | undefined,
    work: () => Promise<Result>,
  ): Promise<Result | undefined> {
    const line = this.lines.get(key) ?? { callers: 0 };
    this.lines.set(key, line);
    line.callers += 1;
    const before = line.tail;
    const turn = before && signal ? untilAborted(before, signal).catch(() => {}) : before;
    const mine = Promise.resolve(turn)
      .then(() => (signal?.aborted ? undefined : work()))
      .finally(() => {
        if (--line.callers === 0) this.lines.delete(key);
      });
    // The results are dropped, or a line that never empties would hold them all.
    line.tail = Promise.allSettled([before, mine]).then(() => {});
    return mine;
  }
}
