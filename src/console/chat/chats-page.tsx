import { useQuery } from "@tanstack/preact-query";
import { SquarePen } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { SEARCH } from "../data/queries.ts";
import { useSession } from "../data/session.ts";
import { draftKey } from "../data/use-draft.ts";
import { useInbox } from "../runs/inbox-items.ts";
import { href, keepingParams, useParam } from "../shell/route.ts";
import { ListItem, Page, type SectionProps, Split } from "../ui/layout.tsx";
import { Badge, Show, Time } from "../ui/notice.tsx";
import { usePaging } from "../ui/pager.tsx";
import { SearchForm } from "../ui/search-form.tsx";
import { ChatControls, type Remains, RemainsDialog } from "./chat-controls.tsx";
import { Conversation } from "./conversation.tsx";
import { NewChat } from "./new-chat.tsx";
import { chatDrafts } from "./sending.ts";

const PAGE_CHATS = 50;

/** From the list, or from a search. */
interface Listed {
  name: string;
  title?: string;
  agent?: string;
  updatedAt: string;
  unread?: number;
  snippet?: string;
}

export function ChatsPage({ path: [verb, name] }: SectionProps): VNode {
  const session = useSession();
  const { client, drafts, workspace, mayWrite, refresh } = session;
  const [query, setQuery] = useParam("q");
  const { cursor, buttons } = usePaging();
  const offset = Number(cursor ?? 0);
  const [remains, setRemains] = useState<Remains>();
  const chats = useQuery({
    queryKey: [SEARCH, "chats", query, offset],
    queryFn: async (): Promise<Listed[]> =>
      query
        ? (await client.chats.search(query, { limit: PAGE_CHATS })).hits
        : client.chats.list({ limit: PAGE_CHATS + 1, offset }),
    // A search by meaning calls a model, so no event repeats it.
    staleTime: query ? "static" : 0,
  });
  const own = useInbox().data?.waiting.filter(({ origin }) => origin.space === workspace);
  const waiting = new Set(own?.map(({ origin }) => origin.chat?.name));
  const open = verb === "open" ? name : undefined;

  function changed(): void {
    refresh();
    if (query) void chats.refetch();
  }

  function deleted(chat: string, left: Remains): void {
    if (left.memories.length + left.triggers.length > 0) setRemains(left);
    for (const draft of chatDrafts(chat)) drafts.discard(draftKey(session, draft));
    if (chat === open) location.replace(keepingParams(href("chats")));
    changed();
  }

  const action = mayWrite && (
    <a class="button icon" href={href("chats", "new")} aria-label="New chat" title="New chat">
      <SquarePen aria-hidden />
    </a>
  );
  const list = (
    <>
      <SearchForm label="Search chats" query={query} onSearch={setQuery} />
      <Show loaded={chats}>
        {(all) => (
          <>
            {all.length === 0 && (
              <p class="muted">{query ? "No chat matches." : "Your chats will be listed here."}</p>
            )}
            {all.slice(0, PAGE_CHATS).map((chat) => (
              <div key={chat.name} class="chat-item">
                <ChatLink chat={chat} isWaiting={waiting.has(chat.name)} isCurrent={chat.name === open} />
                {mayWrite && (
                  <ChatControls
                    name={chat.name}
                    title={chat.title}
                    onRenamed={changed}
                    onDeleted={(left) => deleted(chat.name, left)}
                  />
                )}
              </div>
            ))}
            {buttons(all.length > PAGE_CHATS ? String(offset + PAGE_CHATS) : undefined)}
          </>
        )}
      </Show>
      {remains && <RemainsDialog remains={remains} onClose={() => setRemains(undefined)} />}
    </>
  );
  const start = mayWrite ? (
    <NewChat agent={name} />
  ) : (
    <Page title="Chats" back={href("chats")}>
      <p class="muted">Your token can read chats, and cannot write in them.</p>
    </Page>
  );
  const isEmpty = !query && !cursor && chats.data?.length === 0;
  return (
    <Split title="Chats" action={action} list={list} isOpen={verb !== undefined || isEmpty}>
      {open === undefined ? start : <Conversation key={open} chat={open} />}
    </Split>
  );
}

function ChatLink(props: { chat: Listed; isWaiting: boolean; isCurrent: boolean }): VNode {
  const { chat, isWaiting, isCurrent } = props;
  const { name, title = name, agent, updatedAt, unread = 0, snippet } = chat;
  const mark = isWaiting ? (
    <Badge tone="wait">Waiting</Badge>
  ) : (
    unread > 0 && <span class="count">{unread} new</span>
  );
  return (
    <ListItem
      to={keepingParams(href("chats", "open", name))}
      isCurrent={isCurrent}
      title={title}
      about={
        snippet ?? (
          <>
            <Time at={updatedAt} />
            {agent && ` · ${agent}`}
          </>
        )
      }
      mark={mark}
    />
  );
}
