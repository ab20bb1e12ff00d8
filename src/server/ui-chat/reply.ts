// One turn is one message of the assistant, and has the turn's id. So a page that is sent it again replaces it.

import type { TurnValue } from "../../agents/turn.ts";
import type { ServerEvent } from "../../api/portable/link.ts";
import type { RunResult } from "../../runs/results/result.ts";
import { type Continuation, isForPage } from "./answers.ts";
import { type Chunk, errorChunk, type FinishReason } from "./chunks.ts";
import { followTurn, RESTARTS } from "./follow.ts";
import { InterruptParts } from "./interrupt-parts.ts";
import { outputChunks } from "./output.ts";
import { Speech } from "./speech.ts";
import type { Visit } from "./visit.ts";

/** The events that have no part, and go to the page's `onData` as they are. */
const PASSED_ON = ["plan", "progress", "status", "cell_start", "cell_end", "effect"];

const FINISH_REASONS: Partial<Record<TurnValue["stop"], FinishReason>> = {
  end: "stop",
  length: "length",
  refused: "content-filter",
};

/** Version 6 of the protocol has no chunk that takes text back. */
const RESTARTED = {
  code: "reply_restarted",
  message:
    "The model began its reply again, so its last text is void. The turn goes on: call resumeStream().",
};

export interface ReplyTerms {
  runId: string;
  /** Absent: the message is sent from its start. */
  continuation?: Continuation;
}

export class Reply {
  private readonly visit: Visit;
  private readonly runId: string;
  private readonly answered: string[];
  private readonly speech = new Speech();
  private readonly interrupts: InterruptParts;
  /** The page has all that came before the interrupts that it answers, and the model is silent while they are open. */
  private isCatchingUp: boolean;
  private sleepsUntil: string | undefined;

  constructor(visit: Visit, { runId, continuation }: ReplyTerms) {
    this.visit = visit;
    this.runId = runId;
    this.answered = continuation?.answered ?? [];
    this.interrupts = new InterruptParts(visit, continuation?.held ?? []);
    this.isCatchingUp = continuation !== undefined;
  }

  /** The last chunk is a "finish" or an "error". Its reader must stop there, or abort the signal. */
  async *chunks(signal: AbortSignal): AsyncGenerator<Chunk> {
    yield { type: "start", messageId: this.runId };
    for (const id of this.answered) yield* this.interrupts.confirm(id);
    for await (const message of followTurn(this.visit, this.runId, signal)) {
      if (message.type === "open") continue;
      if (message.type === "result") yield* this.ofResult(message.result);
      else if (this.isCatchingUp) this.passOver(message);
      else yield* this.ofEvent(message);
    }
  }

  private passOver(event: ServerEvent): void {
    if (event.type === "interrupt") {
      this.interrupts.note(event.interrupt);
      this.isCatchingUp = !this.answered.includes(event.interrupt.id);
    } else if (event.type === "interrupt_end") {
      this.interrupts.forget(event.id);
      this.isCatchingUp = !this.answered.includes(event.id);
    }
  }

  private async *ofEvent(event: ServerEvent): AsyncGenerator<Chunk> {
    if (event.type === "interrupt") this.interrupts.note(event.interrupt);
    else if (event.type === "interrupt_end") yield* this.interrupts.end(event.id);
    else if (PASSED_ON.includes(event.type))
      yield { type: `data-${event.type}`, data: event, transient: true };
    else if (event.runId === this.runId) yield* this.ofLoop(event);
  }

  private *ofLoop(event: ServerEvent): Generator<Chunk> {
    if (event.type === "text" || event.type === "reasoning") yield* this.speech.add(event.type, event.delta);
    if (event.type === "step_end") yield* this.speech.endReply();
    if (event.type === "run_start") yield* this.sleep(undefined);
    if (RESTARTS.includes(event.type)) {
      const isVoid = this.speech.isMidReply;
      yield* this.speech.endReply();
      if (isVoid) yield errorChunk(RESTARTED);
    }
  }

  private async *ofResult(result: RunResult): AsyncGenerator<Chunk> {
    this.isCatchingUp = false;
    if (result.status === "suspended") return yield* this.ofSuspension(result);
    yield* this.speech.endReply();
    yield* this.sleep(undefined);
    yield* this.interrupts.endAll();
    if (result.status === "error") {
      const { code, thrownCode = code, message } = result.error;
      return yield errorChunk({ code: thrownCode, message });
    }
    const value = result.value as TurnValue;
    const { text, stop, usage } = value;
    yield* this.speech.endWith(text);
    yield* outputChunks(this.visit, value);
    yield { type: "finish", finishReason: FINISH_REASONS[stop] ?? "other", messageMetadata: { stop, usage } };
  }

  /** The SDK sends answers only once a stream has finished. While the turn waits for anyone else, it stays open. */
  private *ofSuspension({
    interrupts,
    wakesAt,
  }: Extract<RunResult, { status: "suspended" }>): Generator<Chunk> {
    for (const interrupt of interrupts) yield* this.interrupts.ask(interrupt);
    const isPagesTurn = interrupts.some((interrupt) => isForPage(this.visit.caller, interrupt));
    if (isPagesTurn) yield { type: "finish", finishReason: "tool-calls" };
    else yield* this.sleep(wakesAt);
  }

  /** With no time: the sleep that the page was told of is over. */
  private *sleep(wakesAt: string | undefined): Generator<Chunk> {
    const until = wakesAt ?? this.sleepsUntil;
    if (wakesAt === this.sleepsUntil) return;
    this.sleepsUntil = wakesAt;
    yield {
      type: "data-waiting",
      id: "sleep",
      data: { kind: "sleep", until, isOver: wakesAt === undefined },
    };
  }
}
