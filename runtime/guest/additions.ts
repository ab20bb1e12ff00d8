// Methods of the language's own objects that QuickJS lacks, or has without locales.
import { library } from "./loader.ts";
import { run } from "./run.ts";

/** Takes the receiver first. */
export type LocaleMethod = (self: unknown, first: unknown, second: unknown, third: unknown) => unknown;

const LOCALE_METHODS: [owner: string, prototype: object, names: string[]][] = [
  ["Number", Number.prototype, ["toLocaleString"]],
  ["BigInt", BigInt.prototype, ["toLocaleString"]],
  ["Date", Date.prototype, ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]],
  ["String", String.prototype, ["localeCompare", "toLocaleLowerCase", "toLocaleUpperCase"]],
  ["Array", Array.prototype, ["toLocaleString"]],
  ["Array", Object.getPrototypeOf(Uint8Array.prototype), ["toLocaleString"]],
];

function defineMethod(owner: object, name: string, value: unknown): void {
  Object.defineProperty(owner, name, { value, writable: true, configurable: true });
}

function fromIntl(owner: string, name: string): unknown {
  let method: LocaleMethod | undefined;
  return {
    [name](first: unknown, second: unknown, third: unknown): unknown {
      method ??= (library("intl").methods as Record<string, LocaleMethod>)[
        `${owner}.${name}`
      ] as LocaleMethod;
      return method(this, first, second, third);
    },
  }[name];
}

async function fromAsync(
  items: Partial<AsyncIterable<unknown> & Iterable<unknown>>,
  map?: (item: unknown, index: number) => unknown,
  self?: unknown,
): Promise<unknown[]> {
  if (map !== undefined && typeof map !== "function") throw new TypeError("The mapper must be a function.");
  const { span } = run;
  const isIterable = items[Symbol.asyncIterator] ?? items[Symbol.iterator];
  const all: unknown[] = [];
  for await (const item of isIterable ? (items as Iterable<unknown>) : Array.from(items as unknown[])) {
    // The prelude's awaits are not rewritten to keep their span.
    run.span = span;
    all.push(map ? await map.call(self, item, all.length) : item);
    run.span = span;
  }
  return all;
}

/** As in V8, the stack starts below the call of `above`. */
function captureStackTrace(target: object, above?: { name: string }): void {
  const lines = String(new Error().stack).split("\n").slice(1);
  const last = above ? lines.findIndex((line) => line.includes(`at ${above.name} (`)) : -1;
  defineMethod(target, "stack", lines.slice(last + 1).join("\n"));
}

export function addMethods(): void {
  defineMethod(Error, "captureStackTrace", captureStackTrace);
  // Code that a compiler has lowered falls back on these keys, so both agree.
  for (const name of ["dispose", "asyncDispose"])
    Object.defineProperty(Symbol, name, { value: Symbol.for(`Symbol.${name}`) });
  defineMethod(Array, "fromAsync", fromAsync);
  const text = (name: string, ...values: unknown[]): unknown =>
    (library("text")[name] as (...values: unknown[]) => unknown)(...values);
  defineMethod(Uint8Array, "fromBase64", (given: unknown, options: unknown) =>
    text("fromBase64", given, options),
  );
  defineMethod(Uint8Array.prototype, "toBase64", function toBase64(this: Uint8Array, options: unknown) {
    return text("toBase64", this, options);
  });
  defineMethod(Date.prototype, "toTemporalInstant", function toTemporalInstant(this: Date) {
    return (library("temporal").toTemporalInstant as Date["toTemporalInstant"]).call(this);
  });
  for (const [owner, prototype, names] of LOCALE_METHODS) {
    for (const name of names) defineMethod(prototype, name, fromIntl(owner, name));
  }
}
