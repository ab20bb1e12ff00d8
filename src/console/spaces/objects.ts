import { ApiError, type Client } from "anyrt/client";
import { browserZone } from "../data/format.ts";
import type { ObjectType, Reply } from "../data/types.ts";

export const MINI_APP = "miniapp";
export const PROPOSAL = "enrich_proposal";
export const PAGE_OBJECTS = 50;

type Query = NonNullable<Parameters<Client["spaces"]["query"]>[1]>;

export interface OpenSpace {
  name: string;
  /** It is an overlay, or the token may only read. */
  isReadOnly: boolean;
  types: ObjectType[];
}

/** A space has the type of mini apps, or of proposals, only once it has had one. */
export async function objectsOf(
  client: Client,
  space: string,
  query: Query,
): Promise<Reply<Client["spaces"]["query"]>> {
  try {
    return await client.spaces.query(space, { ...query, timezone: browserZone() });
  } catch (error) {
    if (error instanceof ApiError && error.code === "unknown_type") return { objects: [], hasMore: false };
    throw error;
  }
}

export function typeName({ types }: OpenSpace, key: string): string {
  return types.find(({ xKey }) => xKey === key)?.name ?? key;
}

export function titleOf({ name }: { name: string }): string {
  return name.trim() || "Untitled";
}
