// Turns a filter with Mongo's operators into SQL. What it cannot understand is an error.

import { sql } from "kysely";
import type { Json } from "../../base/codec.ts";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import { choices, shown } from "../../base/strict.ts";
import { isPostgres, startOf } from "../../store/dialect.ts";
import { compilePattern } from "../../store/patterns.ts";
import type { Db } from "../../store/schema.ts";
import { nameKey } from "../link-targets.ts";
import { checkedItem, isList, isRecord } from "../properties.ts";
import { boundsOf, type Comparison, holdsDay } from "./date-bounds.ts";
import { allOf, anyOf, type Field, needsStart, ranksOf, type Scope, type Sql, valueJoin } from "./fields.ts";
import { HostPatterns } from "./host-patterns.ts";

const MAX_CONDITIONS = 200;
const MAX_OPERANDS = 10_000;

const RANGES = { $gt: ">", $gte: ">=", $lt: "<", $lte: "<=" } as const;
const OPERATORS = [
  "$eq",
  "$ne",
  ...Object.keys(RANGES),
  "$in",
  "$nin",
  "$all",
  "$size",
  "$exists",
  "$contains",
  "$regex",
  "$options",
  "$not",
];

type Operators = Record<string, Json>;

interface Condition {
  sql: Sql;
  /** Queries for ids, from an index. Each gives every object that meets the condition, and maybe more. */
  candidates: Sql[];
}

export async function compileFilter(db: Db, scope: Scope, filter: Json): Promise<Condition> {
  const patterns = isPostgres(db) ? new HostPatterns() : undefined;
  const condition = new FilterCompiler(scope, patterns).filter(filter);
  await patterns?.match(db, scope);
  return condition;
}

class FilterCompiler {
  private readonly scope: Scope;
  private readonly patterns: HostPatterns | undefined;
  private conditions = 0;
  private operands = 0;

  constructor(scope: Scope, patterns: HostPatterns | undefined) {
    this.scope = scope;
    this.patterns = patterns;
  }

  filter(filter: Json): Condition {
    if (!isRecord(filter))
      throw invalid(`A filter is an object such as { status: "open" }, and not ${shown(filter)}.`);
    return every(Object.entries(filter).map(([key, given]) => this.clause(key, given)));
  }

  private clause(key: string, given: Json): Condition {
    this.count(1, 0);
    if (!key.startsWith("$"))
      return this.operators(this.scope.field(key), isRecord(given) ? given : { $eq: given });
    if (!["$and", "$or", "$nor"].includes(key)) {
      throw invalid(`${shown(key)} cannot stand here. Use $and, $or or $nor, or { key: { ${key}: ... } }.`);
    }
    if (!Array.isArray(given) || given.length === 0)
      throw invalid(`${key} takes a list of one or more filters.`);
    const parts = given.map((part) => this.filter(part));
    return key === "$and" ? every(parts) : key === "$or" ? some(parts) : not(some(parts));
  }

  private operators(field: Field, { $options, ...given }: Operators): Condition {
    if (Object.keys(given).length === 0)
      throw invalid(`"${field.xKey}" has no operator. Give a value, or ${OPERATORS.join(", ")}.`);
    if ($options !== undefined && !("$regex" in given)) throw invalid("$options goes with $regex.");
    const bounds = Object.entries(given).filter(([operator]) => Object.hasOwn(RANGES, operator));
    const others = Object.entries(given).filter(([operator]) => !Object.hasOwn(RANGES, operator));
    const inRange = (value: Sql): Sql =>
      allOf(
        bounds.map(([operator, operand]) =>
          this.bound(field, value, operator as keyof typeof RANGES, operand),
        ),
      );
    return every([
      ...(bounds.length > 0 ? [this.having(field, inRange)] : []),
      ...others.map(([operator, operand]) => this.operator(field, operator, operand, $options)),
    ]);
  }

