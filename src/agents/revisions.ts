// It loads Yjs, so import it lazily.

import { AnyrtError } from "../base/errors.ts";
import { readRevisions } from "../spaces/atomic.ts";
import { addressOf } from "../spaces/objects.ts";
import { spaceId } from "../spaces/spaces.ts";
import type { Db } from "../store/schema.ts";
import { AGENTS_SPACE, DEFINITION_TYPE, type StoredDefinition } from "./stored.ts";

export const SOURCE_FILE = "agent.yaml";

/** It is found by its text, so a save since `stored` was read does not lend it a later number. 0: there is no agent. */
export async function revisionOf(db: Db, stored: StoredDefinition | undefined): Promise<number> {
  if (!stored) return 0;
  const address = addressOf(spaceId(AGENTS_SPACE), DEFINITION_TYPE, stored.definition.name);
  const revisions = await readRevisions(db, address);
  return revisions.findLast(({ sources }) => sources[SOURCE_FILE] === stored.source)?.number ?? 0;
}

export async function assertRevision(
  db: Db,
  name: string,
  stored: StoredDefinition | undefined,
  baseRevision: number,
): Promise<void> {
  const current = await revisionOf(db, stored);
  if (current === baseRevision) return;
  let cause = `${name} has changed since revision ${baseRevision}. Make your change to revision ${current}`;
  if (baseRevision === 0) cause = `there is an agent "${name}" already. Choose another name`;
  if (current === 0) cause = `there is no agent "${name}" any more. Add it as a new one`;
  throw new AnyrtError("conflict", `Nothing was saved: ${cause}.`);
}
