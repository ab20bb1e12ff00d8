// The turns of a working space in the order in which they changed, as the sweeps read them.

import type { Agents } from "../agents/agents.ts";
import { findBinding } from "../agents/binding.ts";
import { zoneOfChat } from "../agents/chats.ts";
import { localIso } from "../base/local-time.ts";
import type { EffectContext } from "../effects/effect.ts";
import { statusesOf } from "../runs/table.ts";
import { sayForgotten } from "./forgotten.ts";
import { toolsOf } from "./parts.ts";
import type { Reader } from "./reader.ts";
import { readTurns, type Turn, turnOf, turnsIn } from "./turns.ts";

/** A turn whose process died must not hold up the sweeps. If it says more after all, it is fed again. */
const MAX_WAIT_MS = 3_600_000;
const ROWS_PER_SCAN = 1000;

interface Feed {
  after: number;
  limit: number;
  /** Picks the turns whose number it divides. */
  every: number;
  maxChars: number;
}

interface FedTurn {
  turn: Turn;
  localAt: string;
  seq: number;
  isRunning: boolean;
  mayRemember: boolean;
}

export async function fedTurns(
  reader: Reader,
  agents: Agents,
  feed: Feed,
  { space, store, now, timezone }: EffectContext,
): Promise<FedTurn[]> {
  const { db, work } = reader;
  const places = await nextPlaces(reader, space, feed);
  if (places.length === 0) return [];
  const rows = await readTurns(
    reader,
    turnsIn(db, space).where("seq", "in", places).orderBy("seq"),
    feed.maxChars,
  );
  if (rows.length === 0) return [];
  const runs = await statusesOf(
    db,
    rows.map((row) => row.run_id),
  );
  const running = new Set(runs.filter(({ status }) => status === "running").map(({ id }) => id));
  // A model could word a forgotten thing anew from any turn that repeats it.
  const withheld = await sayForgotten(
    store,
    space,
    rows.map(({ chat, id, text, answer }) => ({ chat, turn: id, said: `${text} ${answer}` })),
  );

  const chats = new Map<string, { remembers: boolean; zone: string }>();
  const fed: FedTurn[] = [];
  for (const [index, row] of rows.entries()) {
    await work.pause();
    const chat = { space, name: row.chat };
    const known = chats.get(row.chat) ?? {
      remembers: (await toolsOf(agents, (await findBinding(db, chat))?.agent)).memory,
      zone: (await zoneOfChat(db, chat)) ?? timezone,
    };
    chats.set(row.chat, known);
    fed.push({
      turn: turnOf(row),
      localAt: localIso(row.at, known.zone),
      seq: row.seq,
      isRunning: running.has(row.run_id) && now() - row.at < MAX_WAIT_MS,
      mayRemember: known.remembers && !withheld[index],
    });
  }
  return fed;
}

/** Any number of turns may lie between two that are picked, so the search for them goes by pages. */
async function nextPlaces(
  { db, work }: Reader,
  space: string,
  { after, limit, every }: Feed,
): Promise<number[]> {
  const places: number[] = [];
  const turns = turnsIn(db, space).select(["seq", "number"]).orderBy("seq");
  for (let [last, size] = [after, limit * every]; places.length < limit; size *= 2) {
    await work.pause();
    size = Math.min(size, ROWS_PER_SCAN);
    const rows = await turns.where("seq", ">", last).limit(size).execute();
    for (const { seq, number } of rows) {
      if (number % every === 0) places.push(seq);
      last = seq;
    }
    if (rows.length < size) break;
  }
  return places.slice(0, limit);
}
