import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { Inbox } from "lucide-preact";
import type { VNode } from "preact";
import { ActivityView } from "../chat/activity.tsx";
import { counted } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import { href } from "../shell/route.ts";
import { Page } from "../ui/layout.tsx";
import { Empty, Show, Time } from "../ui/notice.tsx";
import { loadInbox, originsOf } from "./inbox-items.ts";
import { InterruptCard } from "./interrupt-card.tsx";

export function InboxPage(): VNode {
  const { client } = useSession();
  const inbox = useQuery({ queryKey: ["inbox"], queryFn: () => loadInbox(client) });
  const { data: activity } = useQuery({ queryKey: ["activity"], queryFn: () => client.activity() });
  const { data: origins } = useQuery({
    queryKey: ["origins", inbox.data?.interrupts.at(-1)?.id],
    queryFn: () => originsOf(client),
    staleTime: "static",
    placeholderData: keepPreviousData,
  });
  return (
    <Page title="Inbox" about="All that waits for you, from every chat and trigger." isNarrow>
      {activity && <ActivityView activity={activity} />}
      <Show loaded={inbox}>
        {({ interrupts, unread, proposals, count }) => (
          <>
            {count === 0 && (
              <Empty icon={Inbox} title="Nothing waits for you">
                Approvals, forms, proposals and unread posts will come here. You can close this page: a run
                waits for days.
              </Empty>
            )}
            {interrupts.map((interrupt) => (
              <InterruptCard key={interrupt.id} interrupt={interrupt} origin={origins?.get(interrupt.id)} />
            ))}
            {proposals.map(({ space, proposal: { id, name, createdAt } }) => (
              <a key={id} class="card row" href={href("spaces", space, "object", id)}>
                <strong class="grow clip">{name}</strong>
                <small>
                  <Time at={createdAt} />
                </small>
                <span class="count">To review</span>
              </a>
            ))}
            {unread.map((chat) => (
              <a key={chat.name} class="card row" href={href("chats", "open", chat.name)}>
                <strong class="grow clip">{chat.name}</strong>
                <small>
                  <Time at={chat.updatedAt} />
                </small>
                <span class="count">{counted(chat.unread, "new post")}</span>
              </a>
            ))}
          </>
        )}
      </Show>
    </Page>
  );
}
