import { sql } from "kysely";
import { examined } from "../../store/scanner.ts";
import { SCAN_PRICES } from "../../work/prices.ts";
import { allOf, anyOf, type Scope, type Sql } from "./fields.ts";

/** A part of a filter, about a row of `objects`. */
export interface Condition {
  sql: Sql;
  /** What testing one object costs, beyond what the SQL pays by itself. */
  fuel: number;
  /** Queries for ids, from an index. Each gives every object that meets the condition, and maybe more. */
  candidates: Sql[];
}

export function every(parts: Condition[]): Condition {
  return {
    sql: allOf(parts.map((part) => part.sql)),
    fuel: fuelOf(parts),
    candidates: parts.flatMap((part) => part.candidates),
  };
}

export function some(parts: Condition[]): Condition {
  return parts.length === 1
    ? (parts[0] as Condition)
    : { sql: anyOf(parts.map((part) => part.sql)), fuel: fuelOf(parts), candidates: [] };
}

/** Like `some`, for parts that SQLite may each look for in an index of their own. So each pays by itself. */
export function either({ db }: Scope, parts: Condition[]): Condition {
  if (parts.length === 1) return some(parts);
  return some(
    parts.map((part) => {
      const paid = examined(db, "objects", SCAN_PRICES.condition + part.fuel);
      return { ...part, sql: allOf([paid, part.sql]), fuel: 0 };
    }),
  );
}

export function not(part: Condition): Condition {
  return { sql: sql`not (${part.sql})`, fuel: part.fuel, candidates: [] };
}

function fuelOf(parts: Condition[]): number {
  return parts.reduce((sum, { fuel }) => sum + fuel, 0);
}
