// What a token that is bound to an agent is shown: answers, files, forms and progress, and none of the work behind them.
// Every reply to such a token passes through here. A field, an event or an operation that is not listed is not shown.

import { chatId } from "../agents/chats.ts";
import { decodeAsJson } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import type { Interrupt, RunError } from "../runs/results/result.ts";
import { findRun } from "../runs/table.ts";
import { findWait, waitOf } from "../runs/waiting/waits.ts";
import type { Db } from "../store/schema.ts";
import type { Call } from "./operation.ts";
import type { Outputs } from "./portable/generated.ts";
import type { Feed, Outcome, StreamMessage } from "./portable/link.ts";
import type { ChatMessage, ChatPage, ChatPart } from "./types.ts";

interface Viewer {
  db: Db;
  space: string;
  isStaff: boolean;
}

type View = (output: never, viewer: Viewer) => unknown;

/** A view that gives these fields of an object, or of each object in a list. */
function fields(...names: string[]): (output: object) => object {
  const view = (output: object): object =>
    Array.isArray(output)
      ? output.map(view)
      : Object.fromEntries(Object.entries(output).filter(([name]) => names.includes(name)));
  return view;
}

function each<Item>(
  view: (item: Item, viewer: Viewer) => Promise<object>,
): (items: Item[], viewer: Viewer) => Promise<object[]> {
  return (items, viewer) => Promise.all(items.map((item) => view(item, viewer)));
}

const BAR = ["space", "job", "label", "done", "total", "state"];
const STATUS = ["line", "expiresAt"];
const CHAT = ["name", "title", "agent", "createdAt", "updatedAt", "unread"];

/** By the name of the operation. One that gives nothing needs none. */
export const CHAT_VIEWS: Record<string, View> = {
  me: fields("name", "scope", "workspace", "agent", "openContext", "staff", "createdAt", "expiresAt"),
  ask: outcomeView,
  result: outcomeView,
  cancel: outcomeView,
  resume: outcomeView,
  resolve: outcomeView,
  resolveAll: each(outcomeView),
  interrupts: each(interruptView),
  claim: fields("isGranted"),
  "chats.create": fields(...CHAT),
  "chats.list": fields(...CHAT),
  "chats.get": pageView,
  "chats.fork": fields("chat", "question", "hasVariables"),
  "chats.send": fields("status", "runId", "after", "chat", "joined"),
  "chats.search": ({ hits }: Outputs["chats.search"]) => ({ hits: fields(...CHAT, "turn", "snippet")(hits) }),
  // A memory is the agent's own note, and may hold context values.
  "chats.delete": ({ memories, triggers }: Outputs["chats.delete"]) => ({
    memories: fields("id", "space")(memories),
    triggers,
  }),
  events: feedView,
  runEvents: feedView,
  activity: ({ bars, statuses }: Outputs["activity"]) => ({
    bars: fields(...BAR, "runId", "chat")(bars),
    statuses: fields(...STATUS, "runId", "chat")(statuses),
  }),
  "signIns.list": fields("name", "kind", "updatedAt", "isExpired"),
  "signIns.finish": fields("name", "workspace", "runIds"),
  upload: fields("hash", "name", "type", "size"),
  // A file is found only by its hash, which nothing but these views tells.
  download: (content: Blob) => content,
};

export async function shownTo(call: Call, operation: string, output: unknown): Promise<unknown> {
  const { system, caller, space } = call;
  const { agent } = caller.token;
  if (agent === undefined || output === undefined) return output;
  const loaded = await system.agents.load(agent).catch(() => undefined);
  if (loaded?.definition.show_work) return output;
  const view = CHAT_VIEWS[operation];
  if (!view) throw new Error(`The operation ${operation} is for chats, so it needs a view in CHAT_VIEWS.`);
  return view(output as never, { db: system.store.db, space, isStaff: caller.isStaff });
}

/** These errors of a turn are in the host's own words, and the person in the chat can act on them. */
const TOLD_ERRORS = ["cancelled", "timeout", "kernel_busy", "quota_exceeded", "token_limit", "token_revoked"];

function errorView({ code, thrownCode, message }: RunError, isTurn: boolean, runId: string): RunError {
  // A cell or a program chooses the code of what it throws.
  const thrown = isTurn ? thrownCode : undefined;
  const isTold = isTurn && TOLD_ERRORS.includes(thrown ?? code);
  const untold = `The run failed (${thrown ?? code}). The owner finds the cause in the trace of ${runId}.`;
  return { code, name: "Error", message: isTold ? message : untold, ...(thrown && { thrownCode: thrown }) };
}

