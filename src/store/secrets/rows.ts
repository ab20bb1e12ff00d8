// How a secret is stored. AES-256-GCM covers its value, and also its name, its working space and its hosts.

import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { matchesHost, portOf } from "../../base/hosts.ts";
import type { Tables } from "../schema.ts";

const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const HTTPS_PORT = 443;

/** Taking a shorter value out of every reply would damage ordinary text. */
export const MIN_CHARS = 6;

export type SecretRow = Tables["secrets"];

export interface PlainSecret {
  name: string;
  /** The working space that it belongs to. Absent: the home. */
  space?: string;
  value: string;
  hosts: string[];
  /** It is one person's account, although nothing renews it. */
  isSignIn?: boolean;
}

/** How an OAuth access token is replaced. */
export interface Renewal {
  /** What follows `anyrt connect`, to sign in again. */
  connection: string;
  tokenUrl: string;
  clientId: string;
  clientAuth?: "client_secret_basic" | "client_secret_post" | "none";
  /** The home's secret that holds the client's, in place of `hidden.clientSecret`. */
  clientSecretName?: string;
  resource?: string;
  /** A renewal leaves it as it is. */
  signedInAt?: number;
  /** Absent if the service did not say when the token ends. */
  renewAt?: number;
  expiresAt?: number;
  /** These go to `tokenUrl` alone. */
  hidden: { refreshToken?: string; clientSecret?: string };
}

/** What a row has in its column `name`. No secret that a caller names has a slash. */
export function pathOf({ name, space }: Pick<PlainSecret, "name" | "space">): string {
  return space === undefined ? name : `${space}/${name}`;
}

export function nameOf({ name, space }: SecretRow): string {
  return space === null ? name : name.slice(space.length + 1);
}

export function hostsOf({ hosts }: SecretRow): string[] {
  return JSON.parse(hosts) as string[];
}

export function sealedRow(secret: PlainSecret, renewal: Renewal | undefined, key: Buffer): SecretRow {
  const plain = { name: pathOf(secret), hosts: JSON.stringify(secret.hosts), updated_at: Date.now() };
  const seal = (value: string, part: string): Buffer => {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(coveredBy(plain, part));
    const text = Buffer.concat([cipher.update(value, "utf8"), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), text]);
  };
  return {
    ...plain,
    space: secret.space ?? null,
    sealed: seal(secret.value, ""),
    renewal: renewal ? seal(JSON.stringify(renewal), "renewal") : null,
    is_sign_in: secret.isSignIn ? 1 : null,
    lease_holder: null,
    lease_expires_at: 0,
  };
}

/** `undefined` if the key is another, or the row was changed. */
export function opened(row: SecretRow, key: Buffer, part = ""): string | undefined {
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

export function renewalOf(row: SecretRow, key: Buffer): Renewal | undefined {
  const text = row.renewal && opened({ ...row, sealed: row.renewal }, key, "renewal");
  return text ? (JSON.parse(text) as Renewal) : undefined;
}

/** A sign-in is one person's account: what OAuth gave, or the token of a connector or an MCP server. */
export function isSignIn(row: SecretRow): boolean {
  return row.renewal !== null || row.is_sign_in === 1 || nameOf(row).startsWith("mcp.");
}

export function isBound(row: SecretRow, url: URL): boolean {
  return mayGo(hostsOf(row), url);
}

/** A host with no port means port 443, and that port means HTTPS, so no cell can have a secret sent in the clear. */
export function mayGo(hosts: string[], url: URL): boolean {
  const port = portOf(url);
  if (port === HTTPS_PORT && url.protocol !== "https:") return false;
  return hosts.some((host) => matchesHost(host, url.hostname, port, HTTPS_PORT));
}

/** The host to bind a secret to, so that it may go to `url`. */
export function boundHost(url: URL): string {
  return url.protocol === "https:" ? url.host : `${url.hostname}:${portOf(url)}`;
}

function coveredBy({ name, hosts }: Pick<SecretRow, "name" | "hosts">, part: string): Buffer {
  return Buffer.from(`${name}\n${hosts}${part}`);
}
