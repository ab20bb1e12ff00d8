import { setImmediate as nextTurn } from "node:timers/promises";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { randomId } from "../base/ids.ts";
import { Notifier } from "../effects/http/notifier.ts";
import { findRun } from "../runs/table.ts";
import { advance, dueTriggers, readChanges, stirredTriggers } from "./due.ts";
import { findFiring, startableFirings } from "./firings.ts";
import { beat, HEARTBEAT_MS, stopBeating } from "./heartbeat.ts";
import { tell } from "./notices.ts";
import type { TriggerParts } from "./parts.ts";
import { prune } from "./pruning.ts";
import { feedHead, findTrigger } from "./rows.ts";
import { endedFirings, settle, settleRun } from "./settle.ts";
import { startFiring } from "./start.ts";
import { wakeBuiltIn } from "./waking.ts";

const POLL_MS = 1000;
const PRUNE_MS = 3_600_000;
/** For a prompt whose chat is held by a suspended turn. */
const BUSY_RETRY_MS = 10_000;
/** They end by themselves, at midnight or with the customer's next token, so they are no failure of the trigger's. */
const PASSING_REFUSALS = ["quota_exceeded", "token_expired"];
const REFUSED_RETRY_MS = 60_000;
const MAX_PER_PASS = 200;

export type Warn = (message: string) => void;

/** Fires triggers. It keeps nothing that matters in memory, so any number of processes may run one. */
export class TriggerLoop {
  private readonly parts: TriggerParts;
  private readonly warn: Warn;
  private readonly notifier: Notifier | undefined;
  private readonly id = randomId("server");
  private readonly closing = new AbortController();
  /** The firings that this process has started, until they end or are suspended. */
  private readonly running = new Map<string, { isBuiltIn: boolean; done: Promise<void> }>();
  /** When each built-in trigger, and each chore, is next due. */
  private readonly clocks = new Map<string, number>();
  private seenSeq: number | undefined;
  private passing: Promise<unknown> = Promise.resolve();
  private sending: Promise<void> | undefined;
  private polling: Promise<void> | undefined;
  private wake: () => void = () => {};

  constructor(parts: TriggerParts, warn: Warn) {
    this.parts = parts;
    this.warn = warn;
    this.notifier = Notifier.of(parts, "triggers", warn);
  }

  /** Returns once other processes can see that this one fires triggers. */
  async start(): Promise<void> {
    await this.parts.store.writeUnflushed((tx) => beat(tx, this.id), []);
    this.polling ??= this.poll();
  }

  /** Looks for work now, and not at the next poll. */
  nudge(): void {
    this.wake();
  }

  /** Does all that is due now, and all that follows from that, until each firing has ended or is suspended. */
  async drain(): Promise<void> {
    while ((await this.pass()) || this.running.size > 0) {
      await Promise.all([...this.running.values()].map(({ done }) => done));
      await nextTurn();
    }
    await this.sending;
    await this.notifier?.sendDue(this.closing.signal);
  }

  /** Firings under way are left to the runs, which park them when they close. */
  async close(): Promise<void> {
    if (this.closing.signal.aborted) return;
    this.closing.abort();
    this.wake();
    await Promise.allSettled([this.polling, this.passing, this.sending]);
    await this.notifier?.close();
    await this.attempt("Ending the heartbeat", () =>
      this.parts.store.writeUnflushed((tx) => stopBeating(tx, this.id), []),
    );
  }

  private async poll(): Promise<void> {
    for (let beatAt = performance.now(); !this.closing.signal.aborted; ) {
      const woken = new Promise<void>((resolve) => Object.assign(this, { wake: resolve }));
      const timer = setTimeout(this.wake, POLL_MS);
      await this.attempt("Looking for due triggers", async () => {
        if (performance.now() - beatAt > HEARTBEAT_MS) {
          await this.parts.store.writeUnflushed((tx) => beat(tx, this.id), []);
          beatAt = performance.now();
        }
        if (await this.pass()) this.wake();
      });
      await woken;
      clearTimeout(timer);
      await nextTurn();
    }
  }

  /** Returns whether it moved anything on, in which case more may be due. */
  private pass(): Promise<boolean> {
    const pass = this.passing.then(() => !this.closing.signal.aborted && this.passNow());
    this.passing = pass.catch(() => {});
    return pass;
  }

