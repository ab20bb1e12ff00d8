import { createCipheriv, createDecipheriv, createHmac, randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { AnyrtError } from "../base/errors.ts";
import { hostPattern, matchesHost, portOf } from "../base/hosts.ts";
import { Scrubber, type Secret } from "../base/scrubber.ts";
import { raiseCounter, readCounter } from "./counters.ts";
import { isHeld, thisProcess } from "./leases.ts";
import type { Db, Tables } from "./schema.ts";
import type { Store } from "./store.ts";

const COUNTER = "secrets";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const HTTPS_PORT = 443;
export const MIN_CHARS = 6;
/** Tokens are replaced every hour, so the old ones cannot be sought for ever. */
const RETIRED_MS = 6 * 3_600_000;

export const secretName = z.string().regex(/^[\w.-]{1,100}$/, "expected letters, digits, _, . or -");

export const secretSchema = z.strictObject({
  name: secretName,
  /** Taking a shorter one out of every reply would damage ordinary text. */
  value: z.string().min(MIN_CHARS, `expected at least ${MIN_CHARS} characters`).max(16_384),
  hosts: z.array(hostPattern).min(1, "expected at least one host that it may go to"),
});

export interface SecretSummary {
  name: string;
  hosts: string[];
  /** ISO text. */
  updatedAt: string;
}

/** How an OAuth access token is replaced. */
export interface Renewal {
  /** What follows `anyrt connect`, to sign in again. */
  connection: string;
  tokenUrl: string;
  clientId: string;
  clientAuth?: "client_secret_basic" | "client_secret_post" | "none";
  resource?: string;
  /** Absent if the service did not say when the token ends. */
  renewAt?: number;
  expiresAt?: number;
  /** These go to `tokenUrl` alone. */
  hidden: { refreshToken?: string; clientSecret?: string };
}

export interface Renewable extends Secret {
  hosts: string[];
  renewal: Renewal;
  /** Differs after every change. */
  sealed: Uint8Array;
}

type Row = Tables["secrets"];

/** Values are encrypted with AES-256-GCM, which also covers the name and the hosts. */
export class Secrets {
  private readonly store: Store;
  private readonly key: () => Promise<Buffer>;
  private cached = { version: 0, known: [] as (Secret & { until?: number })[], scrubber: new Scrubber([]) };

  constructor(store: Store, key: () => Promise<Buffer>) {
    this.store = store;
    this.key = key;
  }

  async set(secret: z.output<typeof secretSchema>, renewal?: Renewal): Promise<void> {
    const key = await this.key();
    const row = sealedRow(secret, renewal, key);
    await this.store.write(async (tx) => {
      if (this.store.cluster) requireSharedKey(await rowsOf(tx), secret.name, key);
      await tx
        .insertInto("secrets")
        .values(row)
        .onConflict((conflict) => conflict.column("name").doUpdateSet(row))
        .execute();
      await raiseCounter(tx, COUNTER);
    });
  }

  /** `undefined` if there is no such secret, or nothing renews it. */
  async renewable(name: string): Promise<Renewable | undefined> {
    const row = await this.rowOf(name);
    if (!row?.renewal) return undefined;
    const key = await this.key();
    const [value, renewal] = [opened(row, key), renewalOf(row, key)];
    if (value === undefined || !renewal) return undefined;
    return { name, value, hosts: JSON.parse(row.hosts) as string[], renewal, sealed: row.sealed };
  }

  /** Takes the sole right to renew it, unless another process has it or the secret has changed. */
  claim({ name, sealed }: Renewable, forMs: number): Promise<boolean> {
    return this.store.write(async (tx) => {
      const row = await this.rowOf(name, tx);
      if (!row || isHeld(row) || Buffer.compare(row.sealed, sealed) !== 0) return false;
      const lease = { lease_holder: thisProcess(), lease_expires_at: Date.now() + forMs };
      await tx.updateTable("secrets").set(lease).where("name", "=", name).execute();
      return true;
    });
  }

  /** Ends a claim, with what was gained. A secret that was set or removed meanwhile stays so. */
  async settle(claimed: Renewable, gained?: { value: string; renewal: Renewal }): Promise<void> {
    const { name, hosts, sealed } = claimed;
    const row = gained && sealedRow({ name, hosts, value: gained.value }, gained.renewal, await this.key());
    await this.store.write(async (tx) => {
      await tx
        .updateTable("secrets")
        .set(row ?? { lease_holder: null })
        .where("name", "=", name)
        .where("sealed", "=", sealed)
        .execute();
      if (row) await raiseCounter(tx, COUNTER);
    });
  }

  remove(name: string): Promise<void> {
    return this.store.write(async (tx) => {
      const { numDeletedRows } = await tx.deleteFrom("secrets").where("name", "=", name).executeTakeFirst();
      if (numDeletedRows === 0n) {
        throw new AnyrtError("secret_missing", `No secret "${name}". "anyrt secrets ls" lists them.`);
      }
      await raiseCounter(tx, COUNTER);
    });
  }

  async list(): Promise<SecretSummary[]> {
    return (await rowsOf(this.store.db)).map(({ name, hosts, updated_at }) => ({
      name,
      hosts: JSON.parse(hosts) as string[],
      updatedAt: new Date(updated_at).toISOString(),
    }));
  }

  /** The names of those that this process's key does not open. */
  async unreadable(): Promise<string[]> {
    const key = await this.key();
    return (await rowsOf(this.store.db))
      .filter((row) => opened(row, key) === undefined)
      .map(({ name }) => name);
  }

  /** The value, for a request to `url` alone. */
  async reveal(name: string, url: URL): Promise<string> {
    const row = await this.rowOf(name);
    const command = setCommand(name, url);
    if (!row) throw new AnyrtError("secret_missing", `No secret "${name}". Ask the user to run: ${command}`);
    if (!isBound(row, url)) {
      const hosts = (JSON.parse(row.hosts) as string[]).join(", ");
      const hint = url.protocol === "https:" ? "" : " A host with no port means https:// only.";
      const message = `The secret "${name}" may only go to ${hosts}, and not to ${url.origin}.${hint}`;
      throw new AnyrtError("secret_forbidden", message);
    }
    const value = opened(row, await this.key());
    // What has gone out must be known here, even if it is replaced before the reply.
    await this.scrubber();
    if (value !== undefined) return value;
    const fix = `Restore secret.key or ANYRT_SECRET_KEY, or run: ${command}`;
    throw new AnyrtError("secret_unreadable", `The secret "${name}" was stored with another key. ${fix}`);
  }

  /** Inside a transaction, pass it as `db`. */
  async mayGoTo(name: string, url: URL, db: Db = this.store.db): Promise<boolean> {
    const row = await this.rowOf(name, db);
    return row !== undefined && isBound(row, url);
  }

  /** For every secret that there is now. */
  async scrubber(): Promise<Scrubber> {
    const { db } = this.store;
    const version = await readCounter(db, COUNTER);
    if (version === this.cached.version) return this.cached.scrubber;
    // With no key, no secret can go out of this process either. `reveal` tells of it.
    const key = await this.key().catch(() => undefined);
    if (!key) return this.cached.scrubber;
    const secrets = (await rowsOf(db)).flatMap((row) => valuesOf(row, key));
    // One that was replaced or removed may still come back in a reply to a request under way.
    const now = Date.now();
    const retired = this.cached.known
      .filter(({ until: _until, ...old }) => !secrets.some((secret) => isDeepStrictEqual(secret, old)))
      .map((old) => ({ until: now + RETIRED_MS, ...old }))
      .filter(({ until }) => until > now);
    const known = [...secrets, ...retired];
    this.cached = { version, known, scrubber: new Scrubber(known) };
    return this.cached.scrubber;
  }

  /** For a log, which cannot wait. It has every secret that this process has sent. */
  get lastScrubber(): Scrubber {
    return this.cached.scrubber;
  }

  /** A signature that only this home's key makes. It is fit for a URL. */
  async sign(text: string): Promise<string> {
    const key = createHmac("sha256", await this.key())
      .update("signing")
      .digest();
    return createHmac("sha256", key).update(text).digest("base64url");
  }

  private rowOf(name: string, db: Db = this.store.db): Promise<Row | undefined> {
    return db.selectFrom("secrets").selectAll().where("name", "=", name).executeTakeFirst();
  }
}

/** The command that stores a secret for requests to `url`. */
export function setCommand(name: string, url: URL): string {
  return `anyrt secrets set ${name} --host ${boundHost(url)}`;
}

/** The host to bind a secret to, so that it may go to `url`. */
export function boundHost(url: URL): string {
  return url.protocol === "https:" ? url.host : `${url.hostname}:${portOf(url)}`;
}

/** Every machine is given the key separately, and what one sealed with a wrong key no other could use. */
function requireSharedKey(rows: Row[], name: string, key: Buffer): void {
  if (rows.every((row) => row.name === name) || rows.some((row) => opened(row, key) !== undefined)) return;
  const cause =
    "This process's ANYRT_SECRET_KEY opens none of the stored secrets, so this one was not stored.";
  const fix =
    'Use the key of the other processes. If that is lost, first remove each with "anyrt secrets rm".';
  throw new AnyrtError("secret_unreadable", `${cause} ${fix}`);
}

function sealedRow(secret: z.output<typeof secretSchema>, renewal: Renewal | undefined, key: Buffer): Row {
  const plain = { name: secret.name, hosts: JSON.stringify(secret.hosts), updated_at: Date.now() };
  const seal = (value: string, part: string): Buffer => {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(coveredBy(plain, part));
    const text = Buffer.concat([cipher.update(value, "utf8"), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), text]);
  };
  return {
    ...plain,
    sealed: seal(secret.value, ""),
    renewal: renewal ? seal(JSON.stringify(renewal), "renewal") : null,
    lease_holder: null,
    lease_expires_at: 0,
  };
}

