import { createHmac } from "node:crypto";
import { z } from "zod";
import { AnyrtError } from "../base/errors.ts";
import { hostPattern } from "../base/hosts.ts";
import type { Scrubber } from "../base/scrubber.ts";
import { raiseCounter } from "./counters.ts";
import { isHeld, thisProcess } from "./leases.ts";
import { prepared } from "./prepared.ts";
import type { Db, Tx } from "./schema.ts";
import { rebound } from "./secrets/rebinding.ts";
import {
  boundHost,
  hostsOf,
  isBound,
  isSignIn,
  MIN_CHARS,
  nameOf,
  opened,
  type PlainSecret,
  pathOf,
  type Renewal,
  renewalOf,
  type SecretRow,
  sealedRow,
} from "./secrets/rows.ts";
import { HOME_COUNTER, Scrubbers } from "./secrets/scrubbers.ts";
import { isShared, listShares, noSecret } from "./secrets/shares.ts";
import type { Lane, Store } from "./store.ts";

/** A working space's are all compiled into the scrubber of each of its requests. */
const MAX_PER_SPACE = 100;
/** How many stored secrets a process's key is tried on. */
const KEY_TRIALS = 100;

export const secretName = z.string().regex(/^[\w.-]{1,100}$/, "expected letters, digits, _, . or -");

export const secretSchema = z.strictObject({
  name: secretName,
  value: z.string().min(MIN_CHARS, `expected at least ${MIN_CHARS} characters`).max(16_384),
  hosts: z.array(hostPattern).max(1000).describe("With none, it only makes and checks signatures."),
});

export interface SecretSummary {
  name: string;
  hosts: string[];
  /** ISO text. */
  updatedAt: string;
  /** Of one of the home's: the working spaces whose confined cells may use it. "*" is all. */
  sharedWith?: string[];
}

export interface StoredSecret extends SecretSummary {
  /** Absent: the home's. */
  space?: string;
  isSignIn: boolean;
  /** This process's key opens it. */
  isReadable: boolean;
}

export interface Renewable extends PlainSecret {
  renewal: Renewal;
  /** Differs after every change. */
  sealed: Uint8Array;
}

/** A working space, and which of the home's secrets stand in for one that it lacks. */
export interface Holder {
  space: string;
  /** "keys": all but sign-ins. "shared": those of them that the owner has shared with the space. */
  reach: "all" | "keys" | "shared" | "none";
}

/** The secrets of the home, or with `of` those of one working space. */
export class Secrets {
  /** Absent: the home. */
  readonly holder: Holder | undefined;
  private readonly store: Store;
  private readonly key: () => Promise<Buffer>;
  private readonly scrubbers: Scrubbers;

  constructor(store: Store, key: () => Promise<Buffer>, holder?: Holder, scrubbers?: Scrubbers) {
    this.store = store;
    this.key = key;
    this.holder = holder;
    this.scrubbers = scrubbers ?? new Scrubbers(store.db, key);
  }

  /** It reads the space's own first. It sets, removes and lists only those. */
  of(holder: Holder): Secrets {
    return new Secrets(this.store, this.key, holder, this.scrubbers);
  }

  get home(): Secrets {
    return new Secrets(this.store, this.key, undefined, this.scrubbers);
  }

  async set(secret: Omit<PlainSecret, "space">, renewal?: Renewal): Promise<void> {
    const key = await this.key();
    const { space } = this;
    const row = sealedRow({ ...secret, space }, renewal, key);
    await this.change(space, async (tx) => {
      if (this.store.cluster) await requireSharedKey(tx, row, key);
      if (space !== undefined) await requireRoom(tx, row);
      // A new value for one person's account is still that person's.
      const before = await rowAt(tx, row.name);
      if (before && isSignIn(before)) row.is_sign_in = 1;
      await tx
        .insertInto("secrets")
        .values(row)
        .onConflict((conflict) => conflict.column("name").doUpdateSet(row))
        .execute();
    });
  }

  async setHosts(name: string, hosts: string[], mayWiden: boolean): Promise<void> {
    const key = await this.key();
    const { space } = this;
    await this.change(space, async (tx) => {
      const row = await rowAt(tx, pathOf({ name, space }));
      if (!row) throw noSecret(name, space);
      const changed = rebound(row, hosts, mayWiden, key);
      await tx.updateTable("secrets").set(changed).where("name", "=", row.name).execute();
    });
  }

  /** `undefined` if there is no such secret, or nothing renews it. */
  async renewable(name: string): Promise<Renewable | undefined> {
    const row = await this.find(name);
    if (!row?.renewal) return undefined;
    const key = await this.key();
    const [value, renewal] = [opened(row, key), renewalOf(row, key)];
    if (value === undefined || !renewal) return undefined;
    return { name, space: row.space ?? undefined, value, hosts: hostsOf(row), renewal, sealed: row.sealed };
  }

