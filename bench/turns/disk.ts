import { stat } from "node:fs/promises";
import { join } from "node:path";
import { withHome } from "../home.ts";
import { seeded, words } from "../search-corpus.ts";
import type { OpenTalker } from "./chat.ts";

/** The model's window moves on about once in so many turns, and all of it is then stored anew. */
const MEASURED_TURNS = 30;
/** Enough to fill the window with turns that have a cell. The turns before those are imported. */
const TAKEN_TURNS = 50;
const HOUR_MS = 3_600_000;

/** What the database grows by, on average, with each turn of a chat from the turn `first` on. */
export function bytesPerTurn(open: OpenTalker, first: number): Promise<number> {
  const random = seeded(2);
  const turns = Array.from({ length: Math.max(0, first - 1 - TAKEN_TURNS) }, (_, index) => ({
    id: String(index),
    speaker: "user",
    text: words(random, 32),
    at: Date.UTC(2020, 0) + index * HOUR_MS,
  }));

  return withHome(async (home) => {
    /** Closing the home moves SQLite's log into the file. */
    async function sizeAfter(imported: typeof turns, count: number): Promise<number> {
      const talker = await open({ home });
      if (imported.length > 0) await talker.runtime.importChat({ chat: "long", turns: imported });
      for (let turn = 0; turn < count; turn++) await talker.turn("long");
      await talker.close();
      return (await stat(join(home, "anyrt.db"))).size;
    }
    const before = await sizeAfter(turns, first - 1 - turns.length);
    return ((await sizeAfter([], MEASURED_TURNS)) - before) / MEASURED_TURNS;
  });
}
