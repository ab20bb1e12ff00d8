// How a table is declared. Both its row's type and the statements that create it come from the declaration.
//
// A table, a column or an index says which format of the store brought it, and the migration to that format creates
// it. So whatever is new takes the next format, and nothing that has a released format may change.

import type { Generated } from "kysely";

export interface Column<Value = unknown> {
  kind: "text" | "unsorted text" | "integer" | "bigint" | "real" | "blob" | "sequence";
  isNullable?: boolean;
  /** Absent: its table's format. */
  since?: number;
  /** What the rows from before `since` get. */
  fill?: string | number;
  /** Never set: it carries the type of the column's values. */
  value?: Value;
}

export interface Index<Name extends string = string> {
  /** A column of text that may pass 2 kB ends in "…". PostgreSQL then indexes its start alone: see `startOf`. */
  on: (Name | `${Name}…`)[];
  isUnique?: boolean;
  /** Only the rows that have a value in this column are indexed, and the index is named after it. */
  having?: Name;
  /** Absent: its table's format. */
  since?: number;
  droppedIn?: number;
}

export type OwnerColumn = "chat_id" | "run_id" | "space_id" | "space";

export interface Table<Columns = Record<string, Column>, Name extends string = string> {
  since: number;
  columns: Columns;
  key?: Name[];
  indexes?: Index<Name>[];
  /** The column that says whose a row is, by which it is erased. With "space", a column `chat` has it erased with that chat too. */
  owner?: Name & OwnerColumn;
}

export type Row<Columns extends Record<string, Column>> = {
  [Name in keyof Columns]: Required<Columns[Name]>["value"];
};

/** Checks that the key, the indexes and the owner name columns of the table. */
export function table<Columns extends Record<string, Column>>(
  declaration: Table<Columns, NoInfer<keyof Columns & string>>,
): Table<Columns> {
  return declaration;
}

export const text: Column<string> = { kind: "text" };
/** On PostgreSQL it has the database's own collation, so the two stores would sort it differently. */
export const unsortedText: Column<string> = { kind: "unsorted text" };
/** JSON, as text. */
export const json: Column<string> = text;
export const integer: Column<number> = { kind: "integer" };
/** 0 or 1. */
export const flag: Column<number> = integer;
export const bigint: Column<number> = { kind: "bigint" };
/** Milliseconds since the epoch. */
export const time: Column<number> = bigint;
export const real: Column<number> = { kind: "real" };
export const blob: Column<Uint8Array> = { kind: "blob" };
/**
 * A key that rises with each row and is never used again. Rows commit in that order, so a reader that has seen one
 * will find no new row before it.
 */
export const sequence: Column<Generated<number>> = { kind: "sequence" };

/** Text that the types narrow. The database does not check it. */
export function oneOf<Choice extends string>(): Column<Choice> {
  return { kind: "text" };
}

export function nullable<Value>(column: Column<Value>): Column<Value | null> {
  return { ...column, isNullable: true };
}

/** A column that came after its table. It goes last, and needs a `fill` unless it is nullable. */
export function addedIn<Value>(since: number, column: Column<Value>, fill?: Column["fill"]): Column<Value> {
  return { ...column, since, fill };
}
