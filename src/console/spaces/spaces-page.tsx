import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { grouped } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import { go, href } from "../shell/route.ts";
import { ListItem, type SectionProps, Split } from "../ui/layout.tsx";
import { Show } from "../ui/notice.tsx";
import { SearchForm } from "../ui/search-form.tsx";
import { DeletedObjects } from "./deleted-objects.tsx";
import { Memories } from "./memories.tsx";
import { ObjectPage } from "./object-page.tsx";
import { ObjectTable } from "./object-table.tsx";
import { MINI_APP, type OpenSpace, PROPOSAL } from "./objects.ts";
import { SearchResults } from "./search.tsx";
import { DeleteSpace, NewSpace } from "./space-buttons.tsx";
import { NewType, TypePage } from "./type-page.tsx";

/** They are listed whether or not the space has the type. */
const FEATURED: Record<string, string> = { [PROPOSAL]: "Proposals", [MINI_APP]: "Mini apps" };

export function SpacesPage({ path }: SectionProps): VNode {
  const { client, workspace, mayWrite, isOwner } = useSession();
  const [name = workspace, view = "type", subject = view === "type" ? "page" : ""] = path;
  const { data: spaces = [] } = useQuery({ queryKey: ["spaces"], queryFn: () => client.spaces.list() });
  const types = useQuery({ queryKey: ["types", name], queryFn: () => client.spaces.types(name) });
  const { data: counts } = useQuery({
    queryKey: ["counts", name],
    queryFn: () => client.spaces.aggregate(name, { groupBy: "type" }),
  });
  const role = spaces.find((space) => space.name === name)?.role;
  const isOverlay = role === "overlay";
  const isReadOnly = isOverlay || !mayWrite;

  function itemOf(title: string, ...place: string[]): VNode {
    const count = place[0] === "type" && counts?.find(({ type }) => type === place[1])?.count;
    return (
      <ListItem
        key={place.join("/")}
        to={href("spaces", name, ...place)}
        isCurrent={view === place[0] && subject === (place[1] ?? "")}
        title={title}
        mark={count && <small>{grouped(Number(count))}</small>}
      />
    );
  }

  const list = (
    <>
      <select aria-label="Space" value={name} onChange={(event) => go("spaces", event.currentTarget.value)}>
        {spaces.map((space) => (
          <option key={space.id} value={space.name}>
            {space.role === "overlay" ? `${space.name} (overlay)` : space.name}
          </option>
        ))}
      </select>
      {/* A search brings the index up to date, which is a write. */}
      {mayWrite && (
        <SearchForm
          label="Search this space"
          query={view === "search" ? subject : ""}
          onSearch={(query) => query && go("spaces", name, "search", query)}
        />
      )}
      <h3>Types</h3>
      {types.data
        ?.filter(({ xKey }) => !Object.hasOwn(FEATURED, xKey))
        .map((type) => itemOf(type.name, "type", type.xKey))}
      {!isReadOnly && <NewType space={name} />}
      {!isOverlay && (
        <>
          <h3>More</h3>
          {itemOf("Memories", "memories")}
          {Object.entries(FEATURED).map(([key, title]) => itemOf(title, "type", key))}
          {itemOf("Deleted", "deleted")}
        </>
      )}
    </>
  );

  function detail(space: OpenSpace): VNode {
    const key = `${name} ${subject}`;
    if (view === "object") return <ObjectPage key={key} space={space} id={subject} />;
    if (view === "search") return <SearchResults key={key} space={space} query={subject} />;
    if (view === "memories") return <Memories key={key} space={space} />;
    if (view === "deleted") return <DeletedObjects key={key} space={space} />;
    const type = space.types.find(({ xKey }) => xKey === subject);
    if (view === "properties" && type && !isReadOnly) return <TypePage key={key} space={name} type={type} />;
    const title = Object.hasOwn(FEATURED, subject) ? FEATURED[subject] : undefined;
    return <ObjectTable key={key} space={space} typeKey={subject} title={title} />;
  }
  return (
    <Split
      title="Spaces"
      action={
        <span>
          {isOwner && role === "data" && <DeleteSpace name={name} />}
          {mayWrite && <NewSpace />}
        </span>
      }
      list={list}
      isOpen={path.length > 1}
    >
      <Show loaded={types}>{(all) => detail({ name, types: all, isReadOnly })}</Show>
    </Split>
  );
}
