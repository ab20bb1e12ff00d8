// Vectors are stored in clusters of like ones, so that a search need not scan them all. A new vector joins the
// nearest cluster of its kind, and a cluster that is too large splits in two.

import { raiseCounter } from "../../store/counters.ts";
import type { Db, Tables, Tx } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { Work } from "../../work/work.ts";
import { centreOf, distance } from "./signs.ts";

const MAX_SIZE = 400;
const SPLIT_ROUNDS = 4;

type Cluster = Tables["search_clusters"];
type Member = Pick<Tables["search_vectors"], "passage" | "signs">;

export type Vector = Pick<Tables["search_vectors"], "signs" | "vector">;

/** Returns the clusters to `split` afterwards. */
export async function addVectors(
  tx: Tx,
  { collection, model }: Pick<Cluster, "collection" | "model">,
  vectors: (Vector & { passage: number; kind: string })[],
): Promise<Cluster[]> {
  if (vectors.length === 0) return [];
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
  for (const { id, size } of grown)
    await tx.updateTable("search_clusters").set("size", size).where("id", "=", id).execute();
  return [...grown].filter(({ size }) => size > MAX_SIZE);
}

export async function removeVectors(tx: Tx, passages: number[]): Promise<void> {
  const removed = await tx
    .deleteFrom("search_vectors")
    .where("passage", "in", passages)
    .returning(["cluster", "signs"])
    .execute();
  const losses = new Map<number, number>();
  for (const { cluster } of removed) losses.set(cluster, (losses.get(cluster) ?? 0) + 1);
  for (const [cluster, loss] of losses) {
    const { size, signs } = await tx
      .updateTable("search_clusters")
      .set((row) => ({ size: row("size", "-", loss) }))
      .where("id", "=", cluster)
      .returning(["size", "signs"])
      .executeTakeFirstOrThrow();
    if (size === 0) await tx.deleteFrom("search_clusters").where("id", "=", cluster).execute();
    else if (removed.some((gone) => gone.cluster === cluster && distance(gone.signs, signs) === 0))
      await moveCentre(tx, cluster);
  }
}

/** Until a cluster splits, its centre is its first vector, which must not outlive its passage. */
async function moveCentre(tx: Tx, cluster: number): Promise<void> {
  const member = tx.selectFrom("search_vectors").select("signs").where("cluster", "=", cluster).limit(1);
  await tx.updateTable("search_clusters").set({ signs: member }).where("id", "=", cluster).execute();
}

async function createCluster(tx: Tx, fields: Omit<Cluster, "id">): Promise<Cluster> {
  const cluster = { ...fields, id: await raiseCounter(tx, "search_clusters") };
  await tx.insertInto("search_clusters").values(cluster).execute();
  return cluster;
}

/** If its members change meanwhile, it stays whole until the next vector joins it. */
export async function split(store: Store, work: Work, cluster: Cluster): Promise<void> {
  const members = await membersOf(store.db, cluster);
  if (members.length <= MAX_SIZE) return;
  const [staying, leaving] = await halves(members, work);
  const keyOf = (some: Member[]): string => some.map(({ passage }) => passage).join();
  await store.writeUnflushed(
    async (tx) => {
      if (keyOf(await membersOf(tx, cluster)) !== keyOf(members)) return;
      await tx.updateTable("search_clusters").set(staying.summary).where("id", "=", cluster.id).execute();
      const { id } = await createCluster(tx, { ...cluster, ...leaving.summary });
      const passages = leaving.members.map(({ passage }) => passage);
      await tx.updateTable("search_vectors").set("cluster", id).where("passage", "in", passages).execute();
    },
    [`search ${cluster.collection}`],
  );
}

function membersOf(db: Db, { id }: Cluster): Promise<Member[]> {
  return db
    .selectFrom("search_vectors")
    .select(["passage", "signs"])
    .where("cluster", "=", id)
    .orderBy("passage")
    .execute();
}

interface Group {
  members: Member[];
  summary: Pick<Cluster, "size" | "signs">;
}

async function groupOf(members: Member[], work: Work): Promise<Group> {
  await work.pause();
  return { members, summary: { size: members.length, signs: centreOf(members.map(({ signs }) => signs)) } };
}

/** Two-means, with the cut in the middle, so that even a cluster of equal vectors is halved. */
async function halves(members: Member[], work: Work): Promise<[Group, Group]> {
  const farthestFrom = (from: Uint8Array): Uint8Array =>
    (highest(members, ({ signs }) => distance(signs, from)) as Member).signs;
  let a = farthestFrom((await groupOf(members, work)).summary.signs);
  let b = farthestFrom(a);
  for (let round = 1; ; round++) {
    const sorted = members
      .map((member) => ({ ...member, lean: distance(member.signs, a) - distance(member.signs, b) }))
      .sort((x, y) => x.lean - y.lean);
    const middle = sorted.length >> 1;
    const [first, second] = [
      await groupOf(sorted.slice(0, middle), work),
      await groupOf(sorted.slice(middle), work),
    ];
    if (round === SPLIT_ROUNDS) return [first, second];
    [a, b] = [first.summary.signs, second.summary.signs];
  }
}

function highest<Item>(items: Item[], scoreOf: (item: Item) => number): Item | undefined {
  const scores = items.map(scoreOf);
  return items[scores.indexOf(scores.reduce((most, score) => Math.max(most, score), -Infinity))];
}
