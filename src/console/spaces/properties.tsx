// An object's properties, to read.

import { useQuery } from "@tanstack/preact-query";
import type { ComponentChild, VNode } from "preact";
import { useSession } from "../data/session.ts";
import type { Property, SpaceObject } from "../data/types.ts";
import { href } from "../shell/route.ts";
import { Badge } from "../ui/notice.tsx";
import { titleOf } from "./objects.ts";

const MAX_SHOWN_ITEMS = 20;

interface ValueProps {
  space: string;
  property: Property;
  object: SpaceObject;
}

export function PropertyValue({ space, property: { xKey, kind }, object }: ValueProps): ComponentChild {
  const value = Object.hasOwn(object.properties, xKey) ? object.properties[xKey] : null;
  if (value === null || value === undefined) return null;
  if (kind === "boolean") return value ? "Yes" : "No";
  if (kind === "json") return <code>{JSON.stringify(value)}</code>;
  if (kind === "date" && String(value).includes("T")) return new Date(String(value)).toLocaleString();
  if (kind === "text" || kind === "number" || kind === "date") return String(value);
  const items = [value].flat().map(String);
  return (
    <span class="items">
      {items
        .slice(0, MAX_SHOWN_ITEMS)
        .map((item) =>
          kind.startsWith("link") ? (
            <ObjectLink key={item} space={space} id={item} />
          ) : (
            <Badge key={item}>{item}</Badge>
          ),
        )}
      {items.length > MAX_SHOWN_ITEMS && <small>and {items.length - MAX_SHOWN_ITEMS} more</small>}
    </span>
  );
}

export function ObjectLink({ space, id }: { space: string; id: string }): VNode {
  const { client } = useSession();
  const { data, error } = useQuery({
    queryKey: ["linked", space, id],
    queryFn: () => client.spaces.query(space, { filter: { id } }),
    staleTime: "static",
  });
  const found = data?.objects[0];
  if (!found) return <span class="muted">{data ? "Deleted" : error ? id : "…"}</span>;
  return <a href={href("spaces", space, "object", id)}>{titleOf(found)}</a>;
}
