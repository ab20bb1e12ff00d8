import type { Connection } from "./connection.ts";

/** Moves pages into the free ones at the file's start: all, or about `maxBytes`. Returns whether more are free. */
export function compactFile(database: Connection, maxBytes: number | undefined): boolean {
  const read = (pragma: string): number => database.pragma(pragma) as number;
  const free = read("freelist_count");
  const pages = maxBytes === undefined ? free : Math.ceil(maxBytes / read("page_size"));
  if (free > 0) database.exec(`pragma incremental_vacuum(${pages})`);
  const left = read("freelist_count");
  return maxBytes !== undefined && left > 0 && left < free;
}
