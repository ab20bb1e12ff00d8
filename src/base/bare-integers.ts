// Writes a BigInt into JSON as a bare number. Node 20 has no `JSON.rawJSON`, so it passes through
// `JSON.stringify` as a marked string, whose quotes and mark are then taken off.

import { randomUUID } from "node:crypto";

/** Random, so that no data has it. */
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");

export function markedInteger(integer: bigint): string {
  return `${MARK}${integer}`;
}

export function withBareIntegers(json: string): string {
  return json.replace(MARKED, "$1");
}
