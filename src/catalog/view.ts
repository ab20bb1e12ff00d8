import {
  addressOf,
  listNamed,
  type NamedObject,
  namedInPortions,
  objectExists,
  readValue,
} from "../spaces/objects.ts";
import { spaceId } from "../spaces/spaces.ts";
import type { Db } from "../store/schema.ts";
import { PRICES } from "../work/prices.ts";
import type { Work } from "../work/work.ts";
import {
  HOST_PROGRAM_SPEC,
  type HostProgram,
  hostListed,
  type ProgramValue,
  type VisibleProgram,
} from "./entries.ts";
import type { Trial } from "./releases.ts";

/** What is left of the catalog for an agent. `alias` is absent for the working space. */
export interface Narrowing {
  /** What is declared, and what that uses. */
  mayUse(alias: string | undefined, name: string): boolean;
  isListed(alias: string | undefined, name: string): boolean;
  /** By the name of a system skill or a user skill. */
  hasSkill(name: string): boolean;
}

/** All of the catalog that a run may reach. Another working space is never in it. */
export interface View {
  db: Db;
  /** Pays for reading the catalog, and slices it. Absent inside a transaction. */
  work?: Work;
  /** The name of the working space. */
  space: string;
  /** Aliases, in the order in which they are searched. */
  overlays: string[];
  /** Absent when the host has no tools. */
  hostProgram: HostProgram | undefined;
  only?: Narrowing;
  trial?: Trial;
}

/** `undefined`: the space is read as it is stored. */
export function triedIn({ trial }: View, space: string, type: string): NamedObject[] | undefined {
  return trial?.target === space ? trial.content.filter((object) => object.type === type) : undefined;
}

export async function hasEntry(view: View, space: string, type: string, name: string): Promise<boolean> {
  const tried = triedIn(view, space, type);
  return (
    tried?.some((each) => each.name === name) ?? objectExists(view.db, addressOf(spaceId(space), type, name))
  );
}

/** As JSON. */
export async function readEntry(
  view: View,
  space: string,
  type: string,
  name: string,
): Promise<string | undefined> {
  const tried = triedIn(view, space, type);
  if (tried) return tried.find((each) => each.name === name)?.value;
  return readValue(view.db, addressOf(spaceId(space), type, name));
}

export async function entriesIn(view: View, space: string, type: string): Promise<NamedObject[]> {
  return triedIn(view, space, type) ?? listNamed(view.db, spaceId(space), [type]);
}

export function aliasOf(view: View, space: string): string | undefined {
  return space === view.space ? undefined : space;
}

/** An overlay's program is named with its alias, which nothing can shadow. */
export function importSpec(view: View, space: string, name: string): string {
  return space === view.space ? name : `${space}:${name}`;
}

/** What changes least comes first: the overlays in order, the working space, then the host's tools. */
export async function visiblePrograms(view: View): Promise<VisibleProgram[]> {
  const own = await programsIn(view, view.space);
  const ownNames = new Set(own.map(({ name }) => name));
  const programs: VisibleProgram[] = [];
  for (const alias of view.overlays) {
    for (const program of await programsIn(view, alias)) {
      programs.push({ ...program, shadowed: ownNames.has(program.name) });
    }
  }
  programs.push(...own);
  if (view.hostProgram)
    programs.push({ ...hostListed(view.hostProgram), name: HOST_PROGRAM_SPEC, shadowed: false });
  return programs;
}

export async function programsIn(view: View, space: string): Promise<VisibleProgram[]> {
  const isListed = (name: string): boolean => view.only?.isListed(aliasOf(view, space), name) ?? true;
  const programs: VisibleProgram[] = [];
  const tried = triedIn(view, space, "program")?.filter(({ name }) => isListed(name));
  for await (const { name, value } of tried ??
    namedInPortions(view.db, spaceId(space), "program", isListed)) {
    const { facts, unproven } = await parseProgram(view, value);
    const spec = importSpec(view, space, name);
    programs.push({ name, space, spec, facts, shadowed: false, unproven: unproven !== undefined });
  }
  return programs;
}

export async function parseProgram({ work }: View, value: string): Promise<ProgramValue> {
  work?.charge(value.length * PRICES.programCharacter);
  await work?.pause();
  return JSON.parse(value) as ProgramValue;
}
