// Every turn loads the same programs and lists the same tools, so what was read of the catalog is kept for its version.

import { LRUCache } from "lru-cache";
import type { Work } from "../work/work.ts";

/** A reading is no larger than the text that it was charged for. */
const MAX_KEPT_FUEL = 50_000_000;

/** Gives what `read` would. Callers share the result, and must not change it. */
export type Reread = <Reading>(key: unknown[], read: () => Promise<Reading>) => Promise<Reading>;

export class Readings {
  private readonly kept = new LRUCache<string, { reading: unknown; fuel: number }>({
    maxSize: MAX_KEPT_FUEL,
    sizeCalculation: ({ fuel }, key) => fuel + key.length,
  });
  private version: number | undefined;

  /**
   * `version` must have been read before anything else, so that no reading is older than its version. A kept reading
   * costs the fuel that it first did, so that a run's fuel does not tell what others have loaded.
   */
  at(version: number, reader: string, work: Work): Reread {
    if (version !== this.version) this.kept.clear();
    this.version = version;
    return async <Reading>(parts: unknown[], read: () => Promise<Reading>): Promise<Reading> => {
      const key = JSON.stringify([version, reader, parts]);
      const known = this.kept.get(key);
      if (known) {
        work.charge(known.fuel);
        return known.reading as Reading;
      }
      const before = work.fuel;
      const reading = await read();
      this.kept.set(key, { reading, fuel: work.fuel - before });
      return reading;
    };
  }
}
