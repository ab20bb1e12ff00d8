// Answers the calls of client tools. An event is only a cue to ask which are open: one that is heard again,
// after a reconnect, may be about a call that was answered long ago.

import type { StoredFile } from "../../base/file-reference.ts";
import type { Interrupt, RunResult } from "../../runs/results/result.ts";
import { Claim } from "./claim.ts";
import { type Inputs, ROUTES } from "./generated.ts";
import type { ClientTool, Link, Listening, Running, StreamMessage } from "./link.ts";
import { outcome } from "./outcomes.ts";

type Answer = Inputs["resolveAll"]["answers"][number];

/** Someone else has answered, or the call is over. */
const TOO_LATE = ["already_resolved", "interrupt_closed", "unknown_interrupt"];
const RECHECK_MS = 1000;
const MAX_REASON_CHARS = 10_000;

export function namesOf(link: Link, tools: ClientTool[]): string[] {
  const names = new Set<string>();
  for (const given of tools) {
    if (typeof given?.run !== "function")
      throw link.error("invalid_argument", "A tool has no handler. End its builder with .handler().");
    if (names.has(given.name))
      throw link.error("invalid_argument", `Two tools are named "${given.name}". Rename one.`);
    names.add(given.name);
  }
  return [...names];
}

/** The result of a run that is under way, whose calls of `tools` are answered meanwhile. */
export async function outcomeWith(
  link: Link,
  { runId, after }: Pick<Running, "runId"> & { after?: number },
  { tools, signal, onEvent }: Listening,
): Promise<RunResult> {
  if (!tools) return outcome(link, { runId, after }, { signal, onEvent });
  const calls = new Calls(link, tools, { runId }, signal);
  let last = after;
  const onMessage = (message: StreamMessage): void => {
    if ("seq" in message) last = message.seq;
    calls.hear(message);
  };
  try {
    for (;;) {
      const answered = calls.answered;
      const result = await outcome(
        link,
        { runId, after: last },
        { signal, onEvent, onMessage, stop: calls.failed },
      );
      if (result.status !== "suspended") return result;
      const wasForUs = await calls.settle(result);
      if (!wasForUs && calls.answered === answered && !signal?.aborted) return result;
    }
  } finally {
    calls.close();
  }
}

/** Answers the calls of one chat, those that are open now too, until the signal aborts. */
export async function serveChat(
  link: Link,
  chat: string,
  tools: ClientTool[],
  signal?: AbortSignal,
): Promise<void> {
  const calls = new Calls(link, tools, { chat }, signal);
  try {
    for await (const message of link.follow(ROUTES.events, { chat }, calls.ended)) calls.hear(message);
    calls.failed.throwIfAborted();
  } finally {
    calls.close();
  }
}

class Calls {
  /** How many it has dealt with. */
  answered = 0;
  private readonly link: Link;
  private readonly tools: Map<string, ClientTool>;
  private readonly query: Inputs["interrupts"];
  private readonly failure = new AbortController();
  private readonly end = new AbortController();
  private readonly taken = new Map<string, { controller: AbortController; done: Promise<void> }>();
  private looking: Promise<void> = Promise.resolve();
  private claiming: Promise<unknown> = Promise.resolve();
  private isLookDue = false;

  constructor(link: Link, tools: ClientTool[], query: Inputs["interrupts"], signal: AbortSignal | undefined) {
    this.link = link;
    this.tools = new Map(namesOf(link, tools).map((name, index) => [name, tools[index] as ClientTool]));
    this.query = query;
    if (signal?.aborted) this.close();
    signal?.addEventListener("abort", () => this.close(), { signal: this.end.signal });
  }

  /** Aborts, with the cause, when the server cannot be asked or answered. */
  get failed(): AbortSignal {
    return this.failure.signal;
  }

  get ended(): AbortSignal {
    return this.end.signal;
  }

  hear(message: StreamMessage): void {
    if (message.type === "interrupt_end") this.taken.get(message.id)?.controller.abort();
    if (message.type === "open" || (message.type === "interrupt" && this.isOurs(message.interrupt)))
      this.look();
  }

  /** Returns when each call that a suspended run waits for is answered or over, and says whether there was one. */
  async settle({ interrupts }: { interrupts: Interrupt[] }): Promise<boolean> {
    const hasOurs = interrupts.some((interrupt) => this.isOurs(interrupt));
    if (hasOurs) this.look();
    await this.looking;
    // No stream is open now, to tell of an expiry or of a cancel from elsewhere.
    const recheck = setInterval(() => this.look(), RECHECK_MS);
    await Promise.all(Array.from(this.taken.values(), ({ done }) => done));
    clearInterval(recheck);
    this.failed.throwIfAborted();
    return hasOurs;
  }

