import type { ChatSummary, Client } from "anyrt/client";
import type { Interrupt, RunSummary, SpaceObject } from "../data/types.ts";
import { objectsOf, PROPOSAL } from "../spaces/objects.ts";

const MAX_RUNS = 100;

interface Inbox {
  interrupts: Interrupt[];
  unread: ChatSummary[];
  proposals: { space: string; proposal: SpaceObject }[];
  count: number;
}

export async function loadInbox(client: Client): Promise<Inbox> {
  const [interrupts, chats, proposals] = await Promise.all([
    client.interrupts(),
    client.chats.list(),
    pendingProposals(client),
  ]);
  const unread = chats.filter((chat) => chat.unread > 0);
  return { interrupts, unread, proposals, count: interrupts.length + unread.length + proposals.length };
}

/** By an interrupt's id, the run at the top of its tree, if that is among the latest. */
export async function originsOf(client: Client): Promise<Map<string, RunSummary>> {
  // An interrupt opens before its run is parked.
  const waiting = (await client.runs({ limit: MAX_RUNS })).filter(({ endedAt }) => endedAt === undefined);
  const lists = waiting.map(async (run) =>
    (await client.interrupts({ runId: run.runId })).map(({ id }) => [id, run] as const),
  );
  return new Map((await Promise.all(lists)).flat());
}

async function pendingProposals(client: Client): Promise<Inbox["proposals"]> {
  const spaces = (await client.spaces.list()).filter(({ role }) => role !== "overlay");
  const lists = spaces.map(async ({ name: space }) => {
    const { objects } = await objectsOf(client, space, { type: PROPOSAL, filter: { status: "pending" } });
    return objects.map((proposal) => ({ space, proposal }));
  });
  return (await Promise.all(lists)).flat();
}
