// What is stored of a chat, as far back as has been asked for.

import type { ChatMessage, ChatPage, Client } from "anyrt/client";
import { isUnderWay } from "../data/run-status.ts";
import type { Activity, ChatDetails, TurnReport } from "../data/types.ts";

const PAGE_MESSAGES = 60;
/** In one request. */
const MAX_REPORTS = 100;

export interface Transcript extends ChatPage {
  details: ChatDetails;
  activity: Activity;
  /** By the turn's run. `undefined`: it is no longer kept. */
  reports: Map<string, TurnReport | undefined>;
}

/** `isUndone`: a turn has been undone or restored since `old`. An undo from elsewhere shows by its post. */
export async function withLatest(
  client: Client,
  chat: string,
  old: Transcript | undefined,
  isUndone: boolean,
): Promise<Transcript> {
  const [page, details, activity] = await Promise.all([
    client.chats.get(chat, { limit: PAGE_MESSAGES }),
    client.chats.details(chat),
    client.activity(chat),
  ]);
  const known = old?.messages ?? [];
  const start = known.findIndex(({ id }) => id === page.messages[0]?.id);
  // A message never changes, and keeping its object spares drawing it again.
  const recent = new Map(known.slice(start).map((message) => [message.id, message]));
  const latest = page.messages.map((message) => recent.get(message.id) ?? message);
  const joined = start < 0 ? {} : { messages: [...known.slice(0, start), ...latest], earlier: old?.earlier };
  const runIds = [...turnsOf(page.messages), ...(page.turn ? [page.turn.runId] : [])];
  const mayDiffer = isUndone || latest.some(({ id, role }) => role === "post" && !recent.has(id));
  const stale = [...(old?.reports ?? [])].flatMap(([id, report]) =>
    mayDiffer && report?.hasChanges ? id : [],
  );
  const reports = await withReports(client, runIds, old?.reports, stale);
  return { ...page, ...joined, details, activity, reports };
}

export async function withEarlier(client: Client, old: Transcript): Promise<Transcript> {
  if (old.earlier === undefined) return old;
  const { messages, earlier } = await client.chats.get(old.name, {
    limit: PAGE_MESSAGES,
    before: old.earlier,
  });
  const reports = await withReports(client, turnsOf(messages), old.reports);
  return { ...old, messages: [...messages, ...old.messages], earlier, reports };
}

function turnsOf(messages: ChatMessage[]): string[] {
  return messages.filter(({ role }) => role !== "post").map(({ runId }) => runId);
}

async function withReports(
  client: Client,
  runIds: string[],
  old: Transcript["reports"] = new Map(),
  stale: string[] = [],
): Promise<Transcript["reports"]> {
  const unsettled = runIds.filter((id) => !old.has(id) || isUnderWay(old.get(id) ?? { status: "" }));
  const wanted = [...new Set([...unsettled, ...stale])];
  if (wanted.length === 0) return old;
  const found = new Map<string, TurnReport>();
  for (let start = 0; start < wanted.length; start += MAX_REPORTS)
    for (const report of await client.chats.turns(wanted.slice(start, start + MAX_REPORTS)))
      found.set(report.runId, report);
  return new Map([...old, ...wanted.map((id) => [id, found.get(id)] as const)]);
}
