// First, since inside a bundle it throws the advice before another module fails.
import "./base/version.ts";

export type { AgentReport } from "./agents/save.ts";
export type { TurnResult, TurnValue } from "./agents/turn.ts";
export type { TurnEvent } from "./agents/turn-events.ts";
export type { Api, ReplayOptions, ReplayResult } from "./api/portable/api.ts";
export type { EvalOptions } from "./api/portable/evals.ts";
export type { Kernel } from "./api/portable/kernel.ts";
export type { ResumeOptions, RunOptions, ServerEvent } from "./api/portable/link.ts";
export { openRuntime, type Runtime, type Workspace, type WorkspaceOptions } from "./api/runtime.ts";
export type { AgentSummary, InterruptAnswer, RunsQuery } from "./api/types.ts";
export { AnyrtError, type Fault } from "./base/errors.ts";
export type { StoredFile } from "./base/file-reference.ts";
export type { Activity, ProgressBar, StatusLine } from "./effects/activity/stored.ts";
export type { McpTool } from "./effects/mcp/lists.ts";
export type { McpServerSummary } from "./effects/mcp/servers.ts";
export type { HostTool, ToolCallOptions } from "./effects/tools/host-tool.ts";
export type { EvalCase, EvalReport, EvalSummary } from "./evals/reports/report.ts";
export type { ChatImport, Memory, MemoryPage } from "./memory/types.ts";
export type { DeployOptions, DeployReport } from "./releases/report.ts";
export type { Interrupt, RunError, RunResult } from "./runs/results/result.ts";
export type { GcReport } from "./runs/retention/prune.ts";
export type { RunSummary, Trace, TraceEntry } from "./runs/trace/types.ts";
export type { RuntimeOptions } from "./runtime.ts";
export type { SecretSummary } from "./store/secrets.ts";
