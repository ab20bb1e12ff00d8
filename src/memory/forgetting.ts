// Forgetting a memory erases its earlier versions and the insights drawn from it, and cleans its neighbours. They may be
// many, so it goes in short transactions. Each memory is erased after all that hangs on it. So if this is cut short, the
// memory is still there, and forgetting it again does the rest.

import type { Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { findMemories, getMemory, idsLinkingTo, idsWith, isDrawnFrom } from "./stored.ts";
import type { MemoryWriter } from "./writer.ts";

const NEIGHBOURS_PER_STEP = 3;
/** A few of a memory's versions may be on their way out already, and are passed over. */
const IDS_PER_STEP = 50;

interface Trail {
  /** From the memory that is forgotten to the one at hand. */
  path: string[];
  /** Each that has been on the path. */
  doomed: Set<string>;
  /** Pairs of a doomed memory and a neighbour. The doomed one keeps its own edges, so they do not show what is done. */
  cleaned: Set<string>;
}

type Move =
  { type: "descend"; id: string } | { type: "cleaned"; pairs: string[] } | { type: "erased" | "ready" };

/** Erases the memory itself in the caller's transaction, and returns the ids of all that went. */
type FinishForgetting = (tx: Tx) => Promise<string[]>;

export async function beginForgetting(
  store: Store,
  { spaceId, working, id }: { spaceId: string; working: string; id: string },
  writerIn: (tx: Tx) => MemoryWriter,
): Promise<FinishForgetting> {
  // A transaction may be run again, so a step leaves the trail as it is.
  async function step(tx: Tx, { path, doomed, cleaned }: Trail, isFinal: boolean): Promise<Move> {
    const each = path.at(-1) as string;
    const isRoot = path.length === 1;
    const [record] = isRoot ? [await getMemory(tx, spaceId, id)] : await findMemories(tx, spaceId, [each]);
    if (!record) return { type: "erased" };
    const versions = await idsWith(tx, spaceId, "supersededBy", [each], { limit: IDS_PER_STEP });
    const earlier = versions.find((other) => !doomed.has(other));
    if (earlier) return { type: "descend", id: earlier };

    const linking = await idsLinkingTo(tx, spaceId, each, IDS_PER_STEP);
    const pairOf = (other: string): string => `${each} ${other}`;
    const targets = record.memory.edges.map(({ to }) => to);
    const due = [...new Set([...linking, ...targets.filter((other) => !cleaned.has(pairOf(other)))])];
    // While a target is still a neighbour, a sweep may describe it anew.
    const left = due.length > 0 ? due : await describedAmong(tx, spaceId, targets);
    const next = left.slice(0, NEIGHBOURS_PER_STEP);
    const neighbours = await findMemories(tx, spaceId, next);
    const insight = neighbours.find((other) => isDrawnFrom(each, other) && !doomed.has(other.memory.id));
    if (insight) return { type: "descend", id: insight.memory.id };
    const writer = writerIn(tx);
    for (const { memory } of neighbours) await writer.detach(memory, each);
    if (next.length > 0) return { type: "cleaned", pairs: next.map(pairOf) };

    if (isRoot && !isFinal) return { type: "ready" };
    await writer.erase(record);
    return { type: "erased" };
  }

  const trail: Trail = { path: [id], doomed: new Set([id]), cleaned: new Set() };
  for (;;) {
    await store.work.pause();
    const move = await store.writeUnflushed((tx) => step(tx, trail, false), [`space ${working}`]);
    if (move.type === "ready") break;
    follow(trail, move);
  }
  return async (tx) => {
    // Something may have come to hang on it since the last step.
    const rest: Trail = { path: [id], doomed: new Set(trail.doomed), cleaned: new Set(trail.cleaned) };
    while (rest.path.length > 0) follow(rest, await step(tx, rest, true));
    return [...rest.doomed];
  };
}

/** Those that have a context or keywords. */
async function describedAmong(tx: Tx, spaceId: string, ids: string[]): Promise<string[]> {
  const memories = (await findMemories(tx, spaceId, ids)).map(({ memory }) => memory);
  return memories.filter(({ context, keywords }) => context || keywords.length > 0).map(({ id }) => id);
}

function follow({ path, doomed, cleaned }: Trail, move: Move): void {
  if (move.type === "descend") {
    path.push(move.id);
    doomed.add(move.id);
  } else if (move.type === "cleaned") for (const pair of move.pairs) cleaned.add(pair);
  else path.pop();
}