  private operator(field: Field, operator: string, operand: Json, options: Json | undefined): Condition {
    this.count(1, 0);
    const expect = (isRight: boolean, what: string): void => {
      if (!isRight)
        throw invalid(
          `${operator} on "${field.xKey}" (${field.kind}) needs ${what}. It got ${shown(operand)}.`,
        );
    };
    switch (operator) {
      case "$eq":
      case "$ne": {
        expect(!Array.isArray(operand), "one value. For several, use $in or $all");
        const equal = this.oneOf(field, [operand]);
        return operator === "$eq" ? equal : not(equal);
      }
      case "$in":
      case "$nin":
      case "$all": {
        expect(Array.isArray(operand), "a list");
        const items = operand as Json[];
        const matching = (item: Json): Condition =>
          isPattern(item) ? this.operators(field, item) : this.operator(field, "$eq", item, undefined);
        // As in Mongo, all of nothing matches nothing, so an empty list cannot select a whole space.
        if (operator === "$all") return items.length > 0 ? every(items.map(matching)) : some([]);
        const values = items.filter((item) => !isPattern(item));
        const among = some([this.oneOf(field, values), ...items.filter(isPattern).map(matching)]);
        return operator === "$in" ? among : not(among);
      }
      case "$exists":
        expect(typeof operand === "boolean", "true or false");
        return operand ? this.having(field) : not(this.having(field));
      case "$size":
        expect(isList(field) && Number.isInteger(operand), "a whole number, and a list to count");
        return {
          sql: sql`(select count(*) from object_values v where ${valueJoin("v", field)}) = ${operand}`,
          candidates: [],
        };
      case "$contains":
      case "$regex": {
        expect(
          typeof operand === "string" && ["text", "select", "tags"].includes(field.kind),
          "text, and text to look in",
        );
        const pattern = patternOf(operator, operand as string, options);
        if (this.patterns) return { sql: this.patterns.add(field, pattern), candidates: [] };
        return { ...this.having(field, (value) => sql`regexp_like(${value}, ${pattern})`), candidates: [] };
      }
      case "$not":
        expect(isRecord(operand), "operators, as in { $not: { $gt: 5 } }");
        return not(this.operators(field, operand as Operators));
      default:
        throw invalid(`No operator ${shown(operator)}. There are: ${choices(operator, OPERATORS)}.`);
    }
  }

  /** `null` matches an object with no value. So does `false`, as a box that nobody ticked. */
  private oneOf(field: Field, items: Json[]): Condition {
    this.count(0, items.length);
    const values = items.filter((item) => item !== null).map((item) => this.operandOf(field, item));
    if (field.kind === "date") this.count(values.length, 0);
    const isAmong = (value: Sql): Sql =>
      field.kind === "date"
        ? anyOf(
            items
              .filter((item) => item !== null)
              .map((item) =>
                allOf([this.bound(field, value, "$gte", item), this.bound(field, value, "$lte", item)]),
              ),
          )
        : this.compared(field, value, "in", values);
    const orNone = items.includes(null) || items.includes(false);
    return some([
      ...(values.length > 0
        ? [field.column === "name" ? this.named(field, values) : this.having(field, isAmong)]
        : []),
      ...(orNone ? [not(this.having(field))] : []),
    ]);
  }

  /** Names are indexed by their keys. Left to itself, SQLite would scan the space in the order of the sort. */
  private named(field: Field, names: (string | number)[]): Condition {
    const keys = names.map((name) => nameKey(String(name)));
    const hasKey = this.compared(field, sql`objects.name_key`, "in", keys);
    return {
      sql: allOf([hasKey, this.compared(field, sql`objects.name`, "in", names)]),
      candidates: [
        sql`select id as object_id from objects where space_id = ${this.scope.spaceId} and ${hasKey}`,
      ],
    };
  }

  private bound(field: Field, value: Sql, operator: keyof typeof RANGES, given: Json): Sql {
    const ranks = ranksOf(field);
    if (ranks) {
      const at = ranks.indexOf(this.operandOf(field, given) as string);
      const cut = operator === "$gt" || operator === "$lte" ? at + 1 : at;
      const within = operator.startsWith("$g") ? ranks.slice(cut) : ranks.slice(0, cut);
      return within.length > 0 ? this.compared(field, value, "in", within) : anyOf([]);
    }
    const operand = this.operandOf({ ...field, options: undefined }, given);
    return field.kind === "date"
      ? this.dateBound(field, value, RANGES[operator], String(operand))
      : this.compared(field, value, RANGES[operator], [operand]);
  }

