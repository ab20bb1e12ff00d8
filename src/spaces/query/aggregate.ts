import { sql } from "kysely";
import { z } from "zod";
import type { Json } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { MiB } from "../../base/limits.ts";
import { grouped } from "../../base/measure.ts";
import { strict } from "../../base/strict.ts";
import { examined, paidPerGroupedRow } from "../../store/scanner.ts";
import type { Store } from "../../store/store.ts";
import { SCAN_PRICES } from "../../work/prices.ts";
import { isList } from "../properties.ts";
import { dateOrderOf, localDayOf, storedDate } from "./dates.ts";
import {
  type Field,
  isFreeText,
  type Joined,
  joinedValue,
  rankOf,
  ranksOf,
  type Sql,
  valueJoin,
  valuesOfObject,
  variesInSize,
} from "./fields.ts";
import {
  fromSelected,
  type Selection,
  scanSelected,
  select,
  selectionShape,
  upToBytes,
} from "./selection.ts";

const MAX_GROUPS = 10_000;
const GROUPS_PER_PAUSE = 250;
/** Of the texts in all groups. */
const MAX_TEXT_BYTES = 16 * MiB;
/** How much of an ISO date names the period. */
const PERIODS: Record<string, number> = { year: 4, month: 7, day: 10 };

const METRIC_FORM =
  'expected metrics as in { total: { $sum: "amount" } }: under each name, one of $sum, $avg, $min, $max or $count ' +
  "with an xKey. Every row has count already";

const key = z.string(METRIC_FORM).optional();
/** `{ $sum: 1 }` and `{ $count: {} }` are how Mongo counts. */
const keyOr = (counting: z.ZodType): z.ZodType => z.union([key, counting], METRIC_FORM).optional();
const metricSchema = z
  .strictObject(
    { $sum: keyOr(z.literal(1)), $avg: key, $min: key, $max: key, $count: keyOr(z.strictObject({})) },
    METRIC_FORM,
  )
  .refine((metric) => Object.keys(metric).length === 1, {
    error: METRIC_FORM,
    when: ({ issues }) => issues.length === 0,
  });

export const aggregateSchema = strict({
  ...selectionShape,
  groupBy: z.union([z.string(), z.array(z.string()).max(3)]).default([]),
  metrics: z
    .record(z.string(), metricSchema, METRIC_FORM)
    .refine((all) => Object.keys(all).length <= 20, "expected at most 20")
    .default({}),
});

interface Output {
  name: string;
  value: Sql;
  /** Absent: it counts rows. */
  from?: Joined & { field: Field };
  /** Its value is the field's own text. */
  isText?: boolean;
  read(stored: Json): Json;
}

type Group = Record<string, Json>;

/** One row for each group, in the order of the groups, with `count` and the metrics. */
export async function aggregate(
  store: Store,
  spaceId: string,
  query: z.output<typeof aggregateSchema>,
  defaultZone: string,
): Promise<Record<string, Json>[]> {
  const selection = await select(store, spaceId, query, defaultZone);
  const groups: Output[] = [];
  for (const [index, given] of [query.groupBy].flat().entries())
    groups.push(await groupOf(selection, given, `g${index}`));
  const metrics: Output[] = [];
  for (const [index, [name, metric]] of Object.entries(query.metrics).entries())
    metrics.push(await metricOf(selection, name, metric, `m${index}`));
  const names = [...groups, ...metrics].map(({ name }) => name);
  const outputs = [...groups, ...(names.includes("count") ? [] : [countAs("count")]), ...metrics];
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) throw invalid(`"${twice}" would name two columns. Give the metric another name.`);

  await payForCombinations(selection, outputs);
  const rows = await readGroups(selection, outputs, groups.length);
  store.work.charge(rows.length * outputs.length * SCAN_PRICES.groupValue);
  const named: Group[] = [];
  for (const row of rows) {
    const values = outputs.map(({ name, read }, index) => [name, read(row[`c${index}`] ?? null)]);
    if (named.push(Object.fromEntries(values)) % GROUPS_PER_PAUSE === 0) await store.work.pause();
  }
  return named;
}

function sizedFields(outputs: Output[]): Field[] {
  return outputs.flatMap(({ from }) => (from && variesInSize(from.field) ? from.field : []));
}