  /** Whose secret the name means here, and when it was set. A renewal changes neither. */
  async originOf(name: string): Promise<{ space?: string; setAt: number } | undefined> {
    const row = await this.find(name);
    if (!row) return undefined;
    const setAt = row.renewal ? (renewalOf(row, await this.key())?.signedInAt ?? 0) : row.updated_at;
    return { space: row.space ?? undefined, setAt };
  }

  /** Takes the sole right to renew it, unless another process has it or the secret has changed. */
  claim(held: Renewable, forMs: number): Promise<boolean> {
    return this.store.write(async (tx) => {
      const row = await rowAt(tx, pathOf(held));
      if (!row || isHeld(row) || Buffer.compare(row.sealed, held.sealed) !== 0) return false;
      const lease = { lease_holder: thisProcess(), lease_expires_at: Date.now() + forMs };
      await tx.updateTable("secrets").set(lease).where("name", "=", row.name).execute();
      return true;
    }, lanesOf(held.space));
  }

  /** Ends a claim, with what was gained. A secret that was set or removed meanwhile stays so. */
  async settle(claimed: Renewable, gained?: { value: string; renewal: Renewal }): Promise<void> {
    const row = gained && sealedRow({ ...claimed, value: gained.value }, gained.renewal, await this.key());
    await this.change(claimed.space, (tx) =>
      tx
        .updateTable("secrets")
        .set(row ?? { lease_holder: null })
        .where("name", "=", pathOf(claimed))
        .where("sealed", "=", claimed.sealed)
        .execute(),
    );
  }

  remove(name: string): Promise<void> {
    const { space } = this;
    const path = pathOf({ name, space });
    return this.change(space, async (tx) => {
      const { numDeletedRows } = await tx.deleteFrom("secrets").where("name", "=", path).executeTakeFirst();
      if (numDeletedRows === 0n) throw noSecret(name, space);
      await tx.deleteFrom("secret_shares").where("name", "=", path).execute();
    });
  }

  async list(): Promise<SecretSummary[]> {
    const { space, store } = this;
    const query = store.db.selectFrom("secrets").selectAll().orderBy("name");
    const rows = await query.where("space", space === undefined ? "is" : "=", space ?? null).execute();
    const shares = space === undefined ? await listShares(store.db) : [];
    return rows.map((row) => {
      const sharedWith = shares.filter(({ name }) => name === row.name).map((share) => share.space);
      return { ...summaryOf(row), ...(sharedWith.length > 0 && { sharedWith }) };
    });
  }

  /** Those of the home and of every working space. */
  async everywhere(): Promise<StoredSecret[]> {
    const rows = await this.store.db.selectFrom("secrets").selectAll().orderBy("name").execute();
    if (rows.length === 0) return [];
    const key = await this.key();
    return rows.map((row) => ({
      ...summaryOf(row),
      ...(row.space !== null && { space: row.space }),
      isSignIn: isSignIn(row),
      isReadable: opened(row, key) !== undefined,
    }));
  }

  /** The value, for a request to `url` alone. */
  async reveal(name: string, url: URL): Promise<string> {
    const row = await this.find(name);
    if (!row) throw this.missing(name, url);
    if (!isBound(row, url)) {
      const hint = url.protocol === "https:" ? "" : " A host with no port means https:// only.";
      const hosts = hostsOf(row).join(", ");
      const where = hosts ? `may only go to ${hosts}, and not to ${url.origin}.${hint}` : "goes to no host.";
      throw new AnyrtError("secret_forbidden", `The secret "${name}" ${where}`);
    }
    return this.valueIn(row, url);
  }

  /** The value, for the host to make or check a signature with. It must go nowhere. */
  async signingKey(name: string): Promise<string> {
    const row = await this.find(name);
    if (!row) throw this.missing(name, undefined);
    return this.valueIn(row, undefined);
  }

  /** Inside a transaction, pass it as `db`. */
  async mayGoTo(name: string, url: URL, db: Db = this.store.db): Promise<boolean> {
    const row = await this.find(name, db);
    return row !== undefined && isBound(row, url);
  }

  /** For every secret that the home and the holder have now. */
  scrubber(): Promise<Scrubber> {
    return this.scrubbers.of(this.space);
  }

  /** For a log, which cannot wait. It has each of the home's secrets that this process has sent. */
  get lastScrubber(): Scrubber {
    return this.scrubbers.last;
  }

  /** A signature that only this home's key makes. It is fit for a URL. */
  async sign(text: string): Promise<string> {
    const key = createHmac("sha256", await this.key())
      .update("signing")
      .digest();
    return createHmac("sha256", key).update(text).digest("base64url");
  }

  /** Encrypts a text that is kept elsewhere, for this holder alone. */
  async seal(value: string): Promise<string> {
    return Buffer.from((await this.unnamedRow(value)).sealed).toString("base64");
  }

