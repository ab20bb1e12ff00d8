import { inNextTurn } from "../base/platform.ts";

export const SLICE_MS = 2;
/** For this long after a space has started a run, it counts as wanting the thread. */
const ACTIVE_MS = 1000;
const MAX_REST_MS = 100;

/**
 * Shares the host's thread among long jobs: one slice in each turn of the event loop, and the spaces in turn. A small
 * run needs several turns. So while another space is active, a space rests after its slice for as long.
 */
export class Slices {
  /** The space that is next comes first. */
  private readonly lines = new Map<string, (() => void)[]>();
  /** The last two spaces that started a run, the later one first. */
  private active: { space: string; at: number }[] = [];
  private readonly resting = new Set<string>();
  private isServing = false;

  noteRunOf(space: string): void {
    const other = this.active.find((entry) => entry.space !== space);
    this.active = [{ space, at: performance.now() }, ...(other ? [other] : [])];
  }

  /** The caller's slice is what it does from the return until it next waits. */
  next(space: string): Promise<void> {
    return new Promise((resolve) => {
      const line = this.lines.get(space) ?? [];
      line.push(resolve);
      this.lines.set(space, line);
      void this.serve();
    });
  }

  private async serve(): Promise<void> {
    if (this.isServing) return;
    this.isServing = true;
    for (let space = this.nextSpace(); space !== undefined; space = this.nextSpace()) {
      const tookMs = await timed(this.dequeue(space));
      if (tookMs >= 1 && this.hasRival(space)) this.rest(space, Math.min(tookMs, MAX_REST_MS));
    }
    this.isServing = false;
  }

  private nextSpace(): string | undefined {
    for (const space of this.lines.keys()) if (!this.resting.has(space)) return space;
    return undefined;
  }

  /** Takes the space's first caller, and sends the space to the back. */
  private dequeue(space: string): () => void {
    const line = this.lines.get(space) as (() => void)[];
    this.lines.delete(space);
    if (line.length > 1) this.lines.set(space, line);
    return line.shift() as () => void;
  }

  private rest(space: string, ms: number): void {
    this.resting.add(space);
    setTimeout(() => {
      this.resting.delete(space);
      void this.serve();
    }, ms);
  }

  /** Whether another space has started a run just now. */
  hasRival(space: string): boolean {
    const other = this.active.find((entry) => entry.space !== space);
    return other !== undefined && performance.now() - other.at < ACTIVE_MS;
  }
}

/** All promise jobs run between two turns, so the second sees how long those that `wake` set off took. */
function timed(wake: () => void): Promise<number> {
  return new Promise((resolve) => {
    let startedAt = 0;
    inNextTurn(() => {
      startedAt = performance.now();
      wake();
    });
    inNextTurn(() => resolve(performance.now() - startedAt));
  });
}