/** The secret and those that renew it. The server that gives out a token has seen them all. */
function valuesOf(row: Row, key: Buffer): Secret[] {
  const renewal = renewalOf(row, key);
  const issuers = renewal ? [boundHost(new URL(renewal.tokenUrl))] : [];
  const hosts = [...(JSON.parse(row.hosts) as string[]), ...issuers];
  return [opened(row, key), ...Object.values(renewal?.hidden ?? {})].flatMap((value) =>
    value === undefined || value.length < MIN_CHARS ? [] : [{ name: row.name, value, hosts }],
  );
}

function renewalOf(row: Row, key: Buffer): Renewal | undefined {
  const text = row.renewal && opened({ ...row, sealed: row.renewal }, key, "renewal");
  return text ? (JSON.parse(text) as Renewal) : undefined;
}

/** `undefined` if the key is another, or the row was changed. */
function opened(row: Row, key: Buffer, part = ""): string | undefined {
  const { sealed } = row;
  try {
    const decipher = createDecipheriv("aes-256-gcm", key, sealed.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    })
      .setAAD(coveredBy(row, part))
      .setAuthTag(sealed.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    const text = decipher.update(sealed.subarray(NONCE_BYTES + TAG_BYTES));
    return Buffer.concat([text, decipher.final()]).toString();
  } catch {
    return undefined;
  }
}

/** A host with no port means port 443, and that port means HTTPS, so no cell can have a secret sent in the clear. */
function isBound({ hosts }: Row, url: URL): boolean {
  const port = portOf(url);
  if (port === HTTPS_PORT && url.protocol !== "https:") return false;
  return (JSON.parse(hosts) as string[]).some((host) => matchesHost(host, url.hostname, port, HTTPS_PORT));
}

function rowsOf(db: Db): Promise<Row[]> {
  return db.selectFrom("secrets").selectAll().orderBy("name").execute();
}

function coveredBy({ name, hosts }: Pick<Row, "name" | "hosts">, part: string): Buffer {
  return Buffer.from(`${name}\n${hosts}${part}`);
}
