// ANYRT_BENCH_OTHER names a built checkout to compare with, and ANYRT_TEST_DATABASE_URL a PostgreSQL.

import { resolve } from "node:path";
import { withHome } from "../home.ts";
import { median, type Ratio, type Section, timeMs } from "../measure.ts";
import { type OpenTalker, type Talker, talkersOf } from "./chat.ts";
import { bytesPerTurn } from "./disk.ts";
import { besideSqlite, tripsOfTurn } from "./postgres.ts";

const WARM_UP = 30;
const ROUNDS = 60;
const TURNS_PER_CHAT = 10;
const DISK_AT_TURNS = [10, 100, 1000];

interface Cost {
  ms: number;
  /** Of all the process's threads, the model's server included. */
  processorMs: number;
  effects: number;
}

async function costOf({ runtime, turn }: Talker, chat: string): Promise<Cost> {
  let runId = "";
  const before = process.cpuUsage();
  const ms = await timeMs(async () => {
    runId = await turn(chat);
  });
  const { user, system } = process.cpuUsage(before);
  const effects = (await runtime.trace(runId)).entries.filter(({ type }) => type === "effect");
  return { ms, processorMs: (user + system) / 1000, effects: effects.length };
}

/** The two take turns, so that a busy spell on the machine hits both. */
async function costRatios(ours: Talker, other: Talker): Promise<Ratio[]> {
  const rounds: Record<"ours" | "other", Cost>[] = [];
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    const chat = `c${Math.floor(round / TURNS_PER_CHAT)}`;
    rounds.push({ ours: await costOf(ours, chat), other: await costOf(other, chat) });
  }
  const ratioOf = (name: string, what: keyof Cost, unit?: string): Ratio => {
    const middle = (side: "ours" | "other"): number =>
      median(rounds.slice(WARM_UP).map((round) => round[side][what]));
    return { name, ours: middle("ours"), other: middle("other"), unit: unit ?? "ms" };
  };
  return [
    ratioOf("a turn with one cell", "ms"),
    ratioOf("its processor time", "processorMs"),
    ratioOf("its effects", "effects", "effects"),
  ];
}

function timeRatios(openOurs: OpenTalker, openOther: OpenTalker): Promise<Ratio[]> {
  return withHome((ourHome) =>
    withHome(async (otherHome) => {
      const [ours, other] = [await openOurs({ home: ourHome }), await openOther({ home: otherHome })];
      return costRatios(ours, other).finally(() => Promise.all([ours.close(), other.close()]));
    }),
  );
}

export async function turns(): Promise<Section> {
  const { ANYRT_BENCH_OTHER: otherRoot, ANYRT_TEST_DATABASE_URL: database } = process.env;
  const root = resolve(import.meta.dirname, "../..");
  const [ours, other] = [
    (): Promise<OpenTalker> => talkersOf(root),
    (): Promise<OpenTalker> => talkersOf(otherRoot ?? root),
  ];

  const ratios = await timeRatios(await ours(), await other());
  for (const first of DISK_AT_TURNS) {
    const own = (await bytesPerTurn(await ours(), first)) / 1000;
    const others = otherRoot ? (await bytesPerTurn(await other(), first)) / 1000 : own;
    ratios.push({ name: `disk for a turn, from turn ${first}`, ours: own, other: others, unit: "kB" });
  }
  if (database) {
    const [own, others] = [
      await tripsOfTurn(await ours(), database),
      await tripsOfTurn(await other(), database),
    ];
    ratios.push(
      {
        name: "a turn's transactions on PostgreSQL",
        ours: own.transactions,
        other: others.transactions,
        unit: "commits",
      },
      { name: "its round trips", ours: own.roundTrips, other: others.roundTrips, unit: "trips" },
      ...(await besideSqlite(await ours(), database)),
    );
  }
  return { title: "Turns", columns: ["this build", otherRoot ? "the other" : "the same"], ratios };
}
