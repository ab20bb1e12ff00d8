// What the HTTP API sends and takes, beyond the library's own types. Times are ISO text.

import type { TurnEvent } from "../agents/turn-events.ts";
import type { StoredFile } from "../base/file-reference.ts";
import type { RunResult } from "../runs/results/result.ts";
import type { RunSummary } from "../runs/trace/types.ts";

/** Each scope includes those before it. */
export type Scope = "read" | "run" | "admin";

export interface TokenSummary {
  name: string;
  scope: Scope;
  /** The one working space that it reaches. Absent: all. */
  workspace?: string;
  /** It can only chat, and only with this agent. */
  agent?: string;
  /** Its chats always have these values. */
  context?: Record<string, string>;
  createdAt: string;
  expiresAt?: string;
}

export interface NewToken {
  name: string;
  scope: Scope;
  workspace?: string;
  /** It can then only chat with this agent. It needs a `workspace`. */
  agent?: string;
  /** Values that its chats always have, whatever a request says. */
  context?: Record<string, string | number | boolean>;
  /** Absent: it does not expire. */
  expiresInDays?: number;
}

/** A run that is stored, and has no result yet. */
export interface Running {
  status: "running";
  runId: string;
  /** The events that follow from the request come after this `seq`. */
  after: number;
}

export interface SentMessage extends Running {
  chat: string;
  /** The message joined a turn that was under way. */
  joined: boolean;
}

/** `seq` rises, and a stream goes on after the one that it is given. `chat` is absent outside a chat. */
export type ServerEvent = { seq: number; chat?: string } & (
  | TurnEvent
  /** Both come again each time that a suspended run goes on. */
  | { type: "run_start"; runId: string }
  | { type: "run_end"; runId: string; result: RunResult }
);

/** Every stream begins with "open", and that of one run ends with "result". */
export type StreamMessage = ServerEvent | { type: "open" } | { type: "result"; result: RunResult };

export interface ChatSummary {
  name: string;
  /** Absent: the default agent. */
  agent?: string;
  createdAt: string;
  updatedAt: string;
  unread: number;
}

export type ChatPart =
  /** A `note` is written by the loop, and not by the user. */
  | { type: "text"; text: string; note?: boolean }
  | { type: "reasoning"; text: string }
  | { type: "file"; file: StoredFile }
  | { type: "tool_call"; id: string; name: string; input?: unknown }
  | { type: "tool_result"; id: string; text: string; isError?: boolean };

export interface ChatMessage {
  id: string;
  /** A "post" is what a program said beside the turns. */
  role: "user" | "assistant" | "tool" | "post";
  runId: string;
  at: string;
  parts: ChatPart[];
}

export interface ChatPage extends ChatSummary {
  /** Oldest first. */
  messages: ChatMessage[];
  /** Pass it as `before` to get the messages before these. Absent: there are none. */
  earlier?: string;
  /** Sent in the middle of a turn, and not yet taken into it. */
  waiting: ChatPart[][];
  /** The latest turn. */
  turn?: RunSummary;
  /** Follow the chat's events after this `seq`. If `turn` has not ended, they begin with its first. */
  after: number;
}

export interface KernelSummary {
  name: string;
  cells: number;
  usedAt: string;
}

export interface SpaceSummary {
  id: string;
  name: string;
  role: "working" | "data" | "overlay";
}

export interface ProgramSummary {
  /** `name@vN`. */
  spec: string;
  /** Empty for the host's tools. */
  space: string;
  anyTool: boolean;
  /** The working space has a program of the same name. */
  shadowed: boolean;
  /** It was saved, and has not loaded without an error since. */
  unproven: boolean;
  summary: string;
}

export interface ProgramSource {
  spec: string;
  space: string;
  revision: number;
  /** The path of the main file. */
  entry: string;
  source: string;
  /** The other files of a folder, by path. */
  files: Record<string, string>;
  deleted: boolean;
}

export interface ProgramRevision {
  revision: number;
  savedAt: string;
  /** The run that saved it. Absent for a deploy. */
  runId?: string;
  current: boolean;
}

export interface SavedProgram {
  /** False: it is saved, and fails to load. */
  ok: boolean;
  spec: string;
  revision: number;
  anyTool: boolean;
  /** Why it fails to load, and any type errors. */
  hint?: string;
}

export interface SkillSummary {
  name: string;
  space: string;
  /** A "system" skill is part of the prompt, and a "user" skill is loaded when it is needed. */
  kind: "system" | "user";
  description: string;
  /** A space that is searched earlier has one of the same name. */
  shadowed: boolean;
  /** It is an ordinary object of its space. Absent: it was deployed. */
  objectId?: string;
}

export interface PromptPartSummary {
  /** A system skill, a program, or a section such as "Instructions". */
  name: string;
  text: string;
  /** An estimate. */
  tokens: number;
}

/** A method that an agent can declare as an app tool. The schemas are JSON Schema. */
export interface AppSummary {
  /** `alias:name@vN`. */
  program: string;
  method: string;
  summary: string;
  setupSchema: Record<string, unknown>;
  inputSchema: Record<string, unknown>;
}

export interface ToolSummary {
  /** The name of the entry that declares it. An entry may declare many. */
  entry: string;
  name: string;
  description: string;
  /** JSON Schema, without the arguments that are bound. */
  inputSchema: Record<string, unknown>;
}

export interface ModelSummary {
  tier: string;
  provider: string;
  model: string;
  /** Where the choice comes from, such as "anyrt.yaml". */
  source: string;
}

export interface NewModel {
  provider: "anthropic" | "openai" | "google" | "openai-compatible";
  /** Absent: the provider's usual one. */
  model?: string;
  baseUrl?: string;
  contextWindow?: number;
  /** It is stored as a secret that goes only to the model's server. */
  apiKey?: string;
}

export interface DeployFiles {
  /** As a folder holds them: `programs/...`, `skills/...` and `README.md`. These programs can import no package. */
  files: Record<string, string | Uint8Array>;
  target: string;
  dryRun?: boolean;
  prune?: boolean;
}
