import type { ObjectType } from "../data/types.ts";

export const MINI_APP = "miniapp";
export const PROPOSAL = "enrich_proposal";
export const PAGE_OBJECTS = 50;

export interface OpenSpace {
  name: string;
  /** It is an overlay, or the token may only read. */
  isReadOnly: boolean;
  types: ObjectType[];
}

export function typeName({ types }: OpenSpace, key: string): string {
  return types.find(({ xKey }) => xKey === key)?.name ?? key;
}

export function titleOf({ name }: { name: string }): string {
  return name.trim() || "Untitled";
}