/** `output` and `digest` stay, empty, so that the result has its usual type. Only a turn's value is an answer. */
async function outcomeView(outcome: Outcome, viewer: Viewer): Promise<object> {
  if (outcome.status === "running") return fields("status", "runId", "after")(outcome);
  const result = { ...fields("status", "runId", "rolledBack", "fuel")(outcome), output: [], digest: "" };
  if (outcome.status === "suspended") {
    const interrupts = await each(interruptView)(outcome.interrupts, viewer);
    return { ...result, ...fields("wakesAt")(outcome), interrupts };
  }
  const isTurn = (await findRun(viewer.db, outcome.runId))?.kind === "turn";
  if (outcome.status === "error")
    return { ...result, error: errorView(outcome.error, isTurn, outcome.runId) };
  const answer = fields("text", "chat", "files", "output", "stop", "steps", "usage");
  return isTurn ? { ...result, value: answer(Object(outcome.value)) } : result;
}

/** The person in the chat fills these in, carries them out, or follows their link. */
const KINDS_WITH_INPUT = ["form", "client", "sign_in"];

/** Whoever may answer an approval sees the call as the cell wrote it: with no bound argument, and no context filled in. */
export async function interruptView(
  interrupt: Interrupt,
  { db, isStaff }: Omit<Viewer, "space">,
): Promise<object> {
  const { id, kind, audience } = interrupt;
  const outline = {
    ...fields("id", "kind", "tool", "audience", "runId", "expiresAt")(interrupt),
    input: null,
  };
  if (KINDS_WITH_INPUT.includes(kind)) return { ...outline, ...fields("input", "schema")(interrupt) };
  const wait = kind === "approval" && (isStaff || audience === "user") ? await findWait(db, id) : undefined;
  if (!wait) return outline;
  const { written } = waitOf(wait);
  const input = written === undefined ? interrupt.input : decodeAsJson(written);
  return { ...outline, ...fields("host")(interrupt), input };
}

/** The fields of each type of event, beside those that all have. */
const EVENTS: Partial<Record<StreamMessage["type"], string[]>> = {
  queued: [],
  run_start: [],
  turn_start: [],
  text: ["delta"],
  retry: ["attempt", "delayMs"],
  step_end: ["model", "stop", "usage"],
  plan: ["steps"],
  progress: BAR,
  status: STATUS,
  interrupt: [],
  interrupt_end: ["id"],
  run_end: [],
  result: [],
};

function feedView(
  feed: Feed,
  viewer: Viewer,
): { after: number; messages(signal: AbortSignal): AsyncIterable<object> } {
  async function* messages(signal: AbortSignal): AsyncGenerator<object> {
    for await (const message of feed.messages(signal)) {
      const own = EVENTS[message.type];
      if (!own) continue;
      yield {
        ...fields("type", "seq", "runId", "chat", ...own)(message),
        ...(message.type === "retry" && { reason: "The model's reply failed." }),
        ...("interrupt" in message && { interrupt: await interruptView(message.interrupt, viewer) }),
        ...("result" in message && { result: await outcomeView(message.result, viewer) }),
      };
    }
  }
  return { after: feed.after, messages };
}

function partsView(parts: ChatPart[]): ChatPart[] {
  return parts.flatMap((part): ChatPart[] => {
    if (part.type === "file") return [{ type: "file", file: part.file }];
    return part.type === "text" && !part.note ? [{ type: "text", text: part.text }] : [];
  });
}

function messageView(message: ChatMessage): object[] {
  const parts = partsView(message.parts);
  return parts.length === 0 ? [] : [{ ...fields("id", "role", "runId", "at")(message), parts }];
}

/** All of a sub-agent's chat is work. */
async function pageView(page: ChatPage, { db, space }: Viewer): Promise<object> {
  const chat = db
    .selectFrom("chats")
    .select("parent")
    .where("id", "=", chatId({ space, name: page.name }));
  if (typeof (await chat.executeTakeFirst())?.parent === "string")
    throw new AnyrtError("forbidden", "This is a sub-agent's chat, and the agent does not show its work.");
  const turn = fields("runId", "kind", "title", "space", "status", "fuel", "startedAt", "endedAt");
  return {
    ...fields(...CHAT, "forkedFrom", "earlier", "after")(page),
    messages: page.messages.flatMap(messageView),
    waiting: page.waiting.map(partsView),
    turn: page.turn && turn(page.turn),
  };
}
