// A cursor holds the last object's sort values, so a page costs the same at any depth, and changes skip nothing.

import { sql } from "kysely";
import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { sha256 } from "../../base/ids.ts";
import { MiB } from "../../base/limits.ts";
import { strict } from "../../base/strict.ts";
import { startOf } from "../../store/dialect.ts";
import type { Store } from "../../store/store.ts";
import { partsOf } from "../parts.ts";
import { isList } from "../properties.ts";
import { objectOf, type SpaceObject, SUMMARY_COLUMNS } from "../read.ts";
import { dateOrderOf, storedDate } from "./dates.ts";
import {
  allOf,
  anyOf,
  type Field,
  isFreeText,
  joinedValue,
  needsStart,
  rankOf,
  ranksOf,
  type Sql,
  valueJoin,
} from "./fields.ts";
import { type Selection, scanSelected, select, selectionShape, upToBytes, whereOf } from "./selection.ts";

const DEFAULT_LIMIT = 100;
const MAX_SORT_KEYS = 5;
/** A thousand objects at their limits would be gigabytes. */
const MAX_PAGE_BYTES = 4 * MiB;

const direction = z.union([z.literal([1, -1]), z.enum(["asc", "desc"])]);

export const querySchema = strict({
  ...selectionShape,
  sort: z
    .union(
      [z.string(), z.array(z.string()), z.record(z.string(), direction)],
      'expected "key", "-key" for descending, a list of those, or { key: 1 or -1 }',
    )
    .optional(),
  limit: z.int().min(1).max(1000).optional(),
  cursor: z.string().nullish(),
  /** Includes each object's body. */
  markdown: z.boolean().optional(),
});

type Query = z.output<typeof querySchema>;

export interface Page {
  objects: SpaceObject[];
  hasMore: boolean;
  /** Gets the next page, if there is one. */
  cursor?: string;
}

interface SortKey {
  field: Field;
  isDescending: boolean;
  /** What a value is sorted by, if not by itself. No index has that. */
  keyOf?(value: Sql): Sql;
}

/** The values of the sort keys, and then the id. */
type Position = (string | number | null)[];
type Row = { id: string; bytes: number } & Record<`key${number}`, Position[number]>;

export async function queryObjects(
  store: Store,
  spaceId: string,
  query: Query,
  defaultZone: string,
): Promise<Page> {
  const { limit: size = DEFAULT_LIMIT } = query;
  const selection = await select(store, spaceId, query, defaultZone);
  const keys = sortKeysOf(selection, query.sort);
  const stamp = sha256(JSON.stringify([spaceId, query.type, query.sort])).slice(0, 8);
  const after = query.cursor ? positionIn(query.cursor, stamp) : undefined;
  for (const [index, key] of keys.entries())
    key.keyOf = await dateOrderOf(selection, key.field, after?.[index]);

  // Objects with no value for the first key come last. Fetched apart, the others can come in an index's order.
  const rows: Row[] = [];
  const parts = keys[0]?.field.number === undefined ? [true] : after?.[0] === null ? [false] : [true, false];
  for (const hasFirst of parts) {
    const from = (after?.[0] !== null) === hasFirst ? after : undefined;
    const limit = size + 1 - rows.length;
    if (limit > 0)
      rows.push(...(await fetchRows(selection, keys, { ...query, hasFirst, after: from, limit })));
  }
  let bytes = 0;
  const page = rows.slice(0, size).filter((row, index) => {
    bytes += row.bytes;
    return index === 0 || bytes <= MAX_PAGE_BYTES;
  });
  const objects = await objectsOf(store, spaceId, page, query.markdown);
  if (page.length === rows.length) return { objects, hasMore: false };
  const last = page.at(-1) as Row;
  const position = [
    ...keys.map(({ keyOf }, index) => (keyOf ? storedDate(last[`key${index}`]) : last[`key${index}`])),
    last.id,
  ];
  return {
    objects,
    hasMore: true,
    cursor: Buffer.from(JSON.stringify([stamp, ...position])).toString("base64url"),
  };
}

async function objectsOf(
  { db }: Store,
  spaceId: string,
  page: Row[],
  markdown = false,
): Promise<SpaceObject[]> {
  const objects = new Map<string, SpaceObject>();
  for (const part of partsOf(page)) {
    const rows = await db
      .selectFrom("objects")
      .select(SUMMARY_COLUMNS)
      .$if(markdown, (query) => query.select("markdown"))
      .where("space_id", "=", spaceId)
      .where(
        "id",
        "in",
        part.map(({ id }) => id),
      )
      .execute();
    for (const row of rows) objects.set(row.id, objectOf(row));
  }
  return page.flatMap(({ id }) => objects.get(id) ?? []);
}

