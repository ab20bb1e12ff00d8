// The client's public face. Whatever is here stays, in every later release.

import type { z } from "zod";
import type { AskOptions } from "../agents/turn.ts";
import type { InterruptAnswer, ReplayResult, ResumeOptions, Runtime } from "../api/types.ts";
import type { Json } from "../base/codec.ts";
import type { StoredFile } from "../base/file-reference.ts";
import type { DeployReport } from "../catalog/deploy-report.ts";
import type { Interrupt, RunResult } from "../runs/results/result.ts";
import type { Link } from "../spaces/links.ts";
import type { operationSchema, typeSchema } from "../spaces/operations.ts";
import type { aggregateSchema } from "../spaces/query/aggregate.ts";
import type { Page, querySchema } from "../spaces/query/page.ts";
import type { SpaceObject } from "../spaces/read.ts";
import type { ObjectHit } from "../spaces/search/objects.ts";
import type { ObjectType } from "../spaces/types.ts";
import type { Request as NewTrigger } from "../triggers/definition.ts";
import type { FiringSummary, TriggerSummary } from "../triggers/listing.ts";
import type { Listening } from "./calls.ts";
import type { Following } from "./streams.ts";
import type { ClientTool } from "./tool.ts";
import type { Sending } from "./transport.ts";
import type { ChatDetails, TurnReport } from "./turn-types.ts";
import type {
  AppSummary,
  ChatPage,
  ChatSummary,
  DeployFiles,
  KernelSummary,
  ModelSummary,
  NewModel,
  NewToken,
  ProgramRevision,
  ProgramSource,
  ProgramSummary,
  PromptPartSummary,
  SavedProgram,
  SentMessage,
  ServerEvent,
  SkillSummary,
  SpaceSummary,
  TokenSummary,
  ToolSummary,
} from "./types.ts";

type AsInTheLibrary = Pick<
  Runtime,
  | "kernel"
  | "run"
  | "systemPrompt"
  | "activity"
  | "memories"
  | "importChat"
  | "file"
  | "runs"
  | "trace"
  | "cancel"
  | "exportRun"
  | "gc"
  | "removeSpace"
  | "mcpServers"
  | "secrets"
>;

export interface Client extends AsInTheLibrary {
  /** The same server and token, in another working space. */
  workspace(name: string): Client;
  workspaces(): Promise<SpaceSummary[]>;
  me(): Promise<TokenSummary>;

  /** One turn of a chat. The `value` of an "ok" result is a `TurnValue`. */
  ask(text: string, options?: Omit<AskOptions, "text"> & Listening): Promise<RunResult>;
  /** Those that are open: all, or those of one chat's turn or of one run's tree. */
  interrupts(options?: { chat?: string; runId?: string }): Promise<Interrupt[]>;
  resolve(interruptId: string, answer: InterruptAnswer, options?: Listening): Promise<RunResult>;
  /** Stores all the answers or none. Returns the next result of each tree that they belong to. */
  resolveAll(answers: (InterruptAnswer & { id: string })[], options?: Listening): Promise<RunResult[]>;
  resume(runId: string, options?: Listening): Promise<RunResult>;
  /** Waits for a run that goes on anyway, so a read token will do. `onEvent` hears its events from the start. */
  result(runId: string, options?: Listening & { after?: number }): Promise<RunResult>;
  /** The events of the working space or of one chat, from now or after a `seq`, until the signal aborts. */
  events(options?: Following): AsyncIterable<ServerEvent>;
  replay(
    run: string | { exported: string | Uint8Array },
    options?: { signal?: AbortSignal },
  ): Promise<ReplayResult>;

  deploy(options: DeployFiles): Promise<DeployReport>;
  upload(file: Blob): Promise<StoredFile>;
  kernels(): Promise<KernelSummary[]>;
  help(topic?: string): Promise<string>;
  /** The system prompt is their texts, with a line break between each two. */
  promptParts(options?: Pick<AskOptions, "agent" | "context">): Promise<PromptPartSummary[]>;
  models(): Promise<ModelSummary[]>;
  /** Writes it into anyrt.yaml. The server uses it at once. */
  setModel(tier: string, model: NewModel): Promise<void>;

  agents: Agents;
  chats: Chats;
  programs: Programs;
  skills: {
    list(): Promise<SkillSummary[]>;
    /** Its markdown. */
    get(space: string, name: string): Promise<string>;
    /** Of a deployed skill, oldest first. */
    revisions(space: string, name: string): Promise<ProgramRevision[]>;
    diff(space: string, name: string, from?: number, to?: number): Promise<{ diff: string }>;
  };
  spaces: Spaces;
  tokens: TokenList;
  triggers: TriggerList;

  /** Any route whose reply is JSON or empty. */
  request<Reply = unknown>(
    method: string,
    path: string,
    options?: Pick<Sending, "query" | "json" | "signal">,
  ): Promise<Reply>;
}

