import { z } from "zod";
import { strict } from "../base/strict.ts";
import { memoriesOf } from "../memory/collections.ts";
import { changesSchema, memoryId } from "../memory/fields.ts";
import { beginForgetting } from "../memory/forgetting.ts";
import { listMemories } from "../memory/listing.ts";
import { plainReader } from "../memory/reader.ts";
import { getMemory, readMemories } from "../memory/stored.ts";
import type { Memories, MemoryPlace } from "../memory/types.ts";
import type { MemoryWriter } from "../memory/writer.ts";
import type { System } from "../runtime.ts";
import { readableSpace, writableSpace } from "../spaces/access.ts";
import type { Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { type Guard, parseArgument } from "./arguments.ts";

const placeSchema = strict({ space: z.string().max(200).optional() });

const querySchema = strict({
  ...placeSchema.shape,
  query: z.string().optional(),
  superseded: z.boolean().optional(),
  limit: z.int().min(1).max(1000).default(100),
  cursor: z.string().optional(),
});

export const newMemorySchema = changesSchema.required({ text: true });

export function memoriesIn(system: System, working: string, open: Guard): Memories {
  const { search } = system;
  /** Each call is a job of its own, in the working space's line for the thread. */
  const storeForCall = (): Store => ({
    ...system.store,
    work: system.work.begin(working),
  });
  const nameOf = (place: MemoryPlace = {}): string =>
    parseArgument("place", placeSchema, place).space ?? working;
  const idOf = (id: string): string => parseArgument("id", memoryId, id);

  /** `prepare` gives what is done in the transaction. */
  async function write<Result>(
    name: string,
    prepare: (
      writerIn: (tx: Tx) => MemoryWriter,
      store: Store,
      spaceId: string,
    ) => Promise<(tx: Tx) => Promise<Result>>,
  ): Promise<Result> {
    const { MemoryWriter } = await import("../memory/writer.ts");
    const store = storeForCall();
    const space = await writableSpace(store.db, working, name);
    const writerIn = (tx: Tx): MemoryWriter =>
      new MemoryWriter(tx, space.id, { working, now: Date.now(), meter: store.work });
    const result = await store.write(await prepare(writerIn, store, space.id));
    // What was forgotten leaves the index now, and not at the next search.
    await search.update(memoriesOf(space), store.work);
    return result;
  }

  return {
    list: open(async (given = {}) => {
      const { space: name = working, query, ...listing } = parseArgument("query", querySchema, given);
      const store = storeForCall();
      const space = await readableSpace(store.db, working, name);
      if (!query?.trim()) {
        const { records, ...rest } = await listMemories(plainReader(store), space.id, listing);
        return { memories: records.map(({ memory }) => memory), ...rest };
      }
      const { hits, ...rest } = await search.search(memoriesOf(space), query, {
        limit: listing.limit,
        work: store.work,
      });
      const records = await readMemories(
        plainReader(store),
        space.id,
        hits.map(({ id }) => id),
      );
      return { memories: records.map(({ memory }) => memory), ...rest };
    }),
    get: open(async (id, place) => {
      const { store } = system;
      const space = await readableSpace(store.db, working, nameOf(place));
      return (await getMemory(store.db, space.id, idOf(id))).memory;
    }),
    add: open((given, place) => {
      const item = parseArgument("memory", newMemorySchema, given);
      return write(
        nameOf(place),
        async (writerIn) => async (tx) => (await writerIn(tx).save({ item, origin: "user" })).memory,
      );
    }),
    update: open((id, given, place) => {
      const changes = parseArgument("changes", changesSchema, given);
      return write(nameOf(place), async (writerIn) => (tx) => writerIn(tx).update(idOf(id), changes, "user"));
    }),
    forget: open(async (id, place) => ({
      forgotten: await write(nameOf(place), (writerIn, store, spaceId) =>
        beginForgetting(store, { spaceId, working, id: idOf(id) }, writerIn),
      ),
    })),
  };
}