  private async passNow(): Promise<boolean> {
    const { parts } = this;
    const { db } = parts.store;
    const settled = await this.each(await endedFirings(db, MAX_PER_PASS), (id) => settleRun(parts, id));
    await this.keepClocks();
    const head = await feedHead(db);
    const stirred = head === this.seenSeq ? [] : await stirredTriggers(db, this.seenSeq);
    const due = new Set([...stirred, ...(await dueTriggers(db, parts.now(), MAX_PER_PASS))]);
    const advanced = await this.each([...due], async (id) => {
      const reading = await readChanges(parts, id, this.closing.signal);
      await parts.store.write((tx) => advance(parts, tx, id, reading));
    });
    if (advanced === due.size) this.seenSeq = head;
    for (const isBuiltIn of [false, true]) await this.launch(isBuiltIn);
    this.sending ??= this.attempt("Sending notifications", async () =>
      this.notifier?.sendDue(this.closing.signal),
    ).then(() => {
      this.sending = undefined;
    });
    return settled > 0 || (advanced > 0 && advanced === due.size);
  }

  private async keepClocks(): Promise<void> {
    const { parts, clocks } = this;
    const isDue = (key: string): boolean => (clocks.get(key) ?? 0) <= parts.now();
    for (const builtIn of parts.builtIn.filter(({ name }) => isDue(name))) {
      clocks.set(builtIn.name, await parts.store.write((tx) => wakeBuiltIn(parts, tx, builtIn)));
    }
    if (!isDue("")) return;
    clocks.set("", parts.now() + PRUNE_MS);
    await this.attempt("Removing old firings", () => prune(parts));
  }

  /** Built-in triggers get at most half of the places, so that a thousand of them hold up no reminder. */
  private async launch(isBuiltIn: boolean): Promise<void> {
    const { store, config, now } = this.parts;
    const { concurrency } = config.triggers;
    const hasRoom = (): boolean =>
      this.running.size < concurrency &&
      (!isBuiltIn ||
        [...this.running.values()].filter((each) => each.isBuiltIn).length + 1 <= concurrency / 2);
    if (!hasRoom()) return;
    for (const id of await startableFirings(store.db, { now: now(), isBuiltIn, limit: concurrency })) {
      if (this.running.has(id) || !hasRoom() || this.closing.signal.aborted) continue;
      const done = this.attempt(`The firing ${id}`, () => this.fire(id)).then((isDone) => {
        this.running.delete(id);
        if (isDone) this.wake();
      });
      this.running.set(id, { isBuiltIn, done });
    }
  }

  private async fire(id: string): Promise<void> {
    const { parts } = this;
    const { store } = parts;
    const firing = await findFiring(store.db, id);
    const trigger = firing?.state === "queued" && (await findTrigger(parts, store.db, firing.trigger_id));
    if (!trigger) return;
    try {
      const result = await startFiring(parts, trigger, firing, { isBackground: true });
      const [interrupt] = result.status === "suspended" ? result.interrupts : [];
      if (!interrupt) return;
      const what = `waits for an answer to ${interrupt.tool} (${interrupt.kind} ${interrupt.id}).`;
      await store.write((tx) => tell(parts, tx, trigger, what, id));
    } catch (error) {
      if (this.closing.signal.aborted || (await findRun(store.db, id))) throw error;
      const code = error instanceof AnyrtError ? error.code : "";
      const isPassing = PASSING_REFUSALS.includes(code);
      // A cron trigger has its next time, and a reminder or an event has no other.
      const waits =
        code === "kernel_busy" || (isPassing && trigger.definition.kind !== "cron" && !firing.is_manual);
      if (!waits) return settle(parts, id, { error: messageOf(error), isCancelled: isPassing });
      const not_before = parts.now() + (isPassing ? REFUSED_RETRY_MS : BUSY_RETRY_MS);
      await store.write(
        (tx) => tx.updateTable("firings").set({ not_before }).where("id", "=", id).execute(),
        [],
      );
    }
  }

  /** One that fails holds up no other, and requests are served in between. Returns how many succeeded. */
  private async each(ids: string[], work: (id: string) => Promise<void>): Promise<number> {
    let count = 0;
    for (const id of ids) {
      if (this.closing.signal.aborted) break;
      count += Number(await this.attempt(`Moving ${id} on`, () => work(id)));
      await nextTurn();
    }
    return count;
  }

  private async attempt(what: string, work: () => Promise<unknown>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      if (!this.closing.signal.aborted) this.warn(`${what} failed: ${messageOf(error)}`);
      return false;
    }
  }
}
