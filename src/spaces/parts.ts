import { MiB } from "../base/limits.ts";

/** Reading and parsing so much takes about a slice. */
const PART = { rows: 250, bytes: MiB / 2 };

/** Cuts rows into parts for one statement each. A metered store gives others their turn between statements. */
export function* partsOf<Row extends { bytes: number }>(rows: Iterable<Row>): Generator<Row[]> {
  let part: Row[] = [];
  let bytes = 0;
  for (const row of rows) {
    if (part.length === PART.rows || (part.length > 0 && bytes + row.bytes > PART.bytes)) {
      yield part;
      [part, bytes] = [[], 0];
    }
    part.push(row);
    bytes += row.bytes;
  }
  if (part.length > 0) yield part;
}
