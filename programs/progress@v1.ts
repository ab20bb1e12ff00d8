/**
 * Show the user a progress bar for a long job.
 *
 * One bar for each space and job. Tick once for every item: ticks are cheap.
 */
export const __any_tool__ = true;
export const __any_listing__ = "summary";

export interface Tick {
  /** How many more are done. Default: 1, or 0 if `done` is given. */
  by?: number;
  /** How many are done in all. */
  done?: number;
  total?: number;
  label?: string;
}

interface Bar {
  label?: string;
  done: number;
  total?: number;
}

/** A bar as this kernel counts it, and what the host was last told. */
interface Count {
  bar: Bar;
  told: Bar;
  toldAt: number;
}

/** A cell may start only so many effects, so the host hears of a tick only if it moves the bar or is late. */
const VISIBLE_SHARE = 0.01;
const VISIBLE_GROWTH = 0.02;
const MAX_SILENCE_MS = 1000;

const counts = new Map<string, Count>();
let last: Promise<unknown> = Promise.resolve();

/** Calls that nothing awaits still take effect in their order. */
function inOrder(work: () => Promise<void>): Promise<void> {
  const result = last.then(work);
  last = result.catch(() => {});
  return result;
}

function keyOf(space: string, job: string): string {
  return JSON.stringify([space, job]);
}

function remember(space: string, job: string, bar: Bar): Count {
  const count = { bar, told: bar, toldAt: Date.now() };
  counts.set(keyOf(space, job), count);
  return count;
}

function isWorthTelling({ bar, told, toldAt }: Count): boolean {
  if (Date.now() - toldAt >= MAX_SILENCE_MS) return true;
  if (bar.done === bar.total && told.done !== bar.done) return true;
  const step = bar.total && bar.done <= bar.total ? bar.total * VISIBLE_SHARE : bar.done * VISIBLE_GROWTH;
  const moved = Math.abs(bar.done - told.done);
  return moved > 0 ? moved >= step : bar.label !== told.label || bar.total !== told.total;
}

/** Most ticks never reach the host, so they are checked here. */
function checked(given: Tick | number): Tick {
  const change = typeof given === "number" ? { by: given } : given;
  const isRight = ([key, value]: [string, unknown]): boolean => {
    if (value === undefined) return true;
    if (key === "label") return typeof value === "string";
    return ["by", "done", "total"].includes(key) && Number.isFinite(value) && (value as number) >= 0;
  };
  if (typeof change === "object" && change !== null && Object.entries(change).every(isRight)) return change;
  const message = "A tick is a number, or { by, done, total, label }. No number may be below 0.";
  throw Object.assign(new TypeError(message), { code: "invalid_input" });
}

function end(name: string, space: string, job: string, fields: object = {}): Promise<void> {
  return inOrder(() => {
    const bar = counts.get(keyOf(space, job))?.bar;
    counts.delete(keyOf(space, job));
    return effect(name, { space, job, ...bar, ...fields });
  });
}

/**
 * Start a bar at 0, or start it again. With no total it only counts.
 * @span mutator
 */
export function start(
  space: string,
  job: string,
  options: { label?: string; total?: number } = {},
): Promise<void> {
  return inOrder(async () => {
    remember(space, job, await effect<Bar>("progress.start", { ...options, space, job }));
  });
}

/**
 * Move a bar on: by 1, by a number, or to `{ done }`.
 *
 * What is shown may trail the count by up to 1% of the total, or 2% of the count if there is no total.
 * @span mutator
 */
export async function tick(space: string, job: string, change: Tick | number = 1): Promise<void> {
  const { by, done, total, label } = checked(change);
  const step = by ?? (done === undefined ? 1 : 0);
  return inOrder(async () => {
    const count =
      counts.get(keyOf(space, job)) ??
      remember(space, job, await effect<Bar>("progress.get", { space, job }));
    const { bar } = count;
    count.bar = { done: (done ?? bar.done) + step, total: total ?? bar.total, label: label ?? bar.label };
    if (isWorthTelling(count))
      await effect("progress.set", { space, job, ...remember(space, job, count.bar).bar });
  });
}

/**
 * End a job and remove its bar.
 * @span mutator
 */
export function done(space: string, job: string): Promise<void> {
  return end("progress.done", space, job);
}

/**
 * Mark a job as failed. Its bar stays, with the error, until `start` or `done`.
 * @span mutator
 */
export function fail(space: string, job: string, error?: string | Error): Promise<void> {
  return end("progress.fail", space, job, { error: error instanceof Error ? error.message : error });
}
