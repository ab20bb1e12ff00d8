// Works out on drafts what takes a run's writes back. A dry run drops the drafts. It loads Yjs, so import it lazily.

import { startOnOneLine } from "../base/text.ts";
import { getRun } from "../runs/table.ts";
import { shortName, writableSpace } from "../spaces/access.ts";
import type { Author } from "../spaces/change-document.ts";
import type { Draft, Head } from "../spaces/draft.ts";
import { writeDraft } from "../spaces/drafting.ts";
import { MEMORY_TYPE, TRIGGER_TYPE, TYPE_OF_TYPES } from "../spaces/objects.ts";
import { assertNotReplica } from "../spaces/replica.ts";
import type { Space } from "../spaces/spaces.ts";
import type { Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import type { Caller } from "../triggers/authority.ts";
import { reverseAtomic } from "./atomic.ts";
import { draftReversal, type Reversal, reverse } from "./objects.ts";
import { MAX_LISTED, type UndoReport, type Verdict } from "./report.ts";
import { type History, historiesOf, outsideWrites, undoableRuns } from "./tree.ts";
import { keepUsed, listsOf } from "./types.ts";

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

type Judged = Verdict & { head: Head; name: string };

export async function undoRun(runId: string, terms: UndoTerms): Promise<UndoReport> {
  const { store, caller, commit } = terms;
  const { db, work } = store;
  const runs = await undoableRuns(db, await getRun(db, runId));
  const outside = await outsideWrites(db, runs, terms.builtInTriggers);
  return work.holding(async (take) => {
    const histories = await historiesOf(db, runs, take);
    return writeDraft({
      store,
      owner: caller.space,
      isUnlimited: true,
      space: (reader) => writableSpace(reader, caller.space, caller.space),
      async prepare(_draft, draftOf): Promise<UndoReport> {
        const [undone, conflicts]: [UndoReport["undone"], UndoReport["conflicts"]] = [[], []];
        for (const id of new Set(histories.map(({ spaceId }) => spaceId))) {
          const space = await db.selectFrom("spaces").selectAll().where("id", "=", id).executeTakeFirst();
          // What was in a space went with it.
          if (!space) continue;
          await assertNotReplica(db, space.name);
          const own = histories.filter(({ spaceId }) => spaceId === id);
          for (const { head, name, change, conflicts: reasons } of await reverseAll(
            draftOf(space),
            own,
            terms,
          )) {
            const subject = {
              space: shortName(space),
              id: head.id,
              kind: KINDS[head.type] ?? "object",
              name: startOnOneLine(name, MAX_NAME_CHARS),
            };
            if (change) undone.push({ ...subject, change });
            for (const reason of reasons) conflicts.push({ ...subject, reason });
          }
        }
        return {
          ...{ undone: undone.slice(0, MAX_LISTED), conflicts: conflicts.slice(0, MAX_LISTED) },
          outside: outside.slice(0, MAX_LISTED),
          counts: { undone: undone.length, conflicts: conflicts.length, outside: outside.length },
        };
      },
      commit: async (write, report) => commit?.(write, report, runs),
    });
  });
}

/** In the order in which the run first wrote them. */
async function reverseAll(draft: Draft, histories: History[], terms: UndoTerms): Promise<Judged[]> {
  const found: (History & { head: Head })[] = [];
  for (const history of histories) {
    const head = await draft.head(history.objectId);
    if (head) found.push({ ...history, head });
  }
  const judged = new Map<string, Judged>();
  const [types, objects]: [Reversal[], Reversal[]] = [[], []];
  for (const { head, changes } of found.filter((each) => each.head.type === TYPE_OF_TYPES))
    types.push(await reverse(draft, head, changes, new Set()));
  const lists = new Map<string, Set<string>>();
  for (const { head, changes } of found.filter((each) => each.head.type !== TYPE_OF_TYPES)) {
    await draft.work.pause();
    if (head.value !== null)
      judged.set(head.id, { head, name: head.name, ...(await reverseAtomic(draft, head, changes, terms)) });
    else {
      if (!lists.has(head.type)) lists.set(head.type, await listsOf(draft, head.type, types));
      objects.push(await reverse(draft, head, changes, lists.get(head.type) as Set<string>));
    }
  }
  for (const type of types) await keepUsed(draft, type, objects);

  const author = { origin: terms.origin, clientId: terms.clientIdOf(draft.space), now: terms.now };
  for (const reversal of [...types, ...objects]) {
    const { head, now, next } = reversal;
    const name =
      head.type === MEMORY_TYPE
        ? String(now.properties.get("text") ?? next.properties.get("text"))
        : now.name;
    judged.set(head.id, { head, name, ...(await draftReversal(draft, reversal, author)) });
  }
  return found.map(({ head }) => judged.get(head.id) as Judged);
}
