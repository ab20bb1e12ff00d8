export type { AgentReport } from "./agents/save.ts";
export type { TurnValue } from "./agents/turn.ts";
export type { TurnEvent } from "./agents/turn-events.ts";
export { openRuntime } from "./api/runtime.ts";
export type {
  AgentSummary,
  InterruptAnswer,
  Kernel,
  ReplayOptions,
  ReplayResult,
  ResumeOptions,
  RunOptions,
  RunsQuery,
  Runtime,
  RuntimeOptions,
  Workspace,
} from "./api/types.ts";
export { AnyrtError, type Fault } from "./base/errors.ts";
export type { StoredFile } from "./base/file-reference.ts";
export type { DeployOptions, DeployReport } from "./catalog/deploy-report.ts";
export type { Activity, ProgressBar, StatusLine } from "./effects/activity/stored.ts";
export type { McpServerSummary, McpTool } from "./effects/mcp/servers.ts";
export type { HostTool, ToolCallOptions } from "./effects/tools/host-tool.ts";
export type { ChatImport, Memories, Memory, MemoryPage } from "./memory/types.ts";
export type { Interrupt, RunError, RunResult } from "./runs/results/result.ts";
export type { GcReport } from "./runs/retention/prune.ts";
export type { RunSummary, Trace, TraceEntry } from "./runs/trace/types.ts";
export type { SecretSummary } from "./store/secrets.ts";
