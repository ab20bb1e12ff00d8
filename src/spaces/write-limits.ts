// A write is all or nothing, so it is one transaction, which every other write waits for. These keep that short.

import { AnyrtError } from "../base/errors.ts";
import { MiB } from "../base/limits.ts";
import { grouped } from "../base/measure.ts";

const MAX_ROWS = 50_000;
const MAX_CHARS = 16 * MiB;
/** For writes that no run pays for. */
const MAX_FUEL = 2_000_000_000;

export function checkRowCount(rows: number): void {
  if (rows <= MAX_ROWS) return;
  const limit = `The objects that one write changes may have ${grouped(MAX_ROWS)} values, list items and links in all.`;
  throw new AnyrtError("too_large", `${limit} Send smaller batches, or split the object.`);
}

export function checkCharacters(characters: number): void {
  if (characters <= MAX_CHARS) return;
  const limit = `One write may store or return ${grouped(MAX_CHARS)} characters of bodies and properties.`;
  throw new AnyrtError("too_large", `${limit} Send smaller batches.`);
}

export function checkFuel(fuel: number): void {
  if (fuel <= MAX_FUEL) return;
  const limit = `One write may cost ${grouped(MAX_FUEL)} fuel, and each operation pays for all of its object.`;
  throw new AnyrtError("too_large", `${limit} Join the changes to one object, or send smaller batches.`);
}
