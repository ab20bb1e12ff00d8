// Gives the matcher the passages that are stored, where it has lost them. Their vectors stay, so nothing is embedded again.

import { randomId } from "../../base/ids.ts";
import type { Matcher } from "../../store/matcher.ts";
import type { Db, Tx } from "../../store/schema.ts";
import type { CollectionRow } from "./collection.ts";
import { unpackCounts } from "./passages.ts";
import type { Steps } from "./steps.ts";
import { Tokens } from "./tokens.ts";

const PASSAGES_PER_STEP = 25;
const START = JSON.stringify(["", "", 0]);

interface Page {
  passages: { id: number; tokens: string[] }[];
  /** Null: there are no more. */
  next: string | null;
}

export function newSalt(): string {
  return randomId("salt");
}

/** For a collection from before tokens were hashed, whose lists a migration has emptied. For any other it does nothing. */
export async function listAgain(steps: Steps): Promise<void> {
  const { db, matcher } = steps.store;
  if (steps.row.salt === "") await steps.take({ salt: newSalt(), listed: START }, async () => {});
  while (steps.row.listed !== null) {
    const { passages, next } = await pageAfter(db, steps.row, steps.row.listed);
    await steps.take({ listed: next }, (tx) => matcher.add(tx, passages));
    await steps.tidy(passages.reduce((sum, { tokens }) => sum + tokens.length, 0));
  }
}

/** Fills an empty matcher, as after a copy from another kind of store. */
export async function refillMatcher(tx: Tx, matcher: Matcher): Promise<void> {
  for (const row of await tx.selectFrom("search_collections").selectAll().where("salt", "!=", "").execute()) {
    for (let after: string | null = START; after !== null; ) {
      const { passages, next }: Page = await pageAfter(tx, row, after);
      await matcher.add(tx, passages);
      while (await matcher.tidying?.step(tx));
      after = next;
    }
  }
  await tx.updateTable("search_collections").set({ listed: null }).execute();
}

async function pageAfter(db: Db, collection: CollectionRow, after: string): Promise<Page> {
  const place = JSON.parse(after) as [document: string, hash: string, id: number];
  const rows = await db
    .selectFrom("search_passages")
    .select(["id", "document", "hash", "kind", "terms"])
    .where("collection", "=", collection.id)
    .where(({ eb, refTuple, tuple }) => eb(refTuple("document", "hash", "id"), ">", tuple(...place)))
    .orderBy("document")
    .orderBy("hash")
    .orderBy("id")
    .limit(PASSAGES_PER_STEP)
    .execute();
  const tokens = new Tokens(collection);
  const last = rows[PASSAGES_PER_STEP - 1];
  return {
    passages: rows.map(({ id, kind, terms }) => ({
      id,
      tokens: tokens.ofPassage(kind, unpackCounts(terms)),
    })),
    next: last ? JSON.stringify([last.document, last.hash, last.id]) : null,
  };
}
