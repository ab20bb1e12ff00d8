// What a filter, a sort or an aggregate can name: an object's own fields, and the properties of one type.

import { type RawBuilder, sql } from "kysely";
import { AnyrtError } from "../../base/errors.ts";
import { choices, shown } from "../../base/strict.ts";
import { isPostgres } from "../../store/dialect.ts";
import { examined } from "../../store/scanner.ts";
import type { Db } from "../../store/schema.ts";
import { SCAN_PRICES } from "../../work/prices.ts";
import { fieldNumber } from "../derive.ts";
import { HIDDEN_TYPES } from "../objects.ts";
import { isList, OWN_FIELDS, type Property } from "../properties.ts";
import { adviceOn, getProperty, getType, listTypes } from "../types.ts";

export type Sql = RawBuilder<unknown>;

export type Field = Property &
  (
    | { /** Of `objects`. */ column: string; number?: undefined }
    /** Of `object_values`, in the rows with this field number. */
    | { column: "number" | "text"; number: number }
  );

/** The objects that a query is over. */
export interface Scope {
  /** Only tells which SQL to write. */
  db: Db;
  spaceId: string;
  /** Whose days are meant. */
  timezone: string;
  /** Holds for each of them, as `objects`. */
  conditions: Sql[];
  field(key: string): Field;
}

const OWN: Record<(typeof OWN_FIELDS)[number], Pick<Field, "kind" | "column">> = {
  id: { kind: "text", column: "id" },
  type: { kind: "select", column: "type" },
  name: { kind: "text", column: "name" },
  createdAt: { kind: "date", column: "created_at" },
  updatedAt: { kind: "date", column: "updated_at" },
};

export async function scopeOf(
  db: Db,
  spaceId: string,
  { type: typeKey, deleted = false, timezone }: { type?: string; deleted?: boolean; timezone: string },
): Promise<Scope> {
  const type = typeKey === undefined ? undefined : await getType(db, spaceId, typeKey);
  const types = type ? [type] : await listTypes(db, spaceId);

  function field(key: string): Field {
    if (Object.hasOwn(OWN, key)) {
      const options = key === "type" ? types.map(({ xKey }) => xKey) : undefined;
      return { xKey: key, options, ...OWN[key as keyof typeof OWN] };
    }
    const xKey = key.replace(/^properties\./, "");
    if (!type) {
      const having = types.filter(({ properties }) => properties.some((each) => each.xKey === xKey));
      const fix = `Give a type to use its properties: ${choices(
        "",
        (having.length > 0 ? having : types).map((each) => each.xKey),
      )}.`;
      throw new AnyrtError(
        "unknown_property",
        `${shown(key)} is none of ${OWN_FIELDS.join(", ")}.${adviceOn(key) || ` ${fix}`}`,
      );
    }
    const property = getProperty(type, xKey, true);
    const column = property.kind === "number" || property.kind === "boolean" ? "number" : "text";
    return { ...property, column, number: fieldNumber(spaceId, type.xKey, xKey) };
  }

  const ofType = type
    ? sql`objects.type = ${type.xKey}`
    : sql`objects.type not in (${sql.join(HIDDEN_TYPES)})`;
  return {
    db,
    spaceId,
    timezone,
    field,
    conditions: [sql`objects.space_id = ${spaceId}`, ofType, sql`objects.deleted = ${Number(deleted)}`],
  };
}

/** Ties the `object_values` under `alias` to the field of the row of `objects`. */
export function valueJoin(alias: string, field: Field): Sql {
  return sql`${sql.id(alias, "object_id")} = objects.id and ${sql.id(alias, "field")} = ${field.number}`;
}

/** `object_values`, to be searched for one object. SQLite might else walk the field's values for each object. */
export function valuesOfObject({ db }: Scope, alias: string): Sql {
  const index = isPostgres(db) ? "" : "indexed by object_values_by_object_id_field";
  return sql`object_values ${sql.id(alias)} ${sql.raw(index)}`;
}

/** A field as a sort or an aggregate reads it. */
export interface Joined {
  value: Sql;
  /** A list gives a row for each item. */
  join: Sql;
  /** What it costs for each object. */
  fuel: number;
  /** Where that depends on the object: the condition that pays for each value. */
  paid?: Sql;
}

export function joinedValue(scope: Scope, alias: string, field: Field): Joined {
  const isOwn = field.number === undefined;
  const table = isOwn ? "objects" : alias;
  const value = sql.id(table, field.column);
  const fuel = SCAN_PRICES.sortedValue + (ranksOf(field)?.length ?? 0) * SCAN_PRICES.comparison;
  const isSized = variesInSize(field) || field.xKey === "name";
  return {
    value,
    join: isOwn ? sql`` : sql`left join ${valuesOfObject(scope, alias)} on ${valueJoin(alias, field)}`,
    fuel: (isOwn ? 0 : SCAN_PRICES.lookUp) + (isSized ? 0 : fuel),
    paid: isSized ? examined(scope.db, table, fuel, { value, price: SCAN_PRICES.sortedByte }) : undefined,
  };
}

/** Whether the field's values are up to 20,000 characters each. */
export function isFreeText({ kind, options, number }: Field): boolean {
  return number !== undefined && options === undefined && ["text", "select", "tags"].includes(kind);
}

/** Whether one object may have far more in the field than another. */
export function variesInSize(field: Field): boolean {
  return isList(field) || isFreeText(field);
}

/** Whether a condition or a sort must also name the field's `startOf`, to be served by an index. */
export function needsStart({ db }: Scope, field: Field): boolean {
  return isPostgres(db) && ["text", "name", "name_key"].includes(field.column);
}

/** The options of a select are in order, as in low, medium, high. */
export function ranksOf({ kind, options, number }: Field): string[] | undefined {
  return kind === "select" && number !== undefined ? options : undefined;
}

/** Null for no value. One that a replica wrote, and that is no option here, comes after all options. */
export function rankOf(value: Sql, ranks: string[]): Sql {
  const cases = ranks.map((option, rank) => sql`when ${value} = ${option} then ${sql.lit(rank)}`);
  return sql`case ${sql.join(cases, sql` `)} when ${value} is not null then ${sql.lit(ranks.length)} end`;
}

export function allOf(conditions: Sql[]): Sql {
  return conditions.length === 0 ? sql`1 = 1` : sql`(${sql.join(conditions, sql` and `)})`;
}

export function anyOf(conditions: Sql[]): Sql {
  return conditions.length === 0 ? sql`1 = 0` : sql`(${sql.join(conditions, sql` or `)})`;
}
