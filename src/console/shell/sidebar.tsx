import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useSession } from "../data/session.ts";
import { useInbox } from "../runs/inbox-items.ts";
import { href } from "./route.ts";
import { SECTIONS } from "./sections.ts";

export function Sidebar({ current, onPick }: { current: string; onPick(): void }): VNode {
  const session = useSession();
  const { home, workspace, switchTo } = session;
  // There may be thousands, so they are listed again at a change of section, and not at every event.
  const { data: workspaces = session.workspaces } = useQuery({
    queryKey: ["workspaces", current],
    queryFn: async () => (await home.workspaces()).map(({ name }) => name),
    staleTime: "static",
    placeholderData: keepPreviousData,
  });
  const waiting = useInbox().data?.count ?? 0;
  const groups = SECTIONS.map((group) => group.filter(({ needs }) => !needs || session[needs]));

  return (
    <nav class="sidebar" aria-label="Main">
      <a class="brand" href={href("chats")}>
        <img src="icon.svg" alt="" width={24} height={24} />
        anyrt
      </a>
      {workspaces.length > 1 && (
        <select
          aria-label="Working space"
          value={workspace}
          onChange={(event) => switchTo(event.currentTarget.value)}
        >
          {workspaces.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
      {groups
        .filter((group) => group.length > 0)
        .map((group, index) => (
          <ul key={index}>
            {group.map(({ id, label, icon: Icon }) => (
              <li key={id}>
                <a href={href(id)} aria-current={id === current ? "page" : undefined} onClick={onPick}>
                  <Icon aria-hidden />
                  {label}
                  {id === "inbox" && waiting > 0 && <span class="count">{waiting}</span>}
                </a>
              </li>
            ))}
          </ul>
        ))}
    </nav>
  );
}
