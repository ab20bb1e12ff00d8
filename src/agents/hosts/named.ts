// What a chat has named for its model's code to read: the hosts that a person typed, and the pages that a search found.

import { sha256 } from "../../base/ids.ts";
import type { Db } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import type { Chat } from "../chats.ts";
import { hostsIn, MAX_HOSTS, siteOf } from "./in-text.ts";

export function rememberTyped(store: Store, chat: Chat, text: string): Promise<void> {
  return remember(store, chat, hostsIn(text));
}

/** What a model put into its form, as a choice or a default, does not count, however it is spelled there. */
export function rememberAnswers(store: Store, chat: Chat, form: object, answers: unknown): Promise<void> {
  const suggested = new Set(textsIn(form).flatMap(hostsIn));
  const typed = [...new Set(textsIn(answers).flatMap(hostsIn))].filter((host) => !suggested.has(host));
  return remember(store, chat, typed.slice(0, MAX_HOSTS));
}

function textsIn(data: unknown): string[] {
  if (typeof data === "string") return [data];
  return typeof data === "object" && data !== null ? Object.values(data).flatMap(textsIn) : [];
}

async function remember(store: Store, { space, name: chat }: Chat, targets: string[]): Promise<void> {
  if (targets.length === 0) return;
  const rows = targets.map((target) => ({ space, chat, target }));
  await store.write(
    (tx) =>
      tx
        .insertInto("named_hosts")
        .values(rows)
        .onConflict((conflict) => conflict.doNothing())
        .execute(),
    [`space ${space}`],
  );
}

export function rememberFound(store: Store, chat: Chat, addresses: string[]): Promise<void> {
  const urls = addresses.flatMap((address) => URL.parse(address) ?? []);
  return remember(store, chat, urls.map(pageOf));
}

export async function howNamed(db: Db, chat: Chat, url: URL): Promise<"typed" | "found" | undefined> {
  const rows = await db
    .selectFrom("named_hosts")
    .select("target")
    .where("space", "=", chat.space)
    .where("chat", "=", chat.name)
    .where("target", "in", [siteOf(url), pageOf(url)])
    .execute();
  if (rows.length === 0) return undefined;
  return rows.some(({ target }) => target === siteOf(url)) ? "typed" : "found";
}

/** A fragment is never sent. The space keeps this from being any host's name. */
function pageOf({ origin, pathname, search }: URL): string {
  return `page ${sha256(origin + pathname + search)}`;
}
