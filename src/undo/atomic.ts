// Takes changes back in a program or a trigger. Their values are replaced whole, so any later change is a conflict.

import { isDeepStrictEqual } from "node:util";
import { AnyrtError } from "../base/errors.ts";
import type { Entry } from "../catalog/entries.ts";
import { putEntry, removeEntry } from "../catalog/publish.ts";
import { readRevisions } from "../spaces/atomic.ts";
import type { Draft, Head } from "../spaces/draft.ts";
import { TRIGGER_TYPE } from "../spaces/objects.ts";
import { digestOf, type LoggedChange, liveValue } from "../spaces/undo-log.ts";
import type { Db, Tx } from "../store/schema.ts";
import { type Caller, checkChange } from "../triggers/authority.ts";
import { deleteObject, saveTrigger, writeObject } from "../triggers/objects.ts";
import { beginning, dropQueued, dropRow, type TriggerRow, triggerId } from "../triggers/rows.ts";
import { isOrphan } from "../triggers/sponsors.ts";
import type { Verdict } from "./report.ts";

/** `changes` come newest first. */
export async function reverseAtomic(
  draft: Draft,
  head: Head,
  changes: LoggedChange[],
  { caller, now }: { caller: Caller; now: number },
): Promise<Verdict> {
  const current = liveValue(head);
  const oldest = changes.at(-1) as LoggedChange;
  const earlier = oldest.value?.[0] ?? null;
  if (current === earlier) return { conflicts: [] };
  let value = current;
  for (const { value: [was, is] = [null, null] } of changes) {
    if ((value && digestOf(value)) !== is)
      return { conflicts: [`It has been ${value ? "changed" : "deleted"} since.`] };
    value = was;
  }

  if (head.type === TRIGGER_TYPE) {
    const refusal = await refusalOf(draft.db, caller, head.name, oldest.trigger);
    if (refusal) return { conflicts: [refusal] };
    draft.onCommit((tx) =>
      restoreTrigger(tx, { space: caller.space, name: head.name }, earlier, oldest.trigger, now),
    );
  } else if (earlier === null) draft.onCommit((tx) => removeEntry(tx, head.space_id, head));
  else {
    const entry = { type: head.type, name: head.name, value: JSON.parse(earlier) } as Entry;
    // A deploy's pruning goes by who saved the last revision.
    const revisions = await readRevisions(draft.db, { spaceId: head.space_id, objectId: head.id });
    const savedBy = revisions.findLast(({ sources }) =>
      isDeepStrictEqual(sources, entry.value.sources),
    )?.runId;
    draft.onCommit((tx) => putEntry(tx, head.space_id, entry, savedBy));
  }
  return { change: earlier === null ? "created" : current === null ? "deleted" : "changed", conflicts: [] };
}

function findRow(db: Db, space: string, name: string): Promise<TriggerRow | undefined> {
  return db.selectFrom("triggers").selectAll().where("id", "=", triggerId(space, name)).executeTakeFirst();
}

/** An undo gives a trigger no authority that its caller could not give it. */
async function refusalOf(
  db: Db,
  caller: Caller,
  name: string,
  earlier: TriggerRow | undefined,
): Promise<string | undefined> {
  if (earlier && (await isOrphan(db, { row: earlier })))
    return "The token that it began with has been revoked.";
  const current = await findRow(db, caller.space, name);
  try {
    if (current) checkChange(caller, current, "stop");
    if (earlier) checkChange(caller, earlier, "start");
  } catch (error) {
    if (!(error instanceof AnyrtError)) throw error;
    return error.message;
  }
  return undefined;
}

/** What was due while it was gone is not made up for, but for a single time. */
async function restoreTrigger(
  tx: Tx,
  { space, name }: { space: string; name: string },
  value: string | null,
  earlier: TriggerRow | undefined,
  now: number,
): Promise<void> {
  if (value === null || !earlier) {
    await (value === null ? deleteObject(tx, space, name) : writeObject(tx, space, name, JSON.parse(value)));
    return dropRow(tx, triggerId(space, name));
  }
  const current = await findRow(tx, space, name);
  const definition = JSON.parse(earlier.definition);
  const isSame = current?.registration === earlier.registration;
  if (!isSame) await dropQueued(tx, earlier.id);
  const begun = earlier.state === "active" ? await beginning(tx, definition, now) : {};
  // A webhook's key may have been replaced since.
  await saveTrigger(tx, {
    row: { ...earlier, ...begun, ...(isSame && { hook_hash: current.hook_hash }) },
    definition,
  });
}
