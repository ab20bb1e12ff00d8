import type { Tx } from "../../store/schema.ts";
import type { Monitor } from "../monitor.ts";
import type { Listeners, RunEvent } from "../request.ts";
import type { RunError } from "../results/result.ts";
import type { RunIdentity } from "../table.ts";
import { type Plan, scopeOf } from "../trace/records.ts";
import type { RunNotice, RunSink } from "../trace/sink.ts";
import type { Channel, EventLog } from "./event-log.ts";

/** Of a run outside a chat, only these events are logged. */
const ALWAYS_LOGGED = ["queued", "progress", "status", "interrupt", "interrupt_end"];

export interface SinkParts {
  events: EventLog;
  monitor: Monitor;
}

/** Completes what a stopped run leaves half written, such as a turn's messages, in the transaction that ends the run. */
export interface Finalizer {
  /** Hears the events of the live run and of its children. */
  hear(event: RunEvent): void;
  /** Shares the transaction of the run's end. Its children have ended, and its working space is locked. */
  ended(tx: Tx, error: RunError | undefined): Promise<void>;
}

interface TellingRun {
  row: RunIdentity;
  plan: Plan;
}

/** Passes what a run tells on to those who want it: the event log, the metrics, its finalizer and its caller. */
export class EventSink implements RunSink {
  private readonly parts: SinkParts;
  private readonly run: TellingRun;
  private readonly listeners: Listeners;
  private readonly finalizer: Finalizer | undefined;
  private channel: Channel | undefined;
  private hasLogged = false;

  constructor(parts: SinkParts, run: TellingRun, listeners: Listeners, finalizer?: Finalizer) {
    this.parts = parts;
    this.run = run;
    this.listeners = listeners;
    this.finalizer = finalizer;
  }

  tell(notice: RunNotice): void {
    const { row, plan } = this.run;
    const { monitor } = this.parts;
    if (notice.type === "event") this.emit(notice.event);
    else if (notice.type === "stored") this.listeners.onStored?.();
    else if (notice.type === "effect") monitor.emit("effect", notice);
    else if (notice.type === "commit") monitor.emit("commit", { runId: row.id, point: notice.point });
    else {
      monitor.emit("run", { ...notice, row, plan });
      if (row.parent_id === null) this.emit({ type: "run_end", runId: row.id, result: notice.result });
    }
  }

  /** Returns once any process can read the events that were logged. */
  async flush(): Promise<void> {
    if (this.hasLogged) await this.parts.events.flush();
  }

  private emit(event: RunEvent): void {
    const { row, plan } = this.run;
    this.channel ??= channelOf(row.space, plan);
    if (row.parent_id === null && (this.channel.chat !== undefined || ALWAYS_LOGGED.includes(event.type))) {
      // Outside a chat, a run may tell something before it is stored.
      this.parts.events.add(this.channel, event, this.channel.chat === undefined ? undefined : row.id);
      this.hasLogged = true;
    }
    this.finalizer?.hear(event);
    this.listeners.onEvent?.(event);
  }
}

/** Where a root's events are logged. */
function channelOf(space: string, plan: Plan): Channel {
  const { chat } = scopeOf(plan);
  return typeof chat === "string" ? { space, chat } : { space };
}
