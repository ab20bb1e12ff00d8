// Gives every call in a reply its result.

import type { Part, Reply } from "../llm@v1.ts";
import { digestChars } from "./budgets.ts";
import type { Conversation } from "./conversation.ts";
import { NOTES } from "./notes.ts";
import { cellOf, type Tool } from "./tools.ts";
import { noteOf } from "./window.ts";

type Call = Extract<Part, { type: "tool_call" }>;

interface CellResult {
  /** What the cell gave to `finish`. */
  output?: unknown;
  status: string;
  digest: string;
  images?: File[];
  files?: File[];
}

const MAX_QUOTED_CHARS = 200;

export function callsOf({ parts }: Reply): Call[] {
  return parts.filter((part) => part.type === "tool_call");
}

/**
 * In order, since a cell may use what the one before declared. The reply and each result are stored before the next
 * cell starts. Returns what a cell gave to `finish`, if one did.
 */
export async function answerCalls(conversation: Conversation, reply: Reply): Promise<unknown> {
  const { allowance } = conversation;
  const calls = callsOf(reply);
  let finished: unknown;
  for (const call of calls) {
    await conversation.transcript.save();
    const late = allowance.reached && NOTES.lateCall;
    const fault = finished === undefined ? (late ?? faultOf(call, conversation.tools)) : NOTES.afterFinish;
    if (fault) {
      conversation.add({ role: "tool", parts: [result(call, fault, true)] });
      continue;
    }
    const {
      status,
      digest,
      output,
      images = [],
      files,
    } = await effect<CellResult>("chat.runCell", {
      chat: conversation.chat,
      callId: call.id,
      digestChars: digestChars(conversation.budgets, calls.length),
      code: cellOf(call.name, call.input),
      spare: allowance.spare,
    });
    conversation.add({
      role: "tool",
      parts: [result(call, digest, status !== "ok", files), ...images.flatMap(shownParts)],
    });
    conversation.files.push(...(files ?? []));
    finished = output;
  }
  return finished;
}

export function declineCalls(conversation: Conversation, reply: Reply, reason: string): void {
  const parts = callsOf(reply).map((call) => result(call, reason, true));
  if (parts.length > 0) conversation.add({ role: "tool", parts });
}

/** Not every provider takes an image in a result, so these are sent as a user's message after the results. */
function shownParts(file: File): Part[] {
  return [
    noteOf(`Your cell shows ${JSON.stringify(file.name)}. It is not from the user.`),
    { type: "file", file },
  ];
}

function result({ id }: Call, text: string, isError: boolean, files?: File[]): Part {
  return { type: "tool_result", id, text, isError, files };
}

function faultOf({ name, input, invalidInput }: Call, tools: Tool[]): string | undefined {
  const [field] = tools.find((tool) => tool.name === name)?.inputSchema.required ?? [];
  if (!field) {
    const offer = tools.length === 1 ? "The only tool is run_cell" : "The tools are bash and run_cell";
    return (
      `There is no tool ${JSON.stringify(name.slice(0, MAX_QUOTED_CHARS))}. ${offer}: ` +
      'in a cell, load a program with use("name@v1") and call its methods. help() lists the programs.'
    );
  }
  const usage = `Call ${name} with one JSON object, as in {"${field}": "${field === "code" ? "1 + 1" : "ls"}"}.`;
  if (invalidInput !== undefined) {
    return (
      `Not run: the arguments are not a valid JSON object. ${usage} Escape quotes and line breaks. ` +
      `Yours began: ${invalidInput.slice(0, MAX_QUOTED_CHARS)}`
    );
  }
  return typeof input[field] === "string"
    ? undefined
    : `Not run: "${field}" is missing or is not a string. ${usage}`;
}
