// The user's data that recorded runs read, as it was then.

import { decodeAsJson } from "../../base/codec.ts";
import { shown } from "../../base/strict.ts";
import type { Traced } from "./tree.ts";

const MAX_NAMED = 10;

interface Seen {
  id: string;
  type: string;
  name: string;
  markdown?: string;
}

/** `notes` has the pages whose text was read before any write to them. `others` names the rest that was read. */
export function notesRead(runs: Traced[]): { notes: Record<string, string>; others: string[] } {
  const read = new Map<string, Seen>();
  const written = new Set<string>();
  const others = new Set<string>();
  for (const { name, outcome = {}, class: effectClass } of runs.flatMap(({ effects }) => effects)) {
    if ("error" in outcome || outcome.value === undefined || !/^(space|memory)\./.test(name)) continue;
    if (name === "space.aggregate") others.add("what it counted");
    const value = decodeAsJson(outcome.value);
    if (name === "memory.search" && Object(value).hits?.length > 0) others.add("memories");
    for (const object of name.startsWith("space.") ? objectsIn(value) : []) {
      if (effectClass === "mutate") written.add(object.id);
      else if (!written.has(object.id) && read.get(object.id)?.markdown === undefined)
        read.set(object.id, object);
    }
  }
  const notes = new Map<string, string>();
  for (const { type, name, markdown } of read.values()) {
    if (type === "page" && name && markdown !== undefined && !notes.has(name)) notes.set(name, markdown);
    else others.add(`the ${type} ${shown(name)}`);
  }
  const more = others.size > MAX_NAMED ? [`${others.size - MAX_NAMED} more`] : [];
  return { notes: Object.fromEntries(notes), others: [...[...others].slice(0, MAX_NAMED), ...more] };
}

/** An effect gives one object, a list of them, or a page of a query or a search. */
function objectsIn(value: unknown): Seen[] {
  const { objects, hits } = Object(value);
  const items: Partial<Seen>[] = [objects ?? hits ?? value].flat().map(Object);
  return items.filter((item): item is Seen =>
    [item.id, item.type, item.name].every((key) => typeof key === "string"),
  );
}