export interface Agents extends Pick<Runtime["agents"], "add" | "list" | "get" | "remove"> {
  apps(): Promise<AppSummary[]>;
  /** Those that it declares, and not its internal ones. */
  tools(agent: string): Promise<ToolSummary[]>;
  /** Tries one tool, with no model and outside any chat. */
  callTool(
    agent: string,
    tool: string,
    input?: object,
    options?: Pick<AskOptions, "context"> & Listening,
  ): Promise<RunResult>;
}

export interface Chats {
  /** Fixes its agent and its context. A first message does the same, so this is optional. */
  create(options?: { name?: string } & Pick<AskOptions, "agent" | "context">): Promise<ChatSummary>;
  /** Answers the chat's calls of `tools`, those that are open already too, until the signal aborts. */
  serve(chat: string, tools: ClientTool[], options?: { signal?: AbortSignal }): Promise<void>;
  /** The latest first. */
  list(options?: { limit?: number; offset?: number }): Promise<ChatSummary[]>;
  get(chat: string, options?: { limit?: number; before?: string }): Promise<ChatPage>;
  /** Joins the turn that is under way, or starts one, and returns once the message is stored. */
  send(
    chat: string,
    text: string,
    options?: Omit<AskOptions, "text" | "chat" | keyof ResumeOptions>,
  ): Promise<SentMessage>;
  details(chat: string): Promise<ChatDetails>;
  /** Up to 200, by the `runId` of their messages. One that is no longer kept is left out. */
  turns(runIds: string[]): Promise<TurnReport[]>;
  markRead(chat: string): Promise<void>;
}

/** A `spec` is `name@vN` or `alias:name@vN`. */
export interface Programs {
  list(): Promise<ProgramSummary[]>;
  /** The specs of the working space's deleted programs. */
  deleted(): Promise<string[]>;
  get(spec: string, revision?: number): Promise<ProgramSource>;
  /** Oldest first. */
  revisions(spec: string): Promise<ProgramRevision[]>;
  /** A unified diff. By default, the latest change. */
  diff(spec: string, from?: number, to?: number): Promise<{ spec: string; diff: string }>;
  /** It rejects with `conflict` if the program is not at `baseRevision`, which is 0 for one that is not there. */
  save(spec: string, source: string, options?: { baseRevision?: number }): Promise<SavedProgram>;
  /** By default, undoes the latest change. */
  restore(spec: string, revision?: number, options?: { baseRevision?: number }): Promise<SavedProgram>;
  remove(spec: string): Promise<void>;
}

/** A `space` is named as a cell names it. Queries and operations are those of `any@v1`. */
export interface Spaces {
  list(): Promise<SpaceSummary[]>;
  create(name: string): Promise<SpaceSummary>;
  types(space: string): Promise<ObjectType[]>;
  putType(space: string, type: z.input<typeof typeSchema>): Promise<ObjectType>;
  query(space: string, query?: z.input<typeof querySchema>): Promise<Page>;
  aggregate(space: string, query: z.input<typeof aggregateSchema>): Promise<Record<string, Json>[]>;
  search(
    space: string,
    query: string,
    options?: { type?: string; limit?: number },
  ): Promise<{ hits: ObjectHit[]; notice?: string }>;
  get(space: string, id: string): Promise<SpaceObject>;
  links(space: string, id: string): Promise<{ links: Link[]; backlinks: Link[] }>;
  /** All of the operations or none. A time with no offset is read in `timezone`, else in the configured zone. */
  change(
    space: string,
    operations: z.input<typeof operationSchema>[],
    options?: { timezone?: string },
  ): Promise<SpaceObject[]>;
  /**
   * Stores the changes from `base` to `markdown`, beside any that others made since, and returns the result.
   * `conflicts` counts the passages that both changed, which now have both versions between marks.
   * A save that is sent again with its `key` does nothing, whatever has happened since.
   */
  merge(
    space: string,
    id: string,
    edit: { base: string; markdown: string; key?: string },
  ): Promise<{ markdown: string; conflicts: number }>;
  attach(space: string, id: string, file: File | StoredFile): Promise<void>;
  detach(space: string, id: string, name: string): Promise<void>;
}

export interface TriggerList {
  list(): Promise<TriggerSummary[]>;
  /** With its latest firings, the newest first. */
  get(name: string): Promise<TriggerSummary & { firings: FiringSummary[] }>;
  create(trigger: NewTrigger & Pick<AskOptions, "agent" | "context">): Promise<TriggerSummary>;
  pause(name: string): Promise<TriggerSummary>;
  resume(name: string): Promise<TriggerSummary>;
  /** Queues a firing, and does not wait for it. */
  run(name: string): Promise<{ runId: string }>;
  /** A secret path for a webhook's sender, in place of any earlier one. */
  newPath(name: string): Promise<{ path: string }>;
  remove(name: string): Promise<void>;
}

export interface TokenList {
  list(): Promise<TokenSummary[]>;
  /** Nothing shows `token` again. */
  create(token: NewToken): Promise<TokenSummary & { token: string }>;
  revoke(name: string): Promise<void>;
}
