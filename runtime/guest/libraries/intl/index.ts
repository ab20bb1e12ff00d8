import type { IntlArgument, IntlKind } from "../../../../src/effects/guest/intl-protocol.ts";
import { collationFor } from "./collation.ts";
import { KeptDates, timeOf } from "./dates.ts";
import { Locale } from "./locale.ts";
import { amount, numbersFor } from "./numbers.ts";
import { numeric, Remote, shared } from "./remote.ts";
import { segments } from "./segments.ts";

export { methods } from "./methods.ts";

type Engine = { remote: Remote };
type Method<Of> = (engine: Of, first: unknown, second: unknown) => unknown;
type Convert = (value: unknown) => IntlArgument;

/** The classes that are older than `new` being required. */
const CALLABLE = ["Collator", "DateTimeFormat", "NumberFormat"];

const text: Convert = (value) => `${value}`;
const number: Convert = (value) => numeric(+(value as number));
const texts: Convert = (items = []) =>
  [...(items as unknown[])].map((item) => {
    if (typeof item === "string") return item;
    throw new TypeError(`Iterable yielded ${item} which is not a string`);
  });

function required(convert: Convert): Convert {
  return (value) => {
    if (value === undefined) throw new TypeError("A range needs a start and an end.");
    return convert(value);
  };
}

function copyOf(answer: unknown): unknown {
  return typeof answer === "object" ? JSON.parse(JSON.stringify(answer)) : answer;
}

/** Methods that the host answers, with the conversion of each argument. */
function asked(names: string[], ...converts: Convert[]): Record<string, Method<Engine>> {
  const entries = names.map((name): [string, Method<Engine>] => [
    name,
    ({ remote }, ...values) =>
      copyOf(remote.ask(name, ...converts.map((convert, at) => convert(values[at])))),
  ]);
  return Object.fromEntries(entries);
}

function plainEngine(kind: IntlKind): (locales: unknown, options: unknown) => Engine {
  return shared((locales, options) => {
    const remote = new Remote(kind, locales, options);
    // Wrong options are refused here, and not at the first use.
    remote.ask("resolvedOptions");
    return { remote };
  });
}

/** One of Intl's classes. `bind` makes the method that may be passed on by itself, as in `rows.sort(compare)`. */
function defineClass<Of extends Engine>(
  kind: IntlKind,
  engineFor: (locales: unknown, options: unknown) => Of,
  methods: Record<string, Method<Of>>,
  bound?: [name: string, bind: (engine: Of) => unknown],
): unknown {
  const states = new WeakMap<object, { engine: Of; bound: unknown }>();
  const stateOf = (self: object): { engine: Of; bound: unknown } => {
    const state = states.get(self);
    if (state) return state;
    throw new TypeError(`This method must be called on an Intl.${kind}.`);
  };
  function Class(this: object, locales?: unknown, options?: unknown): object {
    if (!new.target && !CALLABLE.includes(kind))
      throw new TypeError(`Constructor Intl.${kind} requires 'new'`);
    const self = new.target ? this : Object.create(Class.prototype);
    const engine = engineFor(locales, options);
    states.set(self, { engine, bound: bound?.[1](engine) });
    return self;
  }
  for (const [name, method] of Object.entries({ ...asked(["resolvedOptions"]), ...methods })) {
    function value(this: object, first: unknown, second: unknown): unknown {
      return method(stateOf(this).engine, first, second);
    }
    Object.defineProperty(Class.prototype, name, { value, writable: true, configurable: true });
  }
  function get(this: object): unknown {
    return stateOf(this).bound;
  }
  if (bound) Object.defineProperty(Class.prototype, bound[0], { get, configurable: true });
  Object.defineProperty(Class.prototype, Symbol.toStringTag, { value: `Intl.${kind}` });
  const supportedLocalesOf = (locales: unknown, options: unknown): unknown =>
    new Remote(kind, locales, options).askOnce("supportedLocalesOf");
  return Object.defineProperties(Class, {
    name: { value: kind },
    supportedLocalesOf: { value: supportedLocalesOf },
  });
}

const FORMATS = ["format", "formatToParts"];
const RANGES = ["formatRange", "formatRangeToParts"];

const namespace = {
  Collator: defineClass("Collator", collationFor, {}, [
    "compare",
    (collation) => (left: unknown, right: unknown) =>
      collation.compare(
        typeof left === "string" ? left : `${left}`,
        typeof right === "string" ? right : `${right}`,
      ),
  ]),
  DateTimeFormat: defineClass(
    "DateTimeFormat",
    (locales, options) => new KeptDates(locales, options),
    {
      ...asked(RANGES, required(number), required(number)),
      formatToParts: ({ dates }, date) => dates.formatToParts(timeOf(date)),
    },
    ["format", (kept) => (date: unknown) => kept.format(date)],
  ),
  NumberFormat: defineClass(
    "NumberFormat",
    numbersFor,
    { ...asked(["formatToParts"], amount), ...asked(RANGES, required(amount), required(amount)) },
    ["format", (numbers) => (value: unknown) => numbers.format(value)],
  ),
  DisplayNames: defineClass("DisplayNames", plainEngine("DisplayNames"), asked(["of"], text)),
  ListFormat: defineClass("ListFormat", plainEngine("ListFormat"), asked(FORMATS, texts)),
  PluralRules: defineClass("PluralRules", plainEngine("PluralRules"), {
    ...asked(["select"], number),
    ...asked(["selectRange"], required(number), required(number)),
  }),
  RelativeTimeFormat: defineClass(
    "RelativeTimeFormat",
    plainEngine("RelativeTimeFormat"),
    asked(FORMATS, number, text),
  ),
  Segmenter: defineClass("Segmenter", plainEngine("Segmenter"), {
    segment: ({ remote }, input) => segments(remote, `${input}`),
  }),
  Locale,
  getCanonicalLocales: (locales: unknown): unknown =>
    new Remote("Intl", locales).askOnce("getCanonicalLocales"),
  supportedValuesOf: (key: unknown): unknown =>
    new Remote("Intl", undefined).askOnce("supportedValuesOf", `${key}`),
  [Symbol.toStringTag]: "Intl",
};

export { namespace as Intl };
