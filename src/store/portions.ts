// Rows may have megabytes each. So their sizes are read first, and then the rows, a few at a time.

import { type RawBuilder, sql } from "kysely";
import { AnyrtError } from "../base/errors.ts";
import { grouped } from "../base/measure.ts";

const PER_STATEMENT = { bytes: 256 * 1024, rows: 200 };

interface Sized {
  bytes: number;
}

/** Neither database reads a value to tell its size. */
export function bytesIn(column: string): RawBuilder<number> {
  return sql<number>`coalesce(octet_length(${sql.ref(column)}), 0)`;
}

export function* portionsOf<Row extends Sized>(rows: Row[]): Generator<Row[]> {
  let [start, bytes] = [0, 0];
  for (const [index, row] of rows.entries()) {
    bytes += row.bytes;
    const isFull = bytes >= PER_STATEMENT.bytes || index + 1 - start >= PER_STATEMENT.rows;
    if (!isFull && index < rows.length - 1) continue;
    yield rows.slice(start, index + 1);
    [start, bytes] = [index + 1, 0];
  }
}

/** Counts the characters that a read has gathered, and stops it once they cannot be one result. */
export function resultRoom(maxChars: number, fix: string): (chars: number) => void {
  let room = maxChars;
  return (chars) => {
    room -= chars;
    if (room >= 0) return;
    throw new AnyrtError(
      "too_large",
      `A result may have ${grouped(maxChars)} bytes, and this has more. ${fix}`,
    );
  };
}
