import { matchesHost, portOf } from "./hosts.ts";
import { literal, spellingsOf } from "./spellings.ts";

export interface Secret {
  name: string;
  value: string;
  /** Where it may have gone, as patterns. */
  hosts?: string[];
}

/** A longer secret is sought in pieces, because the pattern for all of it may not compile. */
const MAX_PIECE_CHARS = 256;
/** From this length on, another case is no chance. Header names and hosts arrive in lower case. */
const CASELESS_FROM_CHARS = 16;
/** No spelling of a piece is longer: a character has four bytes at most, and each takes twelve in escaped base64. */
export const MAX_MATCH_CHARS = 64 * MAX_PIECE_CHARS;
const HTTP_PORT = 80;
const HTTPS_PORT = 443;

export interface Rule {
  pattern: RegExp;
  mark: string;
}

/** Such a value, as `postgres`, also turns up in text that has nothing to do with it. */
export function isWord(value: string): boolean {
  return value.length < CASELESS_FROM_CHARS && /^[a-z]+$/i.test(value);
}

/**
 * Takes secrets out of text and data, in the spellings in which servers echo them. That alters the data, so
 * anything but an error or a log meets only the secrets that were sent to where it comes from.
 */
export class Scrubber {
  private readonly secrets: Secret[];
  /** They are applied one after the other. */
  readonly rules: Rule[];
  /** Shared with the scrubbers that are made of this one, since every request makes one. */
  private readonly compiled: WeakMap<Secret, Rule[]>;

  constructor(secrets: Secret[], compiled: WeakMap<Secret, Rule[]> = new WeakMap()) {
    // Longest first, in case one holds another.
    this.secrets = secrets.toSorted((a, b) => b.value.length - a.value.length);
    this.compiled = compiled;
    this.rules = this.secrets.flatMap((secret) => {
      const { name, value } = secret;
      const rules =
        compiled.get(secret) ?? piecesOf(value).flatMap((piece) => rulesFor(piece, `[secret:${name}]`));
      compiled.set(secret, rules);
      return rules;
    });
  }

  only(isKept: (secret: Secret) => boolean): Scrubber {
    return new Scrubber(this.secrets.filter(isKept), this.compiled);
  }

  /** For what comes from `url`. A service may serve over plain HTTP what it was told over HTTPS. */
  from(url: URL): Scrubber {
    const ports = portOf(url) === HTTP_PORT ? [HTTP_PORT, HTTPS_PORT] : [portOf(url)];
    const isThere = (host: string): boolean =>
      ports.some((port) => matchesHost(host, url.hostname, port, HTTPS_PORT));
    return this.only(({ hosts = [] }) => hosts.some(isThere));
  }

  with(secrets: Secret[]): Scrubber {
    const added = secrets.filter((secret) =>
      this.secrets.every(({ name, value }) => name !== secret.name || value !== secret.value),
    );
    return added.length === 0 ? this : new Scrubber([...added, ...this.secrets], this.compiled);
  }

  text(text: string): string {
    return scrubbedText(this.rules, text);
  }

  /** Returns `bytes` itself if it holds no secret. */
  bytes(bytes: Uint8Array): Uint8Array {
    if (this.secrets.length === 0) return bytes;
    const before = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
    const after = this.text(before);
    return after === before ? bytes : Buffer.from(after, "latin1");
  }
}

function scrubbedText(rules: Rule[], text: string): string {
  return rules.reduce((rest, { pattern, mark }) => rest.replace(pattern, mark), text);
}

/** Scrubs JSON data in one go, as a task or a line of the log needs it. On the host's thread, use `scrubValue`. */
export function scrubbedJson(rules: Rule[], data: unknown): unknown {
  if (rules.length === 0) return data;
  if (typeof data === "string") return scrubbedText(rules, data);
  if (typeof data === "number") {
    const digits = scrubbedText(rules, String(data));
    return digits === String(data) ? data : digits;
  }
  if (typeof data !== "object" || data === null) return data;
  if (Array.isArray(data)) return data.map((item) => scrubbedJson(rules, item));
  const entries = Object.entries(data).map(([key, item]) => [
    scrubbedText(rules, key),
    scrubbedJson(rules, item),
  ]);
  return Object.fromEntries(entries);
}

/** Of even length, so that none is short enough to turn up by chance. */
function piecesOf(value: string): string[] {
  const chars = [...value];
  const count = Math.ceil(chars.length / MAX_PIECE_CHARS);
  const edge = (index: number): number => Math.round((index * chars.length) / count);
  return Array.from({ length: count }, (_, index) => chars.slice(edge(index), edge(index + 1)).join(""));
}

function rulesFor(value: string, mark: string): Rule[] {
  const flags = value.length >= CASELESS_FROM_CHARS ? "gi" : "g";
  const little = (text: string): string => Buffer.from(text, "utf16le").toString("latin1");
  const big = (text: string): string => Buffer.from(text, "utf16le").swap16().toString("latin1");
  return [
    { pattern: new RegExp(spellingsOf(value), flags), mark },
    // The mark is in UTF-16 too, so that the rest still decodes.
    ...[little, big].map((wide) => ({ pattern: new RegExp(literal(wide(value)), "g"), mark: wide(mark) })),
  ];
}
