/** Draw an insight from a cluster of old, unused memories, and mark contradictions. */

import type { Settings } from "./history@v1/types.ts";
import type { Memory, Stored } from "./memory@v1.ts";
import type { Report, Sweep, Sweeps, Tools } from "./sweeps@v1.ts";

const DAY_MS = 86_400_000;
const MAX_CLUSTER = 8;
const MIN_FOR_INSIGHT = 3;
const INSIGHT_CONFIDENCE = 0.5;
/** What is left of the confidence of two memories that contradict each other. */
const DOUBT = 0.7;

const INSTRUCTIONS = `You reflect on a few related memories of an assistant.
- insight: one statement that follows from several of them together, and that none says alone. "" if there is none.
- basis: the numbers of the memories that it follows from.
- contradictions: the pairs of numbers of memories that cannot both be true.`;

const NUMBERS = { type: "array", items: { type: "integer" } };
const SCHEMA = {
  type: "object",
  properties: {
    insight: { type: "string" },
    basis: NUMBERS,
    contradictions: { type: "array", items: NUMBERS },
  },
  required: ["insight", "basis", "contradictions"],
};

interface Reflection {
  insight: string;
  basis: number[];
  contradictions: number[][];
}

interface Page {
  records: Stored[];
  cursor?: string;
}

export async function main(): Promise<Report> {
  const { halfLifeDays } = await effect<Settings>("memory.settings");
  const isOld = ({ createdAt, usedAt = createdAt }: Memory): boolean =>
    Date.now() - Date.parse(usedAt) >= halfLifeDays * DAY_MS;
  const isDue = ({ memory, swept }: Stored): boolean =>
    !swept.reflection && memory.origin !== "reflection" && isOld(memory);

  // A memory becomes due by lying unused, so the cursor goes round and round.
  const step: Sweep<string>["step"] = async (cursor, tools) => {
    const page = await effect<Page>("memory.list", {
      space,
      oldestFirst: true,
      limit: 50,
      cursor: cursor || undefined,
    });
    const seed = page.records.find(isDue);
    if (!seed) return { cursor: page.cursor ?? "", end: page.cursor ? undefined : "done" };
    const nearest: Stored[] = await use("memory@v1")._similar(space, seed.memory.text, 2 * MAX_CLUSTER);
    const others = nearest.filter((each) => each.memory.id !== seed.memory.id && mayJoin(each));
    await reflect(
      [seed, ...others].slice(0, MAX_CLUSTER).map(({ memory }) => memory),
      tools,
    );
    return { cursor };
  };
  /** One that was alone at its own time may still join a later one's cluster. */
  const mayJoin = (each: Stored): boolean =>
    isDue(each.swept.reflection === "alone" ? { ...each, swept: {} } : each);
  return use<Sweeps>("sweeps@v1")._run({ name: "reflection", start: "", steps: 100, needsModel: true, step });
}

/** All of its writes are one transaction, with the marks that keep the cluster from being taken again. */
async function reflect(cluster: Memory[], { ask, count }: Tools): Promise<void> {
  const data = cluster.map(({ text, statedAt }, index) => ({
    number: index + 1,
    statedAt: use("history@v1")._localTime(statedAt),
    text,
  }));
  const reply = cluster.length > 1 ? await ask<Reflection>(INSTRUCTIONS, data, SCHEMA) : undefined;
  const membersOf = (numbers: number[]): Memory[] =>
    cluster.filter((_, index) => numbers.includes(index + 1));
  const pairs = (reply?.contradictions ?? []).map(membersOf).filter((pair) => pair.length === 2);

  const operations: object[] = cluster.map((memory) => {
    const opposed = pairs
      .filter((pair) => pair.includes(memory))
      .flatMap((pair) => pair.filter((other) => other !== memory));
    return {
      op: "mark",
      id: memory.id,
      swept: { reflection: cluster.length > 1 ? "done" : "alone" },
      edges: [...new Set(opposed)].map(({ id }) => ({ type: "contradicts", to: id })),
      changes: opposed.length > 0 ? { confidence: memory.confidence * DOUBT } : {},
    };
  });
  const basis = membersOf(reply?.basis ?? []);
  const text = reply?.insight.replaceAll("\0", "").trim() ?? "";
  if (text && text.length <= 2000 && basis.length > 1 && cluster.length >= MIN_FOR_INSIGHT) {
    const edges = basis.map(({ id }) => ({ type: "derived_from", to: id }));
    const item = { text, category: "insight", confidence: INSIGHT_CONFIDENCE, edges };
    operations.push({ op: "save", origin: "reflection", item });
    count("insights");
  }
  await effect("memory.write", { space, operations });
  count("contradictions", pairs.length);
}
