import { type UseQueryResult, useQuery } from "@tanstack/preact-query";
import type { Client } from "anyrt/client";
import { filesOf } from "../chat/live.ts";
import { useSession } from "../data/session.ts";
import type { Reply, SpaceObject, StoredFile } from "../data/types.ts";
import { PROPOSAL } from "../spaces/objects.ts";

/** More than a turn has, as a rule. */
const RECENT_MESSAGES = 60;

interface Inbox extends Reply<Client["inbox"]> {
  proposals: { space: string; proposal: SpaceObject }[];
  count: number;
}

export type Origin = Inbox["waiting"][number]["origin"];
export type UnreadChat = Inbox["unread"][number];

export function useInbox(refetchInterval?: number): UseQueryResult<Inbox> {
  const { client } = useSession();
  return useQuery({ queryKey: ["inbox"], queryFn: () => loadInbox(client), refetchInterval });
}

async function loadInbox(client: Client): Promise<Inbox> {
  const [inbox, proposals] = await Promise.all([client.inbox({ customers: true }), pendingProposals(client)]);
  const count = inbox.waiting.length + inbox.unread.length + inbox.more + proposals.length;
  return { ...inbox, proposals, count };
}

async function pendingProposals(client: Client): Promise<Inbox["proposals"]> {
  const spaces = (await client.spaces.list()).filter(({ role }) => role !== "overlay");
  const lists = spaces.map(async ({ name: space }) => {
    // A space has the type only once it has had a proposal, and a query for another type is refused.
    if (!(await client.spaces.types(space)).some(({ xKey }) => xKey === PROPOSAL)) return [];
    const { objects } = await client.spaces.query(space, { type: PROPOSAL, filter: { status: "pending" } });
    return objects.map((proposal) => ({ space, proposal }));
  });
  return (await Promise.all(lists)).flat();
}

/** Those that came with the last unread text: a post's own, or all that the turn of an answer gave. */
export async function filesOfLast(client: Client, { chat, at }: UnreadChat): Promise<StoredFile[]> {
  const { messages } = await client.chats.get(chat.name, { limit: RECENT_MESSAGES });
  const given = messages.filter((message) => message.role !== "user" && message.at <= at);
  const last = given.at(-1);
  return last?.role === "post"
    ? filesOf(last)
    : given.filter(({ runId }) => runId === last?.runId).flatMap(filesOf);
}