/** The first `keys` outputs are what is grouped by. */
async function readGroups(selection: Selection, outputs: Output[], keys: number): Promise<Group[]> {
  const places = Array.from({ length: keys }, (_, index) => index + 1);
  const order = sql.raw(places.map((place) => `c${place - 1} nulls last`).join());
  const [sized, ...others] = sizedFields(outputs);
  const maySortLong = sized && (!isList(sized) || others.length > 0);
  const having = maySortLong ? sql`having ${paidPerGroupedRow(selection.db)}` : sql``;
  const grouping = sql`group by ${sql.raw(places.join())} ${having} order by ${order}`;
  const statement = sql<Group>`
    select ${sql.join(outputs.map(({ value }, index) => sql`${value} as ${sql.id(`c${index}`)}`))}
    ${fromSelected(
      selection,
      outputs.flatMap(({ from }) => from ?? []),
    )}
    ${keys > 0 ? grouping : sql``} limit ${MAX_GROUPS + 1}`;

  const texts = outputs.flatMap(({ isText }, index) => (isText && keys > 0 ? `c${index}` : []));
  const bytes = sql.raw(texts.map((column) => `coalesce(octet_length(${column}), 0)`).join(" + "));
  const rows = await scanSelected(
    selection,
    texts.length > 0 ? upToBytes(statement, order, bytes, MAX_TEXT_BYTES) : statement,
  );
  if (rows.length > MAX_GROUPS)
    throw invalid(`There are more than ${grouped(MAX_GROUPS)} groups. Filter first.`);
  const last = rows.at(-1) ?? {};
  const total = texts.reduce(
    (sum, column) => sum + Buffer.byteLength(String(last[column] ?? "")),
    Number(last.bytes_before ?? 0),
  );
  if (total > MAX_TEXT_BYTES)
    throw invalid(`The groups have more than ${grouped(MAX_TEXT_BYTES)} bytes of text. Filter first.`);
  return rows;
}

/**
 * An object gives a row for each combination of its lists' items, and each row has a copy of the other texts. Three
 * lists can make a billion rows of one object, so these are counted and paid for before the store makes them.
 */
async function payForCombinations(selection: Selection, outputs: Output[]): Promise<void> {
  const fields = sizedFields(outputs);
  if (fields.length < 2 || !fields.some(isList)) return;
  const over = (field: Field, computed: Sql): Sql => {
    const paid = examined(selection.db, "v", SCAN_PRICES.examinedRow);
    return sql`(select ${computed} from ${valuesOfObject(selection, "v")} where ${paid} and ${valueJoin("v", field)})`;
  };
  const counts = fields.filter(isList).map((field) => over(field, sql`coalesce(nullif(count(*), 0), 1)`));
  const sizes = fields.map((field) => over(field, sql`coalesce(avg(octet_length(v.text)), 0)`));
  const price = sql`${outputs.length * SCAN_PRICES.sortedValue} + (${sql.join(sizes, sql` + `)}) * ${SCAN_PRICES.sortedByte}`;
  const [row] = await scanSelected(
    selection,
    sql<{
      fuel: number | null;
    }>`select sum((${price}) * ${sql.join(counts, sql` * `)}) as fuel ${fromSelected(selection, [])}`,
  );
  selection.store.work.charge(row?.fuel ?? 0);
}

/** `key`, or `key:month` and so on for a date. */
async function groupOf(selection: Selection, given: string, alias: string): Promise<Output> {
  const [name = "", period] = given.replace(/^\$/, "").split(":");
  const field = selection.field(name);
  const from = { ...joinedValue(selection, alias, field), field };
  const { value } = from;
  if (field.kind === "json") throw invalid(`"${name}" holds JSON, and cannot be grouped by.`);
  if (field.kind === "boolean") return { name, value: sql`coalesce(${value}, 0)`, from, read: Boolean };
  if (period === undefined) return { name, from, ...(await inOrder(selection, field, value)) };
  if (field.kind !== "date" || !Object.hasOwn(PERIODS, period)) {
    throw invalid(`Cannot group by "${given}". A date can take :${Object.keys(PERIODS).join(", :")}.`);
  }
  const text = await localDayOf(selection, field, value);
  return {
    name,
    value: sql`substr(${text}, 1, ${sql.lit(PERIODS[period])})`,
    from,
    read: (stored) => stored,
  };
}

async function metricOf(
  selection: Selection,
  name: string,
  metric: z.output<typeof metricSchema>,
  alias: string,
): Promise<Output> {
  const [operator, given] = Object.entries(metric)[0] as [string, unknown];
  if (typeof given !== "string" || (operator === "$count" && given === "*")) return countAs(name);
  const field = selection.field(given.replace(/^\$/, ""));
  const from = { ...joinedValue(selection, alias, field), field };
  const { value } = from;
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
      from,
      read: (stored) => (stored === null ? null : (ranks[Number(stored)] ?? null)),
    };
  }
  const computed = (each: Sql): Sql => sql`${sql.raw(operator.slice(1))}(${each})`;
  if (operator === "$min" || operator === "$max") {
    const ordered = await inOrder(selection, field, value);
    return { ...ordered, name, value: computed(ordered.value), from };
  }
  return {
    name,
    value: computed(value),
    from,
    read: (stored) => (operator === "$avg" ? stored : Number(stored)),
  };
}

function countAs(name: string): Output {
  return { name, value: sql`count(*)`, read: Number };
}

/** The value in a form that compares as it should, and the way back. */
async function inOrder(
  selection: Selection,
  field: Field,
  value: Sql,
): Promise<Pick<Output, "value" | "read" | "isText">> {
  const keyOf = await dateOrderOf(selection, field);
  if (keyOf) return { value: keyOf(value), read: storedDate };
  return { value, read: readerOf(field), isText: isFreeText(field) || field.column === "name" };
}

function readerOf({ kind, number }: Field): Output["read"] {
  const isTime = kind === "date" && number === undefined;
  return (stored) => (isTime && stored !== null ? new Date(Number(stored)).toISOString() : stored);
}

function invalid(message: string): AnyrtError {
  return new AnyrtError("invalid_aggregate", message);
}
