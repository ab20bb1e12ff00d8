// Definitions are objects in a space that no run can name, so no agent can change what it or another may do.

import type { Trial } from "../catalog/releases.ts";
import { addressOf, listNamed, readValue } from "../spaces/objects.ts";
import { spaceId } from "../spaces/spaces.ts";
import type { Db } from "../store/schema.ts";

export const AGENTS_SPACE = "_/agents";
export const DEFINITION_TYPE = "agent_definition";

export interface StoredDefinition {
  /** As it was written, with its comments. */
  source: string;
  /** What the source parses to, without defaults. */
  definition: { name: string; [key: string]: unknown };
}

/** Whether the trial decides what the agent is, or that there is none. */
function isTried(name: string, trial: Trial | undefined): boolean {
  const things = trial ? [...trial.content, ...trial.replaced] : [];
  return things.some((each) => each.type === DEFINITION_TYPE && each.name === name);
}

export async function findStored(db: Db, name: string, trial?: Trial): Promise<StoredDefinition | undefined> {
  const value = isTried(name, trial)
    ? trial?.content.find((each) => each.type === DEFINITION_TYPE && each.name === name)?.value
    : await readValue(db, addressOf(spaceId(AGENTS_SPACE), DEFINITION_TYPE, name));
  return value === undefined ? undefined : (JSON.parse(value) as StoredDefinition);
}

/** By name, and then those of the trial. */
export async function listStored(db: Db, trial?: Trial): Promise<StoredDefinition[]> {
  const live = await listNamed(db, spaceId(AGENTS_SPACE), [DEFINITION_TYPE]);
  const tried = trial?.content.filter(({ type }) => type === DEFINITION_TYPE) ?? [];
  const objects = [...live.filter(({ name }) => !isTried(name, trial)), ...tried];
  return objects.map(({ value }) => JSON.parse(value) as StoredDefinition);
}
