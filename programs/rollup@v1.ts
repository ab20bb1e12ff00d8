/** Summarise each chat: ten turns make a chunk, and ten chunks a higher one. */

import type { FedTurn } from "./extraction@v1.ts";
import type { Chunk, Turn } from "./history@v1/types.ts";
import type { Report, Sweep, Sweeps, Tools } from "./sweeps@v1.ts";

const FAN = 10;
const MAX_SUMMARY_CHARS = 800;

const INSTRUCTIONS = `You summarise a stretch of a conversation, for an assistant that can no longer see it.
You get its turns, or summaries of its parts, in order. Write at most 100 words, in the conversation's language.
Keep names, numbers, decisions, results and what is still open. Add nothing that is not there.`;

const SCHEMA = {
  type: "object",
  properties: { summary: { type: "string", minLength: 1 } },
  required: ["summary"],
};

export function main(): Promise<Report> {
  return use<Sweeps>("sweeps@v1")._run({ name: "rollup", start: 0, steps: 100, needsModel: true, step });
}

/** Every tenth turn ends a chunk, every hundredth a higher one too, and so on. */
const step: Sweep<number>["step"] = async (after, tools) => {
  const [fed] = await effect<FedTurn[]>("sweep.turns", { after, limit: 1, every: FAN, maxChars: 100 });
  if (!fed || fed.isRunning) return { cursor: after, end: fed ? "later" : "done" };
  const { chat, number: last } = fed.turn;
  for (let level = 1; last % FAN ** level === 0; level++) {
    const [latest] = await effect<Chunk[]>("history.chunks", { space, chat, level, to: last, limit: 1 });
    if (latest?.last !== last) await addChunk(chat, level, last, tools);
  }
  return { cursor: fed.seq };
};

async function addChunk(
  chat: string,
  level: number,
  last: number,
  { ask, count, maxChars }: Tools,
): Promise<void> {
  const parts = await partsOf(chat, level, last, Math.max(100, Math.floor(maxChars / FAN / 2)));
  const reply = await ask<{ summary: string }>(
    INSTRUCTIONS,
    parts.map(({ from, summary }) => ({ at: use("history@v1")._localTime(from), text: summary })),
    SCHEMA,
  );
  const excerpt: (text: string, maxChars: number) => string = use("history@v1")._excerpt;
  // A hole would stop every level above it, so the parts' first words stand in for a summary that failed.
  const standIn = parts.map(({ summary }) => excerpt(summary, MAX_SUMMARY_CHARS / FAN - 3)).join(" | ");
  await effect("sweep.addChunk", {
    chat,
    level,
    first: last - FAN ** level + 1,
    last,
    from: parts.map(({ from }) => from).sort()[0],
    to: parts
      .map(({ to }) => to)
      .sort()
      .at(-1),
    summary: excerpt(reply?.summary.trim() || standIn, MAX_SUMMARY_CHARS),
  });
  count("chunks");
}

async function partsOf(
  chat: string,
  level: number,
  last: number,
  maxChars: number,
): Promise<Pick<Chunk, "from" | "to" | "summary">[]> {
  const range = { space, chat, to: last, limit: FAN };
  if (level > 1) return effect<Chunk[]>("history.chunks", { ...range, level: level - 1 });
  const turns = await effect<Turn[]>("history.turns", { ...range, maxChars });
  return turns.map(({ at, speaker, text, answer }) => ({
    from: at,
    to: at,
    summary: `${speaker}: ${text}${answer ? `\nassistant: ${answer}` : ""}`,
  }));
}
