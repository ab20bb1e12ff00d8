import { writeDraft } from "../../src/spaces/drafting.ts";
import { getSpace, ownerOf, spaceId } from "../../src/spaces/spaces.ts";
import { Writer } from "../../src/spaces/writer.ts";
import type { Store } from "../../src/store/store.ts";

/** One write to the space of that name, with no run. */
export function writeTo<Result>(
  store: Store,
  name: string,
  work: (writer: Writer) => Promise<Result>,
  clientId?: number,
): Promise<Result> {
  return writeDraft({
    store: { ...store, work: store.work.free() },
    owner: ownerOf({ name }),
    space: (db) => getSpace(db, spaceId(name)),
    prepare: (draft) => work(new Writer(draft, { now: Date.now(), clientId })),
  });
}
