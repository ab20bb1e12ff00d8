import type { Client } from "anyrt/client";
import type { Reply } from "../data/types.ts";

export type Release = Reply<Client["releases"]["list"]>[number];

const AGENTS = "agents/";

export function originOf({ kind, origin }: Release): string {
  const words = {
    deploy: "A deploy",
    rollback: `A rollback to ${origin}`,
    promotion: `The promotion of ${origin}`,
    found: "Changes outside a deploy",
  };
  return words[kind];
}

/** The agents that the staged release of `target` has, and the live one lacks. */
export async function stagedAgents(client: Client, target: string): Promise<string[]> {
  const { added = [] } =
    (await client.releases.list({ target })).find(({ state }) => state === "staged") ?? {};
  return added.filter((name) => name.startsWith(AGENTS)).map((name) => name.slice(AGENTS.length));
}
