// The library's public face. Whatever is here stays, in every later release.

import type { AgentReport } from "../agents/save.ts";
import type { AskOptions } from "../agents/turn.ts";
import type { ConfigInput } from "../base/config.ts";
import type { StoredFile } from "../base/file-reference.ts";
import type { Env } from "../base/home.ts";
import type { DeployOptions, DeployReport } from "../catalog/deploy-report.ts";
import type { Activity } from "../effects/activity/stored.ts";
import type { McpServerSummary, McpTool } from "../effects/mcp/servers.ts";
import type { HostTool } from "../effects/tools/host-tool.ts";
import type { ChatImport, ImportReport, Memories } from "../memory/types.ts";
import type { Interrupt, RunResult } from "../runs/results/result.ts";
import type { GcReport } from "../runs/retention/prune.ts";
import type { RunSummary, Trace } from "../runs/trace/types.ts";
import type { SecretSummary } from "../store/secrets.ts";

export interface RuntimeOptions {
  /** A folder, or ":memory:" to keep nothing. Absent: `ANYRT_HOME`, else `~/.anyrt`. */
  home?: string;
  /** A `postgres://` URL. Everything is then stored there, and no folder is made. Absent: `ANYRT_DATABASE_URL`. */
  databaseUrl?: string;
  /** Cells reach these as `use("tools@v1").name(input)`. */
  tools?: Record<string, HostTool>;
  /** The keys of `anyrt.yaml`. They win over the file. */
  config?: ConfigInput;
  /** Where providers' keys are read. Absent: `process.env`. */
  env?: Env;
  /** Whether to go on, in the background, with runs whose process died or whose wait is over. Absent: true. */
  resume?: boolean;
  /** Whether to fire the home's triggers, as `anyrt serve` does. It keeps the process alive. Absent: false. */
  fireTriggers?: boolean;
}

/** Limits for one run, in place of the configured ones. */
export type RunOptions = NonNullable<ConfigInput["limits"]> & {
  /** An IANA name, for this run alone. Absent: the configured one. */
  timezone?: string;
  /** Cancels the run. */
  signal?: AbortSignal;
  /** Hears its effects, interrupts, progress and status. */
  onEvent?: AskOptions["onEvent"];
};

export interface Kernel {
  /** Never rejects for anything that the cell did. Cells of one kernel take turns. */
  runCell(code: string, options?: RunOptions): Promise<RunResult>;
  /** Cancels the cells that this handle is running. A named kernel stays stored. */
  close(): Promise<void>;
}

export interface RunsQuery {
  /** Absent: 20. */
  limit?: number;
  /** Lists this run's children. Absent: the runs that have no parent. */
  parentId?: string;
  /** For paging: only runs that started before this one. */
  before?: string;
}

export interface InterruptAnswer {
  approved: boolean;
  /** Told to the cell when it is refused. */
  reason?: string;
  /** For a form, its answers. For a client's tool, its result. */
  value?: unknown;
  /** For an approval in a chat: approves this tool for the rest of the chat. */
  always?: boolean;
}

/** `signal` cancels the run, and `onEvent` hears a turn. */
export type ResumeOptions = Pick<AskOptions, "signal" | "onEvent">;

export interface ReplayOptions {
  /** A folder, as for a deploy. Its programs take the place of the recorded ones of the same name. */
  with?: string;
  signal?: AbortSignal;
}

export type ReplayResult = RunResult & {
  /** The result that the run had. */
  recorded: RunResult;
  /** Whether status, value, output and error are as recorded. */
  same: boolean;
  /** What limits the worth of a replay against edited programs. */
  notes: string[];
};

export interface AgentSummary {
  name: string;
  description: string;
  /** The names of its entries under `tools`. */
  tools: string[];
}

/** What can be done in one working space. */
export interface Workspace {
  /** With no name, a kernel that nothing can open again. */
  kernel(name?: string): Promise<Kernel>;
  /** Calls a program's `main` in a fresh kernel. */
  run(spec: string, args?: unknown, options?: RunOptions): Promise<RunResult>;
  /** One turn of a chat. The `value` of an "ok" result is a `TurnValue`. */
  ask(text: string, options?: Omit<AskOptions, "text">): Promise<RunResult>;
  /** The progress bars and status lines that are up now, of one chat or of the whole working space. */
  activity(chat?: string): Promise<Activity>;
  /** The content of a file that a result of this working space refers to. */
  file(stored: StoredFile): Promise<File>;
  /** Of the default agent, or of a new chat with the one named. */
  systemPrompt(options?: Pick<AskOptions, "agent" | "context">): Promise<string>;
  /** What the agent keeps beyond one chat. */
  memories: Memories;
  /** Adds turns from elsewhere to a chat, all or none. They are then history like any other. */
  importChat(chat: ChatImport): Promise<ImportReport>;