  private dateBound(field: Field, value: Sql, comparison: Comparison, date: string): Sql {
    const { time, day } = boundsOf(comparison, date, this.scope.timezone);
    if (field.number === undefined) return this.compared(field, value, comparison, [time]);
    const [[dayComparison, dayText], timeText] = [day, new Date(time).toISOString()];
    // An index can serve only this looser bound, which holds for days and for times.
    const [least, most] = [dayText, timeText].sort() as [string, string];
    const loose = comparison.startsWith(">")
      ? this.compared(field, value, ">=", [least])
      : this.compared(field, value, "<=", [most]);
    return sql`(${loose} and case when ${holdsDay(value)} then ${value} ${sql.raw(dayComparison)} ${dayText}
      else ${value} ${sql.raw(comparison)} ${timeText} end)`;
  }

  private operandOf(field: Field, given: Json): string | number {
    if (field.kind === "json") throw invalid(`"${field.xKey}" holds JSON, and only takes $exists or null.`);
    const value = checkedItem(field, given, this.scope.timezone) as string | number | boolean;
    return typeof value === "boolean" ? Number(value) : value;
  }

  private compared(field: Field, value: Sql, operator: string, operands: (string | number)[]): Sql {
    const whole = sql`${value} ${sql.raw(operator)} (${sql.join(operands)})`;
    if (!needsStart(this.scope, field)) return whole;
    const starts = sql.join(operands.map((operand) => startOf(sql`${operand}`)));
    return sql`(${whole} and ${startOf(value)} ${sql.raw(operator.replace(/^[<>]$/, "$&="))} (${starts}))`;
  }

  private having(field: Field, test?: (value: Sql) => Sql): Condition {
    if (field.number === undefined)
      return { sql: test?.(sql.id("objects", field.column)) ?? allOf([]), candidates: [] };
    const holds = test?.(sql.id("v", field.column)) ?? allOf([]);
    return {
      // Without the `+`, SQLite may search the range of values for each object, and not the object's few values.
      sql: sql`exists (select 1 from object_values v where v.object_id = objects.id and +v.field = ${field.number} and ${holds})`,
      candidates: test
        ? [sql`select v.object_id from object_values v where v.field = ${field.number} and ${holds}`]
        : [],
    };
  }

  private count(conditions: number, operands: number): void {
    this.conditions += conditions;
    this.operands += operands;
    if (this.conditions <= 2 * MAX_CONDITIONS && this.operands <= MAX_OPERANDS) return;
    throw invalid(
      `A filter may have ${MAX_CONDITIONS} conditions and ${grouped(MAX_OPERANDS)} values. Use $in, or several queries.`,
    );
  }
}

function isPattern(item: Json): item is Operators {
  return isRecord(item) && "$regex" in item;
}

/** As patterns. Text from macOS often has a letter and its accent as two characters, and looks the same. */
function spellingsOf(text: string): string[] {
  const spellings = new Set([text, text.normalize("NFC"), text.normalize("NFD")]);
  return [...spellings].map((spelling) => spelling.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
}

function patternOf(operator: string, text: string, options: Json = ""): string {
  if (typeof options !== "string" || !/^[ims]*$/.test(options))
    throw invalid("$options takes the letters i, m and s.");
  const pattern =
    operator === "$contains" ? `(?i)${spellingsOf(text).join("|")}` : `${options && `(?${options})`}${text}`;
  try {
    compilePattern(pattern);
    return pattern;
  } catch (error) {
    throw invalid(
      `${shown(text)} cannot be used: ${messageOf(error)}. There is no lookaround and no backreference.`,
    );
  }
}

function every(parts: Condition[]): Condition {
  return { sql: allOf(parts.map((part) => part.sql)), candidates: parts.flatMap((part) => part.candidates) };
}

function some(parts: Condition[]): Condition {
  return parts.length === 1
    ? (parts[0] as Condition)
    : { sql: anyOf(parts.map((part) => part.sql)), candidates: [] };
}

function not(part: Condition): Condition {
  return { sql: sql`not (${part.sql})`, candidates: [] };
}

function invalid(message: string): AnyrtError {
  return new AnyrtError("invalid_filter", message);
}
