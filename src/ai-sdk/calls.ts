// The AI SDK asks for approval before a call and never in the middle of one. So a cell that waits is carried on
// by further calls of `run_cell`, follow-ups, which we make and the model never sees.

import { generateId, type ModelMessage, type ToolCallPart, type ToolResultPart } from "ai";
import { z } from "zod";
import type { StoredFile } from "../base/file-reference.ts";

export const RUN_CELL = "run_cell";
const FOLLOW_UP = "anyrt";

export interface RunCellInput {
  code: string;
  /** In an approval request: the call that the cell waits to make. */
  approval?: { id: string; tool: string; input: unknown };
  /** In a call that goes on with a suspended cell: its run, and the model's call that began it. */
  resumes?: { runId: string; toolCallId: string };
}

export interface RunCellOutput {
  status: "ok" | "error" | "suspended";
  /** What the model is shown. */
  digest: string;
  /** Names the trace. */
  runId: string;
  /** All that the cell passed to `show`. The model is sent none of these. */
  files?: GivenFile[];
  /** Those that the model is shown, in base64. */
  images?: { mediaType: string; data: string }[];
}

/** With its `url` it is a file part of the AI SDK. */
export interface GivenFile {
  type: "file";
  filename: string;
  mediaType: string;
  /** A data URL. Absent past 20 MiB of files in one cell. */
  url?: string;
  /** For `runtime.file`. */
  stored: StoredFile;
}

export const runCellInput = z.object({
  code: z.string(),
  approval: z.object({ id: z.string(), tool: z.string(), input: z.unknown() }).optional(),
  resumes: z.object({ runId: z.string(), toolCallId: z.string() }).optional(),
});

export type FollowUp = RunCellInput & Required<Pick<RunCellInput, "resumes">>;

export function followUpId(): string {
  return `${FOLLOW_UP}_${generateId()}`;
}

/** By its id, which is not the model's to write as the input is. */
export function isFollowUp(toolCallId: string): boolean {
  return toolCallId.startsWith(`${FOLLOW_UP}_`);
}

type Part = Exclude<ModelMessage["content"], string>[number];

export function partsOf(messages: ModelMessage[]): Part[] {
  return messages.flatMap(({ content }): Part[] => (typeof content === "string" ? [] : content));
}

function followUpIn(part: Part): FollowUp | undefined {
  if (part.type !== "tool-call" || !isFollowUp(part.toolCallId)) return undefined;
  const { data } = runCellInput.safeParse(part.input);
  return data?.resumes && (data as FollowUp);
}

/** The approvals that the user has denied, and that no follow-up has told the cell of yet. */
export function untoldDenials(messages: ModelMessage[]): { call: FollowUp; reason?: string }[] {
  const calls = new Map<string, FollowUp>();
  const requests = new Map<string, FollowUp | undefined>();
  let denials: { call: FollowUp; reason?: string }[] = [];
  for (const part of partsOf(messages)) {
    const followUp = followUpIn(part);
    if (followUp?.approval) calls.set((part as ToolCallPart).toolCallId, followUp);
    else if (followUp) denials = [];
    else if (part.type === "tool-approval-request") requests.set(part.approvalId, calls.get(part.toolCallId));
    else if (part.type === "tool-approval-response" && !part.approved) {
      const call = requests.get(part.approvalId);
      if (call) denials.push({ call, reason: part.reason });
    }
  }
  return denials;
}

/** The history as the model knows it: each of its calls has its cell's latest result, and there are no follow-ups. */
export function withoutFollowUps(messages: ModelMessage[]): ModelMessage[] {
  const originals = new Map<string, string>();
  const approvalIds = new Set<string>();
  const results = new Map<string, ToolResultPart>();

  const keep = (part: Part): Part[] => {
    if (part.type === "tool-approval-response") return approvalIds.has(part.approvalId) ? [] : [part];
    if (!("toolCallId" in part)) return [part];
    if (!isFollowUp(part.toolCallId)) {
      if (part.type !== "tool-result") return [part];
      // Some providers use an id again, and then the latest call is meant.
      const copy = { ...part };
      results.set(part.toolCallId, copy);
      return [copy];
    }
    if (part.type === "tool-approval-request") approvalIds.add(part.approvalId);
    else if (part.type === "tool-call")
      originals.set(part.toolCallId, followUpIn(part)?.resumes.toolCallId ?? "");
    else if (part.output.type !== "execution-denied") {
      Object.assign(results.get(originals.get(part.toolCallId) ?? "") ?? {}, { output: part.output });
    }
    return [];
  };

  return messages.flatMap((message) => {
    if (typeof message.content === "string" || message.content.length === 0) return [message];
    const content = (message.content as Part[]).flatMap(keep);
    return content.length === 0 ? [] : [{ ...message, content } as ModelMessage];
  });
}
