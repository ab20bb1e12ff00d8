import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { SquarePen } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { SEARCH } from "../data/queries.ts";
import { useSession } from "../data/session.ts";
import { go, href, useParam } from "../shell/route.ts";
import { Button } from "../ui/button.tsx";
import { ListItem, type SectionProps, Split } from "../ui/layout.tsx";
import { Show, Time } from "../ui/notice.tsx";
import { SearchForm } from "../ui/search-form.tsx";
import { ChatControls, type Remains, RemainsDialog } from "./chat-controls.tsx";
import { Conversation } from "./conversation.tsx";
import { NewChat } from "./new-chat.tsx";

const PAGE_CHATS = 100;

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
  const { client, refresh } = useSession();
  const [pages, setPages] = useState(1);
  const [query, setQuery] = useParam("q");
  const [remains, setRemains] = useState<Remains>();
  const chats = useQuery({
    queryKey: [query ? SEARCH : "list", "chats", query, pages],
    placeholderData: query ? undefined : keepPreviousData,
    async queryFn(): Promise<Listed[]> {
      if (query) return (await client.chats.search(query)).hits;
      const offsets = Array.from({ length: pages }, (_, page) => page * PAGE_CHATS);
      return (
        await Promise.all(offsets.map((offset) => client.chats.list({ limit: PAGE_CHATS, offset })))
      ).flat();
    },
  });
  const open = verb === "open" ? name : undefined;

  function deleted(chat: string, left: Remains): void {
    if (left.memories.length + left.triggers.length > 0) setRemains(left);
    if (chat === open) go("chats");
    refresh();
  }

  const action = (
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
            {all.map((chat) => (
              <div key={chat.name} class="chat-item">
                <ChatLink chat={chat} isCurrent={chat.name === open} />
                <ChatControls
                  name={chat.name}
                  title={chat.title}
                  onRenamed={refresh}
                  onDeleted={(left) => deleted(chat.name, left)}
                />
              </div>
            ))}
            {all.length === pages * PAGE_CHATS && (
              <Button look="quiet" onClick={() => setPages(pages + 1)}>
                Show older chats
              </Button>
            )}
          </>
        )}
      </Show>
      {remains && <RemainsDialog remains={remains} onClose={() => setRemains(undefined)} />}
    </>
  );
  const title = chats.data?.find((chat) => chat.name === open)?.title;
  const isEmpty = !query && chats.data?.length === 0;
  return (
    <Split title="Chats" action={action} list={list} isOpen={verb !== undefined || isEmpty}>
      {open === undefined ? <NewChat agent={name} /> : <Conversation key={open} chat={open} title={title} />}
    </Split>
  );
}

function ChatLink({ chat, isCurrent }: { chat: Listed; isCurrent: boolean }): VNode {
  const { name, title = name, agent, updatedAt, unread = 0, snippet } = chat;
  return (
    <ListItem
      to={href("chats", "open", name)}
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
      mark={unread > 0 && <span class="count">{unread} new</span>}
    />
  );
}
