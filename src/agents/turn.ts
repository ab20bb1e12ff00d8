import { z } from "zod";
import type { Json } from "../base/codec.ts";
import type { Config } from "../base/config.ts";
import { AnyrtError } from "../base/errors.ts";
import type { StoredFile } from "../base/file-reference.ts";
import { derivedId, randomId } from "../base/ids.ts";
import { strict } from "../base/strict.ts";
import { timeZoneSchema } from "../base/time-zone.ts";
import { Turnstile } from "../base/turnstile.ts";
import type { HostFiles } from "../effects/files/host-files.ts";
import { overrideSchema, splitModelName } from "../effects/llm/choice.ts";
import type { Message, Usage } from "../effects/llm/messages.ts";
import type { RunRequest } from "../runs/request.ts";
import type { RunResult } from "../runs/results/result.ts";
import type { Listeners, Runs } from "../runs/runs.ts";
import type { Store } from "../store/store.ts";
import type { Agents } from "./agents.ts";
import { attach, attachmentsSchema } from "./attachments.ts";
import { bindChat } from "./binding.ts";
import { type Chat, rememberZone, settingsOfChat, versionsOf } from "./chats.ts";
import { givenContext } from "./context.ts";
import { rememberTyped } from "./hosts/named.ts";
import { joinTurn, turnKernelId } from "./inbox.ts";
import { ALL, agentName, chatName } from "./names.ts";
import { type Principal, principalOf } from "./scope.ts";
import { rememberTrial, stagedIn, stillStaged } from "./trials.ts";
import { type TurnEvent, turnEventsTo } from "./turn-events.ts";
import { turnRequest } from "./turn-request.ts";

const { baseUrl, contextWindow } = overrideSchema.shape;

export const askSchema = strict({
  text: z.string().regex(/\S/, "expected some text"),
  chat: chatName.optional().describe("The chat to go on with, or to create. Absent: a new one."),
  agent: agentName
    .optional()
    .describe("A chat keeps the agent of its first turn. Absent there: the default agent."),
  context: givenContext
    .optional()
    .describe("The values of the agent's context variables. A chat keeps its first ones."),
  timezone: timeZoneSchema
    .optional()
    .describe("An IANA name, which the chat remembers. Absent: the configured one."),
  files: attachmentsSchema
    .default([])
    .describe("The model is told the name, the size and the start of each, and its cells read the rest."),
  staged: z
    .string()
    .optional()
    .describe("An overlay whose staged release the chat tries, for as long as it is staged. For the owner."),
  model: z
    .string()
    .optional()
    .describe("provider/name, for this turn. This and the next two are for the owner."),
  baseUrl,
  contextWindow,
});

export interface AskOptions extends z.input<typeof askSchema> {
  signal?: AbortSignal;
  onEvent?: (event: TurnEvent) => void;
}

/** The `value` of a turn whose status is "ok". */
export type TurnValue = {
  text: string;
  chat: string;
  /** What its cells passed to `show`. */
  files: Pick<StoredFile, keyof StoredFile>[];
  /** What an agent gave to `finish`. */
  // biome-ignore lint/suspicious/noExplicitAny: its type is the agent's own, and `unknown` would not fit a run's value
  output?: any;
  /**
   * "length": the answer is still cut off after the model was asked to go on. "no_output": the agent has an
   * output schema, and would not call `finish`.
   */
  stop:
    | "end"
    | "step_limit"
    | "token_limit"
    | "fuel_limit"
    | "time_limit"
    | "length"
    | "refused"
    | "no_output";
  steps: number;
  /** Of the loop and its cells together. */
  usage: Pick<Usage, keyof Usage>;
};

interface FinishedTurn extends Extract<RunResult, { status: "ok" }> {
  value: TurnValue;
  error?: never;
  interrupts?: never;
}

interface FailedTurn extends Extract<RunResult, { status: "error" }> {
  value?: never;
  interrupts?: never;
}

interface SuspendedTurn extends Extract<RunResult, { status: "suspended" }> {
  value?: never;
  error?: never;
}

/** A field that a status lacks reads as `undefined`, so `turn.value?.text` needs no check of the status. */
export type TurnResult = FinishedTurn | FailedTurn | SuspendedTurn;

/** A turn that has been started, or joined. */
export interface Sent {
  runId: string;
  chat: string;
  /** The message joined a turn that was under way. */
  joined: boolean;
  /** When the turn has ended or is suspended. */
  result: Promise<RunResult>;
}

interface TurnParts {
  config: Config;
  store: Store;
  runs: Runs;
  files: HostFiles;
  agents: Agents;
}

