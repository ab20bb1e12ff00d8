// Links are resolved as they are read, so one may be written before its target exists.

import { sql } from "kysely";
import { examined, scan } from "../store/scanner.ts";
import type { Store } from "../store/store.ts";
import { SCAN_PRICES } from "../work/prices.ts";
import { formerNamesOf } from "./former-names.ts";
import { bestCandidate, LinkCandidates, pathOf, type Sized } from "./link-candidates.ts";
import { leafOf, nameKey } from "./link-targets.ts";
import { MEMORY_TYPE } from "./objects.ts";
import type { ObjectRow } from "./read.ts";

const MAX_LINKS = 1000;
const LINKS_PER_READ = 5000;

export interface Link {
  /** `null`: nothing has that name or id, or it is deleted. */
  id: string | null;
  name: string;
  type: string | null;
  /** The property that holds the link, or "markdown". */
  via: string;
}

interface StoredLink {
  via: string;
  target: string;
}

/** `onFound` hears each target that leads somewhere, as it is written. */
export async function linksFrom(
  store: Store,
  source: ObjectRow,
  onFound?: (target: string, id: string) => void,
): Promise<Link[]> {
  const candidates = new LinkCandidates(store, source.space_id);
  const from = pathOf(source.properties);
  const links = new Map<string, Link>();
  for await (const stored of storedLinksOf(store, source)) {
    for await (const [{ via, target }, found] of candidates.of(stored)) {
      const { id = null, name = target, type = null } = bestCandidate(found, target, from) ?? {};
      if (id) onFound?.(target, id);
      links.set(`${via} ${id ?? nameKey(target)}`, { id, name, type, via: via || "markdown" });
    }
  }
  return [...links.values()];
}

async function* storedLinksOf(store: Store, { id, space_id }: ObjectRow): AsyncGenerator<StoredLink[]> {
  const paid = examined(store.db, "object_links", SCAN_PRICES.examinedRow);
  for (let last: StoredLink | undefined; ; ) {
    const isLater = last ? sql`(via, target) > (${last.via}, ${last.target})` : sql`true`;
    const rows: StoredLink[] = await scan(
      store,
      sql<StoredLink>`select via, target from object_links
        where ${paid} and object_id = ${id} and space_id = ${space_id} and ${isLater}
        order by via, target limit ${LINKS_PER_READ}`,
    );
    yield rows;
    if (rows.length < LINKS_PER_READ) return;
    last = rows.at(-1);
  }
}

/** At most `MAX_LINKS`, the newest first. `onCut` hears if there are more. */
export async function linksTo(store: Store, object: ObjectRow, onCut?: () => void): Promise<Link[]> {
  const leaves = [object.id, leafOf(object.name), ...(await formerNamesOf(store.db, object))];
  const paid = examined(
    store.db,
    "link",
    SCAN_PRICES.examinedRow + SCAN_PRICES.lookUp + SCAN_PRICES.sortedValue,
  );
  const rows = await scan(
    store,
    sql<StoredLink & Sized & { name: string; type: string }>`
      select objects.id, name, type, octet_length(properties) as bytes, via, target
      from object_links as link cross join objects
      where ${paid} and link.space_id = ${object.space_id} and leaf in (${sql.join(leaves)})
      and objects.space_id = link.space_id and objects.id = link.object_id and deleted = 0 and type != ${MEMORY_TYPE}
      order by created_at desc, objects.id desc limit ${MAX_LINKS + 1}`,
  );
  if (rows.splice(MAX_LINKS).length > 0) onCut?.();
  const candidates = new LinkCandidates(store, object.space_id);
  const links = new Map<string, Link>();
  let paths: ReadonlyMap<string, string> | undefined;
  for await (const [{ id, name, type, via, target }, found] of candidates.of(rows)) {
    if (found.length > 1) paths ??= await candidates.pathsOf(rows);
    if (bestCandidate(found, target, paths?.get(id))?.id !== object.id) continue;
    links.set(`${via} ${id}`, { id, name, type, via: via || "markdown" });
  }
  return [...links.values()];
}
