/**
 * The conversation loop: one turn, from the user's message to the answer.
 *
 * It asks the model, runs the cells that the model calls for, and repeats until
 * there is an answer or a limit is near. Only a turn may run it.
 */

import type { Part, Reply, Usage } from "../llm@v1.ts";
import { answerCalls, callsOf, declineCalls } from "./calls.ts";
import { Conversation } from "./conversation.ts";
import { type Limit, type Limits, limitReached, NOTES, unfinished, wrapUpNote } from "./notes.ts";

/** How many replies in a row may be empty or cut off before the turn gives up. */
const MAX_STUMBLES = 3;

/** Code or a call in the text, with nothing said around it: most likely it was meant to run. */
const UNSENT_CALL = /^(```(ts|typescript|js|javascript|tool_code)\s((?!```)[\s\S])*```|<tool_call>[\s\S]*)$/;

interface Turn {
  chat: string;
  text: string;
  /** What the model is told of the files that came with the text. */
  attached?: Part[];
  limits: Limits;
  /** The agent has an output schema. */
  mustFinish?: boolean;
  /** The function to give the result to, if it is not the agent's own. */
  finishWith?: string;
}

interface Ending {
  text: string;
  output?: unknown;
  stop: "end" | "length" | "refused" | "no_output" | Limit;
}

interface Value extends Ending {
  chat: string;
  files: File[];
  steps: number;
  usage: Usage;
}

export async function main(turn: Turn): Promise<Value> {
  const conversation = await Conversation.open(turn.chat, turn.text, turn.attached);
  const { transcript } = conversation;
  const ending = await converse(conversation, turn).finally(() => transcript.save());
  const { files, steps } = conversation;
  return { ...ending, chat: turn.chat, files, steps, usage: await transcript.usage() };
}

async function converse(
  conversation: Conversation,
  { limits, mustFinish, finishWith }: Turn,
): Promise<Ending> {
  /** The pieces of an answer that the output limit has split. */
  let answer = "";
  let stumbles = 0;
  let askedAboutCode = false;
  let reminders = 0;

  for (;;) {
    const limit = await nearLimit(conversation, limits);
    if (limit) return wrapUp(conversation, limit, limits, answer);

    const reply = await conversation.step();
    const hasCalls = callsOf(reply).length > 0;
    answer = hasCalls ? "" : answer + reply.text;

    if (reply.isLate) return wrapUp(conversation, "time_limit", limits, answer && `${answer}\n\n`);
    if (reply.stop === "refused") {
      declineCalls(conversation, reply, NOTES.refusedCall);
      return { text: answer || NOTES.refused, stop: "refused" };
    }
    if (reply.stop === "length") {
      // Even arguments that parse may be half of what was meant, so no call of such a reply runs.
      declineCalls(conversation, reply, NOTES.cutCall);
      if (++stumbles === MAX_STUMBLES) return { text: answer || NOTES.neverFinished, stop: "length" };
      if (!hasCalls) conversation.note(reply.text.trim() ? NOTES.cutText : NOTES.cutEarly);
    } else if (hasCalls) {
      stumbles = 0;
      const output = await answerCalls(conversation, reply);
      const hasNews = await conversation.listen({ isClosing: output !== undefined });
      if (output !== undefined && !hasNews) return finished(output);
    } else if (reply.stop === "malformed_call" || !answer.trim()) {
      if (++stumbles === MAX_STUMBLES) throw uselessReplies(reply);
      answer = "";
      conversation.note(reply.stop === "malformed_call" ? NOTES.malformed : NOTES.empty);
    } else if (!askedAboutCode && UNSENT_CALL.test(answer.trim())) {
      // It is not run on a guess: the user may have asked to see code that does harm.
      askedAboutCode = true;
      answer = "";
      conversation.note(NOTES.unsentCall);
    } else if (mustFinish && ++reminders < MAX_STUMBLES) {
      answer = "";
      conversation.note(unfinished(finishWith));
    } else if (await conversation.listen({ isClosing: true })) {
      answer = "";
    } else {
      return { text: answer.trim(), stop: mustFinish ? "no_output" : "end" };
    }
  }
}

function finished(output: unknown): Ending {
  return { text: typeof output === "string" ? output : JSON.stringify(output), output, stop: "end" };
}

/** A limit is near when there is no room for both another step and the request to wrap up. */
async function nearLimit(conversation: Conversation, limits: Limits): Promise<Limit | undefined> {
  await conversation.transcript.save();
  if (conversation.allowance.reached) return conversation.allowance.reached;
  if (conversation.steps + 1 >= limits.steps) return "step_limit";
  const { inputTokens, outputTokens } = await conversation.transcript.usage();
  const needed = 2 * conversation.nextInputTokens();
  return inputTokens + outputTokens + needed > limits.tokens ? "token_limit" : undefined;
}

async function wrapUp(
  conversation: Conversation,
  limit: Limit,
  limits: Limits,
  begun: string,
): Promise<Ending> {
  const { allowance } = conversation;
  const all = { ...limits, ...allowance.limits };
  // This is the last reply, so it must see all that has joined. A later message starts a turn of its own.
  while (await conversation.listen({ isClosing: true }));
  conversation.note(wrapUpNote(limit, all));
  const reply = await conversation.step({ wrapUp: true });
  declineCalls(conversation, reply, NOTES.lateCall);
  return { text: (begun + reply.text).trim() || limitReached(limit, all), stop: limit };
}

function uselessReplies({ origin, stop }: Reply): Error {
  const [code, what] =
    stop === "malformed_call" ? [stop, "malformed calls"] : ["empty_reply", "empty replies"];
  const message = `${origin?.model} sent ${MAX_STUMBLES} ${what} in a row. Ask again, or try another model.`;
  return Object.assign(new Error(message), { code });
}
