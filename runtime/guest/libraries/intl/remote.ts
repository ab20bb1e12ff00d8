import type { IntlAnswer, IntlArgument, IntlRequest } from "../../../../src/effects/guest/intl-protocol.ts";
import { kit } from "../../kit.ts";

/** What is remembered stays in the kernel's image, so there is not much of it. */
const MAX_ANSWERS = 5000;
const MAX_REMEMBERED_CHARS = 2000;
const MAX_FORMATTERS = 100;

export type Options = Record<string, unknown>;

/** `map.get(key)`, made if it is absent. A full map starts again. */
export function remembered<Key, Value>(
  map: Map<Key, Value>,
  key: Key,
  max: number,
  make: () => Value,
): Value {
  if (map.has(key)) return map.get(key) as Value;
  const value = make();
  if (map.size >= max) map.clear();
  map.set(key, value);
  return value;
}

export function numeric(value: number | bigint): IntlArgument {
  if (typeof value === "bigint") return { bigint: String(value) };
  return { number: Object.is(value, -0) ? "-0" : String(value) };
}

export function localeList(locales: unknown): string[] {
  if (locales === undefined) return [];
  if (locales === null) throw new TypeError("Incorrect locale information provided");
  if (typeof locales === "string" || Object(locales)[Symbol.toStringTag] === "Intl.Locale")
    return [`${locales}`];
  return Array.from(locales as unknown[], (locale) => {
    if (typeof locale === "string" || (typeof locale === "object" && locale)) return `${locale}`;
    throw new TypeError("Language ID should be string or object.");
  });
}

export function plainOptions(options: unknown): IntlRequest["options"] {
  if (options === undefined) return undefined;
  if (options === null) throw new TypeError("The options must be an object, and not null.");
  const plain: IntlRequest["options"] = {};
  for (const key in options) {
    const value = (options as Options)[key];
    if (value === undefined) continue;
    const isJson = value === null || typeof value === "boolean" || Number.isFinite(value);
    plain[key] = isJson ? (value as number) : String(value);
  }
  return plain;
}

/** One of the host's formatters. Each question is a recorded effect. */
export class Remote {
  readonly #identity: Pick<IntlRequest, "kind" | "locales" | "options">;
  readonly #answers = new Map<string, unknown>();

  constructor(kind: IntlRequest["kind"], locales: unknown, options?: unknown) {
    this.#identity = { kind, locales: localeList(locales), options: plainOptions(options) };
    if (kind === "DateTimeFormat")
      this.#identity.options = { timeZone: timeZone(), ...this.#identity.options };
  }

  /** Throws if the locales or the options are wrong. */
  get resolved(): Options {
    return this.ask("resolvedOptions");
  }

  /** The answer is shared with later callers: copy it before a cell gets it. */
  ask<Answer>(method: string, ...values: IntlArgument[]): Answer {
    const key = method + JSON.stringify(values);
    const askHost = (): Answer => this.askOnce(method, ...values);
    return key.length > MAX_REMEMBERED_CHARS
      ? askHost()
      : (remembered(this.#answers, key, MAX_ANSWERS, askHost) as Answer);
  }

  askOnce<Answer>(method: string, ...values: IntlArgument[]): Answer {
    const answer = kit.syncEffect<IntlAnswer>("guest.intl", { ...this.#identity, method, values });
    if (!("thrown" in answer)) return answer.value as Answer;
    throw new (answer.thrown === "RangeError" ? RangeError : TypeError)(answer.message);
  }
}

/** The run's. A kernel's runs may each have another. */
export function timeZone(): string {
  return kit.native("timezone") || "UTC";
}

/** Gives one formatter for the same locales and options, so that making them in a loop asks the host once. */
export function shared<Formatter>(
  make: (locales: unknown, options: unknown) => Formatter,
  dependsOnZone = false,
): (locales: unknown, options: unknown) => Formatter {
  const made = new Map<string, Formatter>();
  return (locales, options) => {
    let key = typeof locales === "string" ? `:${locales}` : JSON.stringify(localeList(locales));
    if (dependsOnZone) key += `\0${timeZone()}`;
    if (options === null) key += "\0";
    for (const name in options as Options) {
      const value = (options as Options)[name];
      key += `\0${name}\0${typeof value}${String(value)}`;
    }
    return made.get(key) ?? remembered(made, key, MAX_FORMATTERS, () => make(locales, options));
  };
}
