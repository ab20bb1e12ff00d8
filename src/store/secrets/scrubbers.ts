// What is scrubbed in a working space: the home's secrets and its own. Another space's are never sought, or a customer
// could blank out words in everybody's replies by storing them as secrets.

import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import { Scrubber, type Secret } from "../../base/scrubber.ts";
import { readCounter } from "../counters.ts";
import type { Db } from "../schema.ts";
import { boundHost, hostsOf, MIN_CHARS, nameOf, opened, renewalOf, type SecretRow } from "./rows.ts";

/** Rises with each change to one of the home's secrets. */
export const HOME_COUNTER = "secrets";

/** Tokens are replaced every hour, so the old ones cannot be sought for ever. */
const RETIRED_MS = 6 * 3_600_000;
const MAX_SPACES = 1000;

type Known = Secret & { until?: number };

export class Scrubbers {
  private readonly db: Db;
  private readonly key: () => Promise<Buffer>;
  private home = { version: 0, known: [] as Known[], scrubber: new Scrubber([]) };
  private readonly spaces = new LRUCache<string, { sealed: Buffer; known: Known[] }>({ max: MAX_SPACES });

  constructor(db: Db, key: () => Promise<Buffer>) {
    this.db = db;
    this.key = key;
  }

  /** The home's, as last read. */
  get last(): Scrubber {
    return this.home.scrubber;
  }

  /** Absent: the home's secrets alone. */
  async of(space: string | undefined): Promise<Scrubber> {
    const version = await readCounter(this.db, HOME_COUNTER);
    if (version !== this.home.version) {
      const known = await this.knownIn(await this.rowsOf(null), this.home.known);
      if (known) this.home = { version, known, scrubber: new Scrubber(known) };
    }
    return space === undefined ? this.last : this.last.with(await this.ownOf(space));
  }

  private async ownOf(space: string): Promise<Known[]> {
    const rows = await this.rowsOf(space);
    const sealed = Buffer.concat(rows.map((row) => row.sealed));
    const before = this.spaces.get(space) ?? { sealed: Buffer.alloc(0), known: [] };
    if (sealed.equals(before.sealed)) return before.known;
    const known = await this.knownIn(rows, before.known);
    if (known) this.spaces.set(space, { sealed, known });
    return known ?? [];
  }

  /** `undefined` without a key. No secret can go out of this process then, and `reveal` tells of it. */
  private async knownIn(rows: SecretRow[], before: Known[]): Promise<Known[] | undefined> {
    const key = await this.key().catch(() => undefined);
    if (!key) return undefined;
    const secrets = rows.flatMap((row) => valuesOf(row, key));
    // One that was replaced or removed may still come back in a reply to a request under way.
    const now = Date.now();
    const retired = before
      .filter(({ until: _until, ...old }) => !secrets.some((secret) => isDeepStrictEqual(secret, old)))
      .map((old) => ({ until: now + RETIRED_MS, ...old }))
      .filter(({ until }) => until > now);
    return [...secrets, ...retired];
  }

  private rowsOf(space: string | null): Promise<SecretRow[]> {
    const query = this.db.selectFrom("secrets").selectAll().orderBy("name");
    return query.where("space", space === null ? "is" : "=", space).execute();
  }
}

/** The secret and those that renew it. The server that gives out a token has seen them all. */
function valuesOf(row: SecretRow, key: Buffer): Secret[] {
  const renewal = renewalOf(row, key);
  const issuers = renewal ? [boundHost(new URL(renewal.tokenUrl))] : [];
  const hosts = [...hostsOf(row), ...issuers];
  return [opened(row, key), ...Object.values(renewal?.hidden ?? {})].flatMap((value) =>
    value === undefined || value.length < MIN_CHARS ? [] : [{ name: nameOf(row), value, hosts }],
  );
}
