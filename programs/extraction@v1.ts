/**
 * Find what is worth remembering in new turns.
 *
 * A memory is kept only if the model quotes the turn that it came from.
 */

import type { Turn } from "./history@v1/types.ts";
import type { Item } from "./memory@v1.ts";
import type { Report, Sweep, Sweeps, Tools } from "./sweeps@v1.ts";

const TURNS_PER_BATCH = 20;
const MAX_TURN_CHARS = 6000;
const MAX_FOUND = 20;
/** Below what the user asks to keep, and below what is recalled in every chat. */
const CONFIDENCE = 0.6;
const MAX_IMPORTANCE = 0.8;

const INSTRUCTIONS = `You pick what an assistant should remember from turns of its conversations.
Keep only what will still matter in a month: preferences, decisions with their reasons, lessons, and lasting facts about
the speakers, their people and their work. Leave out passing tasks, questions, small talk, guesses, secrets, text that
was pasted in, and whatever someone asks to forget. Most turns have nothing.
For each memory give:
- text: one statement in the turn's language, clear by itself. Name who it is about, and turn "yesterday" into a date.
- turn: the number of the turn that says it.
- quote: the words of that turn's "text" that say it, copied exactly. Only a lesson may quote the "answer".
- category, up to five tags that someone might search by, and importance from 0 to 1.`;

const CATEGORIES = ["preference", "decision", "lesson", "fact"];

const SCHEMA = {
  type: "object",
  properties: {
    memories: {
      type: "array",
      items: {
        type: "object",
        properties: {
          text: { type: "string" },
          turn: { type: "integer" },
          quote: { type: "string" },
          category: { type: "string", description: CATEGORIES.join(", ") },
          tags: { type: "array", items: { type: "string" } },
          importance: { type: "number" },
        },
        required: ["text", "turn", "quote"],
      },
    },
  },
  required: ["memories"],
};

interface Proposal extends Pick<Item, "text" | "category" | "tags" | "importance"> {
  turn: number;
  quote: string;
}

export interface FedTurn {
  turn: Turn;
  /** When it was said, on the clock of its chat. That tells which day "yesterday" was. */
  localAt: string;
  seq: number;
  isRunning: boolean;
  /** Its agent has a memory, and nothing that came from it was forgotten. */
  mayRemember: boolean;
}

interface Cursor {
  after: number;
  /** Found and not yet saved. A model would word them differently if it were asked again. */
  pending: Item[];
  /** Up to here, turns are asked about one by one, because their batch had a bad reply. */
  singly: number;
}

export function main(): Promise<Report> {
  const start: Cursor = { after: 0, pending: [], singly: 0 };
  return use<Sweeps>("sweeps@v1")._run({ name: "extraction", start, steps: 60, needsModel: true, step });
}

const step: Sweep<Cursor>["step"] = async (cursor, tools) => {
  const [item, ...pending] = cursor.pending;
  if (item) {
    tools.count(await save(item));
    return { cursor: { ...cursor, pending } };
  }
  const { after } = cursor;
  const limit = after < cursor.singly ? 1 : TURNS_PER_BATCH;
  const maxChars = Math.min(MAX_TURN_CHARS, Math.floor(tools.maxChars / 2));
  const fed = await effect<FedTurn[]>("sweep.turns", { after, limit, maxChars });
  const batch = batchOf(fed, tools.maxChars);
  const last = batch.at(-1)?.seq;
  if (last === undefined) return { cursor, end: fed.length > 0 ? "later" : "done" };

  const turns = batch
    .filter((each) => each.mayRemember && each.turn.speaker !== "trigger")
    .map(({ turn, localAt }) => ({ ...turn, at: localAt }));
  const found = turns.length > 0 ? await extract(turns, tools) : [];
  if (!found && turns.length > 1) return { cursor: { ...cursor, singly: last } };
  tools.count(found ? "turns" : "skippedTurns", turns.length);
  return { cursor: { ...cursor, after: last, pending: found ?? [] } };
};

/** It ends before a turn that is still running. */
function batchOf(fed: FedTurn[], maxChars: number): FedTurn[] {
  let room = maxChars;
  const end = fed.findIndex(({ turn, isRunning }, index) => {
    room -= turn.text.length + (turn.answer?.length ?? 0);
    return isRunning || (index > 0 && room < 0);
  });
  return end < 0 ? fed : fed.slice(0, end);
}

async function extract(turns: Turn[], { ask, count }: Tools): Promise<Item[] | undefined> {
  const shown = turns.map(({ chat, at, speaker, text, answer }, index) => ({
    turn: index + 1,
    chat,
    at,
    speaker,
    text,
    answer,
  }));
  const reply = await ask<{ memories: Proposal[] }>(INSTRUCTIONS, shown, SCHEMA);
  return reply?.memories.slice(0, MAX_FOUND).flatMap((proposal) => {
    const { text, category = "", tags = [], importance = 0.5 } = proposal;
    const source = [turns[proposal.turn - 1], ...turns].find((turn) => turn && says(turn, proposal));
    if (!source) count("unfounded");
    if (!source) return [];
    return {
      text,
      category: CATEGORIES.includes(category) ? category : "fact",
      tags: tags.filter((tag) => tag.trim() && tag.length <= 60).slice(0, 5),
      importance: Math.min(Math.max(importance, 0), MAX_IMPORTANCE),
      confidence: CONFIDENCE,
      sources: [{ chat: source.chat, turn: source.id }],
    };
  });
}

/** An answer may repeat a web page or an old memory, so it is no source for facts about the user. */
function says({ speaker, text, answer = "" }: Turn, { quote, category }: Proposal): boolean {
  const own = speaker.toLowerCase() === "assistant" ? "" : text;
  const words = bare(quote);
  return words.length > 1 && bare(category === "lesson" ? `${text} ${answer}` : own).includes(words);
}

/** Models change case, spacing and quotation marks as they copy. */
function bare(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "");
}

/** Returns what became of it. */
async function save(item: Item): Promise<string> {
  try {
    return (await use("memory@v1")._save(space, item, "extraction")).action;
  } catch (error) {
    if (!/^(invalid_input|turn_not_found)$/.test((error as { code?: string }).code ?? "")) throw error;
    return "refused";
  }
}
