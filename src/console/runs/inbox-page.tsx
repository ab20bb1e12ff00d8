import { useQuery } from "@tanstack/preact-query";
import { Check, Inbox } from "lucide-preact";
import type { VNode } from "preact";
import { ActivityView } from "../chat/activity.tsx";
import { counted, grouped } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import { href } from "../shell/route.ts";
import { IconButton } from "../ui/button.tsx";
import { FileCards } from "../ui/file.tsx";
import { Page } from "../ui/layout.tsx";
import { Empty, Show, Time } from "../ui/notice.tsx";
import { filesOfLast, type UnreadChat, useInbox } from "./inbox-items.ts";
import { InterruptCard } from "./interrupt-card.tsx";

/** A run outside a chat, or in another working space, makes no event here. */
const POLL_MS = 5000;

export function InboxPage(): VNode {
  const { client } = useSession();
  const inbox = useInbox(POLL_MS);
  const { data: activity } = useQuery({ queryKey: ["activity"], queryFn: () => client.activity() });
  return (
    <Page title="Inbox" about="All that waits for you, from every chat and trigger." isNarrow>
      {activity && <ActivityView activity={activity} />}
      <Show loaded={inbox}>
        {({ waiting, unread, proposals, more, count }) => (
          <>
            {count === 0 && (
              <Empty icon={Inbox} title="Nothing waits for you">
                Approvals, forms, proposals and unread posts will come here. You can close this page: a run
                waits for days.
              </Empty>
            )}
            {waiting.map(({ interrupt, origin }) => (
              <InterruptCard key={interrupt.id} interrupt={interrupt} origin={origin} />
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
            {unread.map((each) => (
              <UnreadCard key={each.chat.name} unread={each} />
            ))}
            {more > 0 && <p class="muted">{grouped(more)} more will be listed as you deal with these.</p>}
          </>
        )}
      </Show>
    </Page>
  );
}

function UnreadCard({ unread }: { unread: UnreadChat }): VNode {
  const { client, mayWrite, refresh } = useSession();
  const { chat, count, seq, text, at } = unread;
  const title = chat.title ?? chat.name;
  const { data: files = [] } = useQuery({
    queryKey: ["unread files", seq],
    queryFn: () => filesOfLast(client, unread),
    staleTime: "static",
  });
  const markRead = (): Promise<void> => client.unread.clear({ chat: chat.name, upTo: seq }).then(refresh);
  return (
    <article class="card">
      <header class="row">
        <a class="grow clip" href={href("chats", "open", chat.name)}>
          <strong>{title}</strong>
        </a>
        <small>
          <Time at={at} />
        </small>
        <span class="count">{counted(count, "new post")}</span>
        {mayWrite && <IconButton icon={Check} label={`Mark ${title} as read`} onClick={markRead} />}
      </header>
      <p>{text}</p>
      <FileCards files={files} />
    </article>
  );
}