/** Starts the turns of chats. `space` is a working space. Only wrong options reject: the rest is in the result. */
export class Turns {
  private readonly parts: TurnParts;
  private readonly turnstile = new Turnstile();

  constructor(parts: TurnParts) {
    this.parts = parts;
  }

  /**
   * A turn of its own, after those that are under way in the chat. The chat remembers nothing of `fixed`. `typed` is
   * what a person wrote of the text, if that is not all of it.
   */
  async ask(
    space: string,
    options: AskOptions,
    fixed: Pick<RunRequest, "id" | "limits" | "scope" | "timezone" | "requestHash" | "hasOwnQueue"> &
      Listeners = {},
    typed?: string,
  ): Promise<RunResult> {
    const principal = principalOf(fixed.scope ?? {});
    const { request } = await this.plan(space, options, { principal, typed });
    const [limits, scope] = [
      { ...request.limits, ...fixed.limits },
      { ...request.scope, ...fixed.scope },
    ];
    const { timezone = request.timezone } = fixed;
    return this.parts.runs.start({ ...request, ...fixed, limits, scope, timezone });
  }

  /**
   * Joins the turn that is under way in the chat, or else starts one. Returns once the message is stored. The same text
   * with the same `key` is stored once.
   */
  async send(
    space: string,
    options: AskOptions,
    {
      principal = {},
      key,
      ...listeners
    }: Pick<Listeners, "isBackground"> & { principal?: Principal; key?: string } = {},
  ): Promise<Sent> {
    const { store, runs } = this.parts;
    const { request, chat, message } = await this.plan(space, options, { principal });
    const id = key && derivedId("run", "message", space, chat.name, key, options.text);
    const sent = await this.turnstile.pass(turnKernelId(chat), undefined, async (): Promise<Sent> => {
      const joined = await store.write(
        (tx) => joinTurn(tx, chat, message, principal, id),
        [`space ${space}`],
      );
      const { runId, result } = joined
        ? { runId: joined, result: runs.resume(joined, { ...listeners, onEvent: request.onEvent }) }
        : await runs.launch({ ...request, ...listeners, id });
      // The caller may never look at it.
      result.catch(() => {});
      return { runId, chat: chat.name, joined: joined !== undefined && joined !== id, result };
    });
    return sent as Sent;
  }

  private async plan(
    space: string,
    { signal, onEvent, ...options }: AskOptions,
    { principal, typed }: { principal?: Principal; typed?: string },
  ): Promise<{ request: RunRequest; chat: Chat; message: Message }> {
    const parsed = askSchema.safeParse(options);
    if (!parsed.success) {
      throw new AnyrtError("invalid_argument", `The turn cannot start:\n${z.prettifyError(parsed.error)}`);
    }
    const {
      text,
      chat: name = randomId("chat"),
      model,
      baseUrl,
      contextWindow,
      agent,
      context = {},
    } = parsed.data;
    const { config, store } = this.parts;
    const chat = { space, name };
    const { staged } = parsed.data;
    const kept = await settingsOfChat(store.db, chat);
    const trial = await (staged === undefined
      ? stillStaged(store.db, kept?.trial)
      : stagedIn(store.db, staged));
    const agents = await this.parts.agents.at(trial);
    const named = model === undefined ? undefined : splitModelName(model);
    const binding = await bindChat(agents, chat, { agent, context }, { principal });
    const definition =
      binding.agent === undefined ? undefined : (await agents.load(binding.agent)).definition;
    const override: Record<string, Json> = {
      ...(named ?? definition?.model),
      ...(baseUrl && { baseUrl }),
      ...(contextWindow && { contextWindow }),
    };
    const hasDocuments =
      definition?.programs.some((spec) => spec === ALL || /(^|:)documents@v1$/.test(spec)) ?? true;
    const attached = await attach(this.parts, chat, parsed.data.files, { hasDocuments });
    await rememberTyped(store, chat, typed ?? text);
    if (trial && staged !== undefined)
      await store.write((tx) => rememberTrial(tx, chat, trial), [`space ${space}`]);
    const plan = {
      args: { attached },
      ...binding,
      chat,
      text,
      definition,
      principal,
      trial,
      versions: kept?.original ? await versionsOf(store.db, space, kept.original) : undefined,
      model: Object.keys(override).length > 0 ? override : undefined,
    };
    const timezone = parsed.data.timezone ?? kept?.timezone ?? undefined;
    if (timezone !== undefined && timezone !== kept?.timezone)
      await store.write((tx) => rememberZone(tx, chat, timezone), [`space ${space}`]);
    const request = { ...turnRequest(config, plan), space, timezone, signal, onEvent: turnEventsTo(onEvent) };
    return { request, chat, message: { role: "user", parts: [...attached, { type: "text", text }] } };
  }
}
