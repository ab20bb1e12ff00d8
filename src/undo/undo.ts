// Works out on drafts what takes a run's writes back. A dry run drops the drafts. It loads Yjs, so import it lazily.

import { startOnOneLine } from "../base/text.ts";
import { getRun } from "../runs/table.ts";
import { shortName, writableSpace } from "../spaces/access.ts";
import type { Author } from "../spaces/change-document.ts";
import type { Draft } from "../spaces/draft.ts";
import { writeDraft } from "../spaces/drafting.ts";
import { MEMORY_TYPE, TRIGGER_TYPE, TYPE_OF_TYPES } from "../spaces/objects.ts";
import { assertNotReplica } from "../spaces/replica.ts";
import type { Space } from "../spaces/spaces.ts";
import type { Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import type { Caller } from "../triggers/authority.ts";
import { type History, historiesOf, outsideWrites } from "./log.ts";
import { MAX_LISTED, type UndoReport } from "./report.ts";
import { reverseSpace } from "./space.ts";
import { assertUndoable, partsOf } from "./tree.ts";

const MAX_NAME_CHARS = 200;

const KINDS: Record<string, UndoReport["undone"][number]["kind"]> = {
  [TYPE_OF_TYPES]: "type",
  [MEMORY_TYPE]: "memory",
  [TRIGGER_TYPE]: "trigger",
  program: "program",
  agent_skill: "skill",
};

export interface UndoTerms extends Pick<Author, "origin"> {
  /** Its `work` pays. */
  store: Store;
  caller: Caller;
  now: number;
  clientIdOf(space: Space): number;
  builtInTriggers: string[];
  /** Absent in a dry run. `runs` are those that are taken back. */
  commit?(write: (tx: Tx) => Promise<void>, report: UndoReport, runs: string[]): Promise<unknown>;
}

type Findings = Pick<UndoReport, "undone" | "conflicts">;

export async function undoRun(runId: string, terms: UndoTerms): Promise<UndoReport> {
  const { store, caller, commit } = terms;
  const { db, work } = store;
  await assertUndoable(db, await getRun(db, runId));
  const { tree, standing, logs } = await partsOf(db, runId);
  const outside = await outsideWrites(db, tree, terms.builtInTriggers);
  return work.holding(async (take) => {
    const histories = await historiesOf(db, logs, take);
    return writeDraft({
      store,
      owner: caller.space,
      isUnlimited: true,
      space: (reader) => writableSpace(reader, caller.space, caller.space),
      prepare: async (_draft, draftOf) => reportOf(await reverseAll(histories, draftOf, terms), outside),
      commit: async (write, report) => commit?.(write, report, standing),
    });
  });
}

async function reverseAll(
  histories: History[],
  draftOf: (space: Space) => Draft,
  { store: { db }, caller, now, origin, clientIdOf }: UndoTerms,
): Promise<Findings> {
  const found: Findings = { undone: [], conflicts: [] };
  for (const id of new Set(histories.map(({ spaceId }) => spaceId))) {
    const space = await db.selectFrom("spaces").selectAll().where("id", "=", id).executeTakeFirst();
    // What was in a space went with it.
    if (!space) continue;
    await assertNotReplica(db, space.name);
    const own = histories.filter(({ spaceId }) => spaceId === id);
    const judged = await reverseSpace(draftOf(space), own, {
      caller,
      now,
      origin,
      clientId: clientIdOf(space),
    });
    for (const { head, name, change, conflicts } of judged) {
      const subject = {
        space: shortName(space),
        id: head.id,
        kind: KINDS[head.type] ?? "object",
        name: startOnOneLine(name, MAX_NAME_CHARS),
      };
      if (change) found.undone.push({ ...subject, change });
      for (const reason of conflicts) found.conflicts.push({ ...subject, reason });
    }
  }
  return found;
}

function reportOf({ undone, conflicts }: Findings, outside: UndoReport["outside"]): UndoReport {
  return {
    undone: undone.slice(0, MAX_LISTED),
    conflicts: conflicts.slice(0, MAX_LISTED),
    outside: outside.slice(0, MAX_LISTED),
    counts: { undone: undone.length, conflicts: conflicts.length, outside: outside.length },
  };
}
