export type { Api } from "../api/portable/api.ts";
export type { ClientTool, ServerEvent, ToolCall } from "../api/portable/link.ts";
export type { Scope, TokenSummary } from "../api/tokens.ts";
export type { ChatMessage, ChatPage, ChatPart, ChatSummary, NewToken, SentMessage } from "../api/types.ts";
export type { EvalCase, EvalReport, EvalSummary } from "../evals/reports/report.ts";
export { type Client, connect } from "./client.ts";
export { ApiError } from "./error.ts";
export {
  array,
  boolean,
  enumOf,
  integer,
  number,
  object,
  optional,
  type Parameter,
  string,
} from "./parameters.ts";
export { type ToolBuilder, tool } from "./tool.ts";
export type { ClientOptions } from "./transport.ts";
