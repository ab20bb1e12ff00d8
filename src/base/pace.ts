import { inNextTurn } from "./platform.ts";

const MAX_STRETCH_MS = 2;

/**
 * Keeps synchronous work behind promises, such as SQLite's, from holding the event loop. A server accepts one
 * connection in each turn of the loop, so under load its turns must stay short.
 */
export class Pace {
  private stretch: { since: number; over: Promise<void> } | undefined;

  /** What to await if the loop is due a turn. Others may have waited too, so then ask again. */
  pause(): Promise<void> | undefined {
    const now = performance.now();
    this.stretch ??= {
      since: now,
      over: new Promise<void>((resolve) => inNextTurn(resolve)).then(() => (this.stretch = undefined)),
    };
    return now - this.stretch.since > MAX_STRETCH_MS ? this.stretch.over : undefined;
  }
}