async function fetchRows(
  selection: Selection,
  keys: SortKey[],
  {
    hasFirst,
    after,
    limit,
    markdown,
  }: { hasFirst: boolean; after?: Position; limit: number; markdown?: boolean },
): Promise<Row[]> {
  const { few } = selection;
  const { field: first, isDescending, keyOf: firstKeyOf } = keys[0] as SortKey;
  const joined = keys.map(({ field, keyOf }, index) => {
    const [{ value, ...rest }, ranks] = [joinedValue(selection, `s${index}`, field), ranksOf(field)];
    return { value: ranks ? rankOf(value, ranks) : (keyOf?.(value) ?? value), ...rest };
  });
  const firstValue = joined[0]?.value as Sql;
  const hasIndex = hasFirst && !ranksOf(first) && !firstKeyOf;
  const isIndexLed = hasIndex && first.number !== undefined && !few;
  const order = [
    ...keys.map((key, index) => ({
      value: joined[index]?.value as Sql,
      isDescending: key.isDescending,
      at: index,
    })),
    { value: isIndexLed ? sql`s0.object_id` : sql`objects.id`, isDescending, at: keys.length },
  ].slice(hasFirst ? 0 : 1);

  const where = [hasFirst ? sql`${firstValue} is not null` : sql`${firstValue} is null`];
  if (isIndexLed) where.push(valueJoin("s0", first));
  const isByStart = hasIndex && needsStart(selection, first);
  const lead = (value: Sql): Sql => (isByStart ? startOf(value) : value);
  if (after) {
    const lasts = after.map((last, at) =>
      last === null ? null : (keys[at]?.keyOf?.(sql`cast(${last} as text)`) ?? sql`${last}`),
    );
    if (hasFirst)
      where.push(
        sql`${lead(firstValue)} ${sql.raw(isDescending ? "<=" : ">=")} ${lead(lasts[0] ?? sql`null`)}`,
      );
    where.push(beyond(order.map((term) => ({ ...term, last: lasts[term.at] ?? null }))));
  }
  const bytes = sql`octet_length(objects.properties) + ${markdown ? sql`octet_length(objects.markdown)` : sql`0`}`;
  const columns = [sql`objects.id`, sql`${bytes} as bytes`];
  const terms = order.map(({ value, isDescending, at }) => {
    const canBeNull = at > 0 && at < keys.length;
    return sql`${value} ${sql.raw(isDescending ? "desc" : "asc")} ${sql.raw(canBeNull ? "nulls last" : "")}`;
  });
  if (isByStart) terms.unshift(sql`${lead(firstValue)} ${sql.raw(isDescending ? "desc" : "asc")}`);
  const statement = sql<Row>`
    select ${sql.join([...columns, ...joined.map(({ value }, index) => sql`${value} as ${sql.id(`key${index}`)}`)])}
    from ${isIndexLed ? sql`object_values s0 cross join` : (few ?? sql``)} objects
    ${sql.join(
      joined.map(({ join }, index) => (isIndexLed && index === 0 ? sql`` : join)),
      sql` `,
    )}
    where ${whereOf(selection, joined, where)} order by ${sql.join(terms)} limit ${limit}`;
  if (!keys.some(({ field }) => isFreeText(field))) return scanSelected(selection, statement);
  // The keys of a thousand rows may be larger than a page, so rows that cannot be on it are left in the store. Two stay
  // in any case: the page's first, and one that tells of more.
  const byColumns = order.map(({ isDescending, at }) =>
    sql.raw(`${at < keys.length ? `key${at}` : "id"} ${isDescending ? "desc" : "asc"} nulls last`),
  );
  const counted = sql`case when bytes > ${MAX_PAGE_BYTES} then ${MAX_PAGE_BYTES} else bytes end`;
  return scanSelected(selection, upToBytes(statement, sql.join(byColumns), counted, MAX_PAGE_BYTES));
}

/** Holds for what is sorted after the `last` values. */
function beyond(order: { value: Sql; isDescending: boolean; last: Sql | null }[]): Sql {
  const ties = order.map(({ value, last }) =>
    last === null ? sql`${value} is null` : sql`${value} = ${last}`,
  );
  return anyOf(
    order.flatMap(({ value, isDescending, last }, index) => {
      const isLater = sql`(${value} ${sql.raw(isDescending ? "<" : ">")} ${last} or ${value} is null)`;
      return last === null ? [] : [allOf([...ties.slice(0, index), isLater])];
    }),
  );
}

function sortKeysOf(selection: Selection, sort: Query["sort"] = []): SortKey[] {
  const given =
    typeof sort === "string" || Array.isArray(sort)
      ? [sort].flat()
      : Object.entries(sort).map(([key, way]) => (way === -1 || way === "desc" ? `-${key}` : key));
  if (given.length > MAX_SORT_KEYS)
    throw new AnyrtError("invalid_sort", `Sort by at most ${MAX_SORT_KEYS} keys.`);
  return (given.length > 0 ? given : ["createdAt"]).map((key) => {
    const field = selection.field(key.replace(/^-/, ""));
    if (isList(field) || field.kind === "json") {
      throw new AnyrtError(
        "invalid_sort",
        `"${field.xKey}" (${field.kind}) has no order. Sort by another key.`,
      );
    }
    return {
      field: field.column === "name" ? { ...field, column: "name_key", number: undefined } : field,
      isDescending: key.startsWith("-"),
    };
  });
}

function positionIn(cursor: string, stamp: string): Position {
  try {
    const parsed: unknown = JSON.parse(Buffer.from(cursor, "base64url").toString());
    return z
      .tuple([z.literal(stamp)], z.union([z.string(), z.number(), z.null()]))
      .parse(parsed)
      .slice(1);
  } catch {
    throw new AnyrtError(
      "invalid_cursor",
      "The cursor is not from this query. Pass it with the same type and sort.",
    );
  }
}
