import { sql } from "kysely";
import { z } from "zod";
import type { Json } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import { strict } from "../../base/strict.ts";
import type { Db } from "../../store/schema.ts";
import { isList } from "../properties.ts";
import { dateOrderOf, localDayOf, storedDate } from "./dates.ts";
import { allOf, type Field, joinedValue, rankOf, ranksOf, type Sql } from "./fields.ts";
import { type Selection, select, selectionShape } from "./selection.ts";

const MAX_GROUPS = 10_000;
/** How much of an ISO date names the period. */
const PERIODS: Record<string, number> = { year: 4, month: 7, day: 10 };

const key = z.string().optional();
/** `{ $sum: 1 }` and `{ $count: {} }` are how Mongo counts. */
const keyOr = (counting: z.ZodType): z.ZodType => z.union([key, counting], "expected an xKey").optional();
const metricSchema = strict({
  $sum: keyOr(z.literal(1)),
  $avg: key,
  $min: key,
  $max: key,
  $count: keyOr(z.strictObject({})),
}).refine((metric) => Object.keys(metric).length === 1, 'expected one operator, as in { $sum: "amount" }');

export const aggregateSchema = strict({
  ...selectionShape,
  groupBy: z.union([z.string(), z.array(z.string()).max(3)]).default([]),
  metrics: z
    .record(z.string(), metricSchema)
    .refine((all) => Object.keys(all).length <= 20, "expected at most 20")
    .default({}),
});

interface Output {
  name: string;
  value: Sql;
  join: Sql;
  read(stored: Json): Json;
}

/** One row for each group, in the order of the groups, with `count` and the metrics. */
export async function aggregate(
  db: Db,
  spaceId: string,
  query: z.output<typeof aggregateSchema>,
  defaultZone: string,
): Promise<Record<string, Json>[]> {
  const selection = await select(db, spaceId, query, defaultZone);
  const groups = await Promise.all(
    [query.groupBy].flat().map((given, index) => groupOf(db, selection, given, `g${index}`)),
  );
  const metrics = await Promise.all(
    Object.entries(query.metrics).map(([name, metric], index) =>
      metricOf(db, selection, name, metric, `m${index}`),
    ),
  );
  const names = [...groups, ...metrics].map(({ name }) => name);
  const outputs = [...groups, ...(names.includes("count") ? [] : [countAs("count")]), ...metrics];
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) throw invalid(`"${twice}" would name two columns. Give the metric another name.`);

  const places = groups.map((_, index) => index + 1);
  const grouping = `group by ${places.join()} order by ${places.map((place) => `${place} nulls last`).join()}`;
  const { rows } = await sql<Record<string, Json>>`
    select ${sql.join(outputs.map(({ value }, index) => sql`${value} as ${sql.id(`c${index}`)}`))}
    from ${selection.few ?? sql``} objects ${sql.join(
      outputs.map(({ join }) => join),
      sql` `,
    )}
    where ${allOf(selection.conditions)} ${sql.raw(groups.length > 0 ? grouping : "")}
    limit ${MAX_GROUPS + 1}`.execute(db);
  if (rows.length > MAX_GROUPS)
    throw invalid(`There are more than ${grouped(MAX_GROUPS)} groups. Filter first.`);
  return rows.map((row) =>
    Object.fromEntries(outputs.map(({ name, read }, index) => [name, read(row[`c${index}`] ?? null)])),
  );
}

/** `key`, or `key:month` and so on for a date. */
async function groupOf(db: Db, selection: Selection, given: string, alias: string): Promise<Output> {
  const [name = "", period] = given.replace(/^\$/, "").split(":");
  const field = selection.field(name);
  const { value, join } = joinedValue(alias, field);
  if (field.kind === "json") throw invalid(`"${name}" holds JSON, and cannot be grouped by.`);
  if (field.kind === "boolean") return { name, value: sql`coalesce(${value}, 0)`, join, read: Boolean };
  if (period === undefined) return { name, join, ...(await inOrder(db, selection, field, value)) };
  if (field.kind !== "date" || !Object.hasOwn(PERIODS, period)) {
    throw invalid(`Cannot group by "${given}". A date can take :${Object.keys(PERIODS).join(", :")}.`);
  }
  const text = await localDayOf(db, selection, field, value);
  return {
    name,
    value: sql`substr(${text}, 1, ${sql.lit(PERIODS[period])})`,
    join,
    read: (stored) => stored,
  };
}

async function metricOf(
  db: Db,
  selection: Selection,
  name: string,
  metric: z.output<typeof metricSchema>,
  alias: string,
): Promise<Output> {
  const [operator, given] = Object.entries(metric)[0] as [string, unknown];
  if (typeof given !== "string" || (operator === "$count" && given === "*")) return countAs(name);
  const field = selection.field(given.replace(/^\$/, ""));
  const { value, join } = joinedValue(alias, field);
  const needsNumbers = operator === "$sum" || operator === "$avg";
  if (isList(field) || field.kind === "json" || (needsNumbers && field.column !== "number")) {
    throw invalid(`${operator} cannot take "${field.xKey}", which has the kind ${field.kind}.`);
  }
  const ranks = ranksOf(field);
  if (ranks && operator !== "$count") {
    const rank = sql`${sql.raw(operator.slice(1))}(${rankOf(value, ranks)})`;
    return {
      name,
      value: rank,
      join,
      read: (stored) => (stored === null ? null : (ranks[Number(stored)] ?? null)),
    };
  }
  const computed = (each: Sql): Sql => sql`${sql.raw(operator.slice(1))}(${each})`;
  if (operator === "$min" || operator === "$max") {
    const ordered = await inOrder(db, selection, field, value);
    return { name, value: computed(ordered.value), join, read: ordered.read };
  }
  return {
    name,
    value: computed(value),
    join,
    read: (stored) => (operator === "$avg" ? stored : Number(stored)),
  };
}

function countAs(name: string): Output {
  return { name, value: sql`count(*)`, join: sql``, read: Number };
}

/** The value in a form that compares as it should, and the way back. */
async function inOrder(
  db: Db,
  selection: Selection,
  field: Field,
  value: Sql,
): Promise<Pick<Output, "value" | "read">> {
  const keyOf = await dateOrderOf(db, selection, field);
  return keyOf ? { value: keyOf(value), read: storedDate } : { value, read: readerOf(field) };
}

function readerOf({ kind, number }: Field): Output["read"] {
  const isTime = kind === "date" && number === undefined;
  return (stored) => (isTime && stored !== null ? new Date(Number(stored)).toISOString() : stored);
}

function invalid(message: string): AnyrtError {
  return new AnyrtError("invalid_aggregate", message);
}