  close(): void {
    this.end.abort();
    for (const { controller } of this.taken.values()) controller.abort();
  }

  private isOurs({ kind, tool }: Interrupt): boolean {
    return kind === "client" && this.tools.has(tool);
  }

  /** One at a time, so that a call is forgotten only after a list that no longer has it. */
  private look(): void {
    if (this.isLookDue) return;
    this.isLookDue = true;
    this.looking = this.looking.then(() => this.takeOpen()).catch((error: unknown) => this.fail(error));
  }

  private async takeOpen(): Promise<void> {
    this.isLookDue = false;
    const open = await this.link.call(ROUTES.interrupts, this.query, {
      signal: this.ended,
      retryUntil: this.ended,
    });
    const ids = new Set(open.map(({ id }) => id));
    for (const [id, { controller }] of this.taken) {
      if (ids.has(id)) continue;
      controller.abort();
      this.taken.delete(id);
    }
    for (const call of open) {
      if (!this.isOurs(call) || this.taken.has(call.id) || this.ended.aborted) continue;
      const controller = new AbortController();
      const over = new Promise<void>((resolve) =>
        controller.signal.addEventListener("abort", () => resolve()),
      );
      const done = over.then(() => void this.answered++);
      this.taken.set(call.id, { controller, done });
      this.take(call, controller.signal)
        .catch((error: unknown) => controller.signal.aborted || isTooLate(error) || this.fail(error))
        .finally(() => controller.abort());
    }
  }

  private async take(call: Interrupt, signal: AbortSignal): Promise<void> {
    const claim = isReadOnly(this.tools.get(call.tool)) ? undefined : new Claim(this.link, call.id, signal);
    // One at a time, so that handlers start in the order of their calls.
    const asking = this.claiming.then(() => claim?.ask() ?? true);
    this.claiming = asking.catch(() => {});
    if (!(await asking)) return claim?.outwait();
    if (signal.aborted) return claim?.giveUp();
    claim?.keep();
    signal.addEventListener("abort", () => this.ended.aborted && claim?.giveUp());
    await this.answer(call, signal);
  }

  private async answer({ id, tool, input }: Interrupt, signal: AbortSignal): Promise<void> {
    let value: unknown;
    try {
      value = withAttachments(this.link, await this.tools.get(tool)?.run(input as never, { id, signal }));
    } catch (error) {
      return this.send(refusal(id, "", error), signal);
    }
    try {
      await this.send({ id, approved: true, value }, signal);
    } catch (error) {
      if (Object(error).code === "unreachable") throw error;
      await this.send(refusal(id, `${tool} ran, and its result could not be sent. `, error), signal);
    }
  }

  /** An answer is safe to send again, since a call takes only one. */
  private async send(answer: Answer, retryUntil: AbortSignal): Promise<void> {
    retryUntil.throwIfAborted();
    const input = { answers: [answer], waitMs: 0 };
    await this.link.call(ROUTES.resolveAll, input, { retryUntil }).catch((error: unknown) => {
      if (!isTooLate(error)) throw error;
    });
  }

  private fail(error: unknown): void {
    if (!this.ended.aborted) this.failure.abort(error);
    this.close();
  }
}

function isTooLate(error: unknown): boolean {
  return TOO_LATE.includes(Object(error).code);
}

function isReadOnly(tool: ClientTool | undefined): boolean {
  return Object(tool?.toJSON?.()).read_only === true;
}

function refusal(id: string, opening: string, error: unknown): Answer {
  const reason = opening + (error instanceof Error ? error.message : String(error));
  return { id, approved: false, reason: reason.slice(0, MAX_REASON_CHARS) };
}

/** Under `attachments`, what `upload` returned stands for its file. */
function withAttachments(link: Link, result: unknown): unknown {
  const { attachments } = Object(result) as { attachments?: unknown };
  if (!Array.isArray(attachments)) return result;
  const isStored = (item: unknown): item is StoredFile => /^[0-9a-f]{64}$/.test(Object(item).hash);
  return {
    ...(result as object),
    attachments: attachments.map((item) => (isStored(item) ? link.reference(item) : item)),
  };
}
