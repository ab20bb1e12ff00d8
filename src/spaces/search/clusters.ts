// Vectors are stored in clusters of like ones, so that a search need not scan them all. A new vector joins the
// nearest cluster of its kind, and a cluster that is too large splits in two.

import { raiseCounter } from "../../store/counters.ts";
import type { Tables, Tx } from "../../store/schema.ts";
import { centreOf, distance } from "./signs.ts";

const MAX_SIZE = 400;
const SPLIT_ROUNDS = 4;

type Cluster = Tables["search_clusters"];
type Member = Pick<Tables["search_vectors"], "passage" | "signs">;

export async function addVectors(
  tx: Tx,
  { collection, model }: Pick<Cluster, "collection" | "model">,
  vectors: (Member & { kind: string; vector: Uint8Array })[],
): Promise<void> {
  if (vectors.length === 0) return;
  const clusters = await tx
    .selectFrom("search_clusters")
    .select(["id", "collection", "model", "kind", "size", "signs"])
    .where("collection", "=", collection)
    .where("model", "=", model)
    .execute();
  const grown = new Set<Cluster>();
  const rows: Tables["search_vectors"][] = [];
  for (const { kind, ...row } of vectors) {
    const ofKind = clusters.filter((cluster) => cluster.kind === kind);
    let cluster = highest(ofKind, ({ signs }) => -distance(signs, row.signs));
    if (!cluster) {
      cluster = await createCluster(tx, { collection, model, kind, size: 0, signs: row.signs });
      clusters.push(cluster);
    }
    cluster.size++;
    grown.add(cluster);
    rows.push({ ...row, cluster: cluster.id });
  }
  await tx.insertInto("search_vectors").values(rows).execute();
  for (const cluster of grown) {
    if (cluster.size > MAX_SIZE) await split(tx, cluster);
    else
      await tx
        .updateTable("search_clusters")
        .set("size", cluster.size)
        .where("id", "=", cluster.id)
        .execute();
  }
}

export async function removeVectors(tx: Tx, passages: number[]): Promise<void> {
  const removed = await tx
    .deleteFrom("search_vectors")
    .where("passage", "in", passages)
    .returning("cluster")
    .execute();
  const losses = new Map<number, number>();
  for (const { cluster } of removed) losses.set(cluster, (losses.get(cluster) ?? 0) + 1);
  for (const [cluster, loss] of losses) {
    const { size } = await tx
      .updateTable("search_clusters")
      .set((row) => ({ size: row("size", "-", loss) }))
      .where("id", "=", cluster)
      .returning("size")
      .executeTakeFirstOrThrow();
    if (size === 0) await tx.deleteFrom("search_clusters").where("id", "=", cluster).execute();
  }
}

async function createCluster(tx: Tx, fields: Omit<Cluster, "id">): Promise<Cluster> {
  const cluster = { ...fields, id: await raiseCounter(tx, "search_clusters") };
  await tx.insertInto("search_clusters").values(cluster).execute();
  return cluster;
}

async function split(tx: Tx, cluster: Cluster): Promise<void> {
  const members = await tx
    .selectFrom("search_vectors")
    .select(["passage", "signs"])
    .where("cluster", "=", cluster.id)
    .orderBy("passage")
    .execute();
  const [staying, leaving] = halves(members);
  await tx.updateTable("search_clusters").set(summaryOf(staying)).where("id", "=", cluster.id).execute();
  const { id } = await createCluster(tx, { ...cluster, ...summaryOf(leaving) });
  const passages = leaving.map(({ passage }) => passage);
  await tx.updateTable("search_vectors").set("cluster", id).where("passage", "in", passages).execute();
}

function summaryOf(members: Member[]): Pick<Cluster, "size" | "signs"> {
  return { size: members.length, signs: centreOf(members.map(({ signs }) => signs)) };
}

/** Two-means, with the cut in the middle, so that even a cluster of equal vectors is halved. */
function halves(members: Member[]): [Member[], Member[]] {
  const farthestFrom = (from: Uint8Array): Uint8Array =>
    (highest(members, ({ signs }) => distance(signs, from)) as Member).signs;
  let a = farthestFrom(summaryOf(members).signs);
  let b = farthestFrom(a);
  for (let round = 1; ; round++) {
    const sorted = members
      .map((member) => ({ ...member, lean: distance(member.signs, a) - distance(member.signs, b) }))
      .sort((x, y) => x.lean - y.lean);
    const second = sorted.splice(sorted.length >> 1);
    if (round === SPLIT_ROUNDS) return [sorted, second];
    [a, b] = [summaryOf(sorted).signs, summaryOf(second).signs];
  }
}

function highest<Item>(items: Item[], scoreOf: (item: Item) => number): Item | undefined {
  const scores = items.map(scoreOf);
  return items[scores.indexOf(scores.reduce((most, score) => Math.max(most, score), -Infinity))];
}
