import { useQuery } from "@tanstack/preact-query";
import { Search } from "lucide-preact";
import type { VNode } from "preact";
import { SEARCH } from "../data/queries.ts";
import { useSession } from "../data/session.ts";
import { href } from "../shell/route.ts";
import { Page } from "../ui/layout.tsx";
import { Badge, Empty, Show } from "../ui/notice.tsx";
import { type OpenSpace, titleOf, typeName } from "./objects.ts";

const MAX_HITS = 50;
const LINK_BY_ID = /\[\[obj_\w+\|([^\]]*)\]{0,2}/g;

export function SearchResults({ space, query }: { space: OpenSpace; query: string }): VNode {
  const { client } = useSession();
  const found = useQuery({
    queryKey: [SEARCH, "objects", space.name, query],
    queryFn: () => client.spaces.search(space.name, query, { limit: MAX_HITS }),
    staleTime: "static",
  });
  return (
    <Page
      title={`Results for “${query}”`}
      about={found.data?.notice}
      back={href("spaces", space.name)}
      isNarrow
    >
      <Show loaded={found}>
        {({ hits }) =>
          hits.length === 0 ? (
            <Empty icon={Search} title="Nothing matches">
              Try other words, or another space. Memories have a search of their own.
            </Empty>
          ) : (
            hits.map((hit) => (
              <a key={hit.id} class="card" href={href("spaces", space.name, "object", hit.id)}>
                <span class="row">
                  <strong class="grow clip">{titleOf(hit)}</strong>
                  <Badge>{typeName(space, hit.type)}</Badge>
                </span>
                <p class="muted">{hit.snippet.replace(LINK_BY_ID, "$1")}</p>
              </a>
            ))
          )
        }
      </Show>
    </Page>
  );
}
