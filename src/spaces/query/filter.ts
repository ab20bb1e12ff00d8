// Turns a filter with Mongo's operators into SQL. What it cannot understand is an error.

import { sql } from "kysely";
import type { Json } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import { choices, shown } from "../../base/strict.ts";
import { isPostgres, startOf } from "../../store/dialect.ts";
import type { Pattern } from "../../store/patterns.ts";
import { examined, matches } from "../../store/scanner.ts";
import { SCAN_PRICES } from "../../work/prices.ts";
import { nameKey } from "../link-targets.ts";
import { checkedItem, isList, isRecord } from "../properties.ts";
import { type Condition, either, every, not, some } from "./conditions.ts";
import { boundsOf, type Comparison, holdsDay } from "./date-bounds.ts";
import {
  allOf,
  anyOf,
  type Field,
  needsStart,
  ranksOf,
  type Scope,
  type Sql,
  valueJoin,
  valuesOfObject,
  variesInSize,
} from "./fields.ts";
import { containsPattern, type FieldPattern, FilterPatterns, regexPattern } from "./filter-patterns.ts";

const MAX_CONDITIONS = 200;
const MAX_OPERANDS = 10_000;
const MAX_SEARCHES = 10_000;
const TEXT_KINDS = ["text", "select", "tags"];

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

interface CompiledFilter extends Condition {
  /** Their syntax is checked when they are compiled. */
  patterns: FieldPattern[];
}

export function compileFilter(scope: Scope, filter: Json): CompiledFilter {
  const compiler = new FilterCompiler(scope);
  return { ...compiler.filter(filter), patterns: compiler.patterns.all };
}

class FilterCompiler {
  readonly patterns = new FilterPatterns();
  private readonly scope: Scope;
  private conditions = 0;
  private operands = 0;
  private searches = 1;

  constructor(scope: Scope) {
    this.scope = scope;
  }

  filter(filter: Json): Condition {
    if (!isRecord(filter))
      throw invalid(`A filter is an object such as { status: "open" }, and not ${shown(filter)}.`);
    // An empty one has no condition to be counted by.
    if (Object.keys(filter).length === 0) this.count(1, 0);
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
    if (key === "$and") return every(given.map((part) => this.filter(part)));
    const any = either(this.scope, this.alternatives(given));
    return key === "$or" ? any : not(any);
  }