  async unseal(text: string): Promise<string> {
    const row = { ...(await this.unnamedRow("")), sealed: Buffer.from(text, "base64") };
    const value = opened(row, await this.key());
    if (value !== undefined) return value;
    const fix = "Give every process the same secret.key or ANYRT_SECRET_KEY.";
    throw new AnyrtError("secret_unreadable", `This was stored with another key. ${fix}`);
  }

  private async unnamedRow(value: string): Promise<SecretRow> {
    return sealedRow({ name: "", space: this.space, value, hosts: [] }, undefined, await this.key());
  }

  private get space(): string | undefined {
    return this.holder?.space;
  }

  /** A space's own secret hides the home's, also from a host that only the home's may go to. */
  private async find(name: string, db: Db = this.store.db): Promise<SecretRow | undefined> {
    // A name with a slash could be another space's path.
    const rowOf = async (space?: string): Promise<SecretRow | undefined> => {
      const row = await rowAt(db, pathOf({ name, space }));
      return row?.space === (space ?? null) ? row : undefined;
    };
    if (!this.holder) return rowOf();
    const { space, reach } = this.holder;
    const own = await rowOf(space);
    if (own || reach === "none") return own;
    const row = await rowOf();
    if (!row || reach === "all") return row;
    return !isSignIn(row) && (reach === "keys" || (await isShared(db, { name, space }))) ? row : undefined;
  }

  private async valueIn(row: SecretRow, url: URL | undefined): Promise<string> {
    const name = nameOf(row);
    const value = opened(row, await this.key());
    // What has gone out must be known here, even if it is replaced before the reply.
    await this.scrubber();
    if (value !== undefined) return value;
    const fix = `Restore secret.key or ANYRT_SECRET_KEY, or run: ${setCommand(name, url, row.space ?? undefined)}`;
    throw new AnyrtError("secret_unreadable", `The secret "${name}" was stored with another key. ${fix}`);
  }

  /** It is the same whether or not the home has a secret of that name. */
  private missing(name: string, url: URL | undefined): AnyrtError {
    const { space, reach = "all" } = this.holder ?? {};
    if (reach === "all")
      return new AnyrtError(
        "secret_missing",
        `No secret "${name}". Ask the user to run: ${setCommand(name, url)}`,
      );
    const sharing =
      reach === "shared" ? `, or share the home's with: anyrt secrets share ${name} --space ${space}` : "";
    const fix = `The owner can give it one with: ${setCommand(name, url, space)}${sharing}`;
    return new AnyrtError("secret_missing", `This working space has no secret "${name}". ${fix}`);
  }

  private change(space: string | undefined, write: (tx: Tx) => Promise<unknown>): Promise<void> {
    return this.store.write(async (tx) => {
      await write(tx);
      if (space === undefined) await raiseCounter(tx, HOME_COUNTER);
    }, lanesOf(space));
  }
}

/** The command that stores a secret for requests to `url`, or else for signatures. */
export function setCommand(name: string, url: URL | undefined, space?: string): string {
  const hosts = url ? `--host ${boundHost(url)}` : "--no-host";
  return `anyrt secrets set ${name} ${hosts}${space === undefined ? "" : ` --space ${space}`}`;
}

function lanesOf(space: string | undefined): Lane[] | undefined {
  return space === undefined ? undefined : [`space ${space}`];
}

const selectRow = prepared((db, { path }: { path: string }) =>
  db.selectFrom("secrets").selectAll().where("name", "=", path),
);

async function rowAt(db: Db, path: string): Promise<SecretRow | undefined> {
  return (await selectRow(db, { path })).rows[0];
}

function summaryOf(row: SecretRow): SecretSummary {
  return { name: nameOf(row), hosts: hostsOf(row), updatedAt: new Date(row.updated_at).toISOString() };
}

/** Every machine is given the key separately, and what one sealed with a wrong key no other could use. */
async function requireSharedKey(tx: Tx, { name }: SecretRow, key: Buffer): Promise<void> {
  const rows = await tx.selectFrom("secrets").selectAll().limit(KEY_TRIALS).execute();
  if (rows.every((row) => row.name === name) || rows.some((row) => opened(row, key) !== undefined)) return;
  const cause =
    "This process's ANYRT_SECRET_KEY opens none of the stored secrets, so this one was not stored.";
  const fix =
    'Use the key of the other processes. If that is lost, first remove each with "anyrt secrets rm".';
  throw new AnyrtError("secret_unreadable", `${cause} ${fix}`);
}

async function requireRoom(tx: Tx, { name, space }: SecretRow): Promise<void> {
  const others = tx.selectFrom("secrets").select("name").where("space", "=", space).where("name", "!=", name);
  if ((await others.execute()).length < MAX_PER_SPACE) return;
  throw new AnyrtError("too_large", `A working space may have ${MAX_PER_SPACE} secrets. Remove one first.`);
}