  /** Newest first. */
  runs(query?: RunsQuery): Promise<RunSummary[]>;
  trace(runId: string): Promise<Trace>;
  /** All that are open. */
  interrupts(): Promise<Interrupt[]>;
  /** Returns the next result of the run at the top of the tree. Rejects if it is already resolved. */
  resolve(interruptId: string, answer: InterruptAnswer, options?: ResumeOptions): Promise<RunResult>;
  /** Stores all the answers or none. Returns the next result of each tree that they belong to. */
  resolveAll(answers: (InterruptAnswer & { id: string })[], options?: ResumeOptions): Promise<RunResult[]>;
  /** Ends a run and its children, in whichever process they are, and returns its result. */
  cancel(runId: string): Promise<RunResult>;
  /** Goes on with a run if it can, waits for it if it is running, and returns the latest result of its tree. */
  resume(runId: string, options?: ResumeOptions): Promise<RunResult>;

  /** Runs a stored or an exported run again from its trace, and changes nothing. Rejects if an effect differs. */
  replay(run: string | { exported: string | Uint8Array }, options?: ReplayOptions): Promise<ReplayResult>;
  /** The text of a file that `replay` takes in any home. It holds the earlier cells of the run's kernel too. */
  exportRun(runId: string): Promise<string>;
}

/** New runs are in the working space "home". The runs and interrupts of every working space can be seen. */
export interface Runtime extends Workspace {
  /** Another working space, made on first use. It has its own data, programs, chats and kernels, and sees no others. */
  workspace(name: string): Promise<Workspace>;
  /**
   * Cancels a space's runs, and removes all that belongs to it, for good. `name` is a working space, an overlay,
   * or `OWNER/NAME`. Returns the names of the spaces that went.
   */
  removeSpace(name: string): Promise<string[]>;
  /** Writes all or nothing. Rejects with every fault, by file and line. */
  deploy(options: DeployOptions): Promise<DeployReport>;
  /** Removes the runs that ended more than `days` ago, and whatever nothing needs any more. */
  gc(options?: { days?: number }): Promise<GcReport>;

  /** Stores a webhook tool's answer, posted to `url`, and goes on with its run in the background. */
  deliverCallback(url: string, body: { result?: unknown; error?: unknown }): Promise<{ runId: string }>;

  agents: {
    /**
     * Takes YAML or JSON, or an object, and replaces the agent of the same name. Rejects with every fault, and with
     * `conflict` if the agent is not at `baseRevision`, which is 0 for one that is not there.
     */
    add(
      definition: string | Uint8Array | object,
      options?: { file?: string; folder?: string; baseRevision?: number },
    ): Promise<AgentReport>;
    list(): Promise<AgentSummary[]>;
    /** `source` is the definition as it was written. */
    get(
      name: string,
    ): Promise<AgentSummary & { source: string; definition: Record<string, unknown>; revision: number }>;
    /** Its chats stay, and its runs fail at their next effect. */
    remove(name: string): Promise<void>;
  };

  /** Those of `mcpServers` in the configuration, which agents take connector tools from. */
  mcpServers: {
    list(): Promise<McpServerSummary[]>;
    /** Asks the server, and brings the agents that use it up to date. */
    tools(server: string): Promise<McpTool[]>;
  };

  secrets: {
    /** Stores or replaces a secret, which then goes to `hosts` (`HOST`, `HOST:PORT` or `*.HOST`) and nowhere else. */
    set(name: string, value: string, options: { hosts: string[] }): Promise<void>;
    /** Never the values. */
    list(): Promise<SecretSummary[]>;
    remove(name: string): Promise<void>;
  };

  /** Cancels the runs that a call is waiting for, and parks those in the background. Suspended runs stay. */
  close(): Promise<void>;
}