  /** Those that only look for a part of the same field's text become one, which reads each text once. */
  private alternatives(filters: Json[]): Condition[] {
    const others: Condition[] = [];
    const partsByKey = new Map<string, string[]>();
    for (const filter of filters) {
      const { key, part } = loneContains(filter) ?? {};
      if (key === undefined || part === undefined || !TEXT_KINDS.includes(this.scope.field(key).kind)) {
        others.push(this.filter(filter));
        continue;
      }
      this.count(2, 0);
      partsByKey.set(key, [...(partsByKey.get(key) ?? []), part]);
    }
    const merged = [...partsByKey].map(([key, parts]) =>
      this.matching(this.scope.field(key), containsPattern(parts)),
    );
    return [...others, ...merged];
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
          sql: sql`(select count(*) ${this.ownValues(field)}) = ${operand}`,
          fuel: SCAN_PRICES.lookUp,
          candidates: [],
        };
      case "$contains":
      case "$regex": {
        expect(typeof operand === "string" && TEXT_KINDS.includes(field.kind), "text, and text to look in");
        const text = operand as string;
        return this.matching(
          field,
          operator === "$regex" ? regexPattern(text, options) : containsPattern([text]),
        );
      }
      case "$not":
        expect(isRecord(operand), "operators, as in { $not: { $gt: 5 } }");
        return not(this.operators(field, operand as Operators));
      default:
        throw invalid(`No operator ${shown(operator)}. There are: ${choices(operator, OPERATORS)}.`);
    }
  }

  private matching(field: Field, pattern: Pattern): Condition {
    const index = this.patterns.add(field, pattern);
    if (!isPostgres(this.scope.db))
      return { ...this.having(field, (value) => matches(value, index)), candidates: [] };
    const { found } = this.patterns.all[index] as FieldPattern;
    // The driver asks for the text when it sends the statement, and by then `matchOnHost` has found the ids.
    const ids = { toPostgres: (): string => `{${found.join()}}` };
    return { sql: sql`objects.id = any(${ids})`, fuel: 0, candidates: [] };
  }

  /** `null` matches an object with no value. So does `false`, as a box that nobody ticked. */
  private oneOf(field: Field, items: Json[]): Condition {
    this.count(0, items.length);
    const given = items.filter((item) => item !== null);
    const values = given.map((item) => this.operandOf(field, item));
    if (field.kind === "date") this.count(values.length, 0);
    const orNone = items.includes(null) || items.includes(false);
    return some([
      ...(values.length > 0 ? [this.among(field, given, values)] : []),
      ...(orNone ? [not(this.having(field))] : []),
    ]);
  }

  /** `values` are the items as they would be stored. */
  private among(field: Field, items: Json[], values: (string | number)[]): Condition {
    if (field.column === "name") return this.named(field, values);
    if (field.kind !== "date")
      return this.having(field, (value) => this.compared(field, value, "in", values));
    const isOn = (value: Sql, date: Json): Sql =>
      allOf([this.bound(field, value, "$gte", date), this.bound(field, value, "$lte", date)]);
    if (field.number === undefined)
      return either(
        this.scope,
        items.map((date) => this.having(field, (value) => isOn(value, date))),
      );
    return this.having(field, (value) => anyOf(items.map((date) => isOn(value, date))), values.length);
  }

  /** Names are indexed by their keys. Left to itself, SQLite would scan the space in the order of the sort. */
  private named(field: Field, names: (string | number)[]): Condition {
    const keys = names.map((name) => nameKey(String(name)));
    const hasKey = this.compared(field, sql`objects.name_key`, "in", keys);
    const paid = examined(this.scope.db, "objects", SCAN_PRICES.examinedRow);
    return {
      sql: allOf([hasKey, this.compared(field, sql`objects.name`, "in", names)]),
      fuel: 2 * SCAN_PRICES.condition,
      candidates: [
        sql`select id as object_id from objects where ${paid} and space_id = ${this.scope.spaceId} and ${hasKey}`,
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
    const whole = sql`${this.searchable(field, value, operands.length)} ${sql.raw(operator)} (${sql.join(operands)})`;
    if (!needsStart(this.scope, field)) return whole;
    const starts = sql.join(operands.map((operand) => startOf(sql`${operand}`)));
    return sql`(${whole} and ${startOf(value)} ${sql.raw(operator.replace(/^[<>]$/, "$&="))} (${starts}))`;
  }

  /**
   * In an index of several columns, SQLite searches for each combination of their lists, and a search that finds no row
   * cannot be stopped. A `+` keeps a list from being searched for.
   */
  private searchable(field: Field, value: Sql, operands: number): Sql {
    if (field.number !== undefined || operands === 1 || isPostgres(this.scope.db)) return value;
    if (this.searches * operands > MAX_SEARCHES) return sql`+${value}`;
    this.searches *= operands;
    return value;
  }

  /** `tests` is how many conditions `test` makes. */
  private having(field: Field, test?: (value: Sql) => Sql, tests = 1): Condition {
    if (field.number === undefined)
      return {
        sql: test?.(sql.id("objects", field.column)) ?? allOf([]),
        fuel: SCAN_PRICES.condition,
        candidates: [],
      };
    if (!test)
      return {
        sql: sql`exists (select 1 ${this.ownValues(field)})`,
        fuel: SCAN_PRICES.lookUp,
        candidates: [],
      };
    const value = sql.id("v", field.column);
    const holds = test(value);
    const fuel = tests * SCAN_PRICES.condition;
    const text = variesInSize(field) ? { value, price: SCAN_PRICES.comparedByte } : undefined;
    const paidHolds = allOf([examined(this.scope.db, "v", SCAN_PRICES.examinedRow + fuel, text), holds]);
    const ofObject = sql`from ${valuesOfObject(this.scope, "v")} where ${valueJoin("v", field)}`;
    return {
      sql: sql`exists (select 1 ${ofObject} and ${text ? paidHolds : holds})`,
      fuel: SCAN_PRICES.lookUp + (text ? 0 : fuel),
      candidates: [
        sql`select v.object_id from object_values v where v.field = ${field.number} and ${paidHolds}`,
      ],
    };
  }

  private ownValues(field: Field): Sql {
    const paid = examined(this.scope.db, "v", SCAN_PRICES.examinedRow);
    return sql`from ${valuesOfObject(this.scope, "v")} where ${paid} and ${valueJoin("v", field)}`;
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

/** Of a filter that is `{ key: { $contains: part } }` and no more. */
function loneContains(filter: Json): { key: string; part: string } | undefined {
  const [[key, given] = [], ...others] = isRecord(filter) ? Object.entries(filter) : [];
  if (key === undefined || key.startsWith("$") || others.length > 0 || !isRecord(given)) return undefined;
  const { $contains: part, ...rest } = given;
  return typeof part === "string" && Object.keys(rest).length === 0 ? { key, part } : undefined;
}

function invalid(message: string): AnyrtError {
  return new AnyrtError("invalid_filter", message);
}
