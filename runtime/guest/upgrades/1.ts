// For the kernels of format 11: the run's time zone, exact long integers, the newer globals, and a word on what they
// cannot gain. A part that fails, as on a built-in that a cell has frozen, is named in the digest and stops no other.
import type { Start } from "../../../src/kernel/protocol.ts";
import { defineLazyGlobals } from "../builtins.ts";
import { localiseDates, offsetForEngine } from "../dates.ts";
import { emit, native, unwrap } from "../host.ts";
import { jsonIn } from "../libraries/fetch/json.ts";
import { evaluateLibrary, type Library } from "../library-script.ts";
import { LIBRARY_GLOBALS } from "../library-table.ts";
import { forgetZone, zoneName } from "../zone.ts";

type Entry = (message: string, first: string, second: string) => string;
type Method = (this: unknown, ...values: unknown[]) => unknown;

const NEW_LIBRARIES = ["buffer", "dom", "nodes", "temporal", "yaml"];
const LOCALE_METHODS = ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"];
const OLD_PROGRAMS =
  "This kernel is from an earlier release: a program that it holds in a variable keeps its old code. " +
  "Programs have changed, so call use() again.";
const OLD_ARGUMENTS =
  "This kernel is from an earlier release: it passes NaN, an invalid date or a promise on to a tool as null or {}, " +
  "with no error.";
const OLD_FORMATS =
  "This kernel is from an earlier release: an Intl.DateTimeFormat that it holds stays in UTC, so make it again.";
const OLD_CSV = "This kernel is from an earlier release: csv.parse keeps a space that follows a delimiter.";

/** That prelude gives none of its tables away. This gets the `Map` on which `work` first calls `method`. */
function tableBehind<Value>(method: "get" | "has", work: () => unknown): Map<string, Value> {
  const original = Map.prototype[method];
  const stop = function (this: unknown): never {
    throw this;
  };
  Object.assign(Map.prototype, { [method]: stop });
  try {
    work();
  } catch (table) {
    if (table instanceof Map) return table;
  } finally {
    Object.assign(Map.prototype, { [method]: original });
  }
  throw new TypeError("a global was replaced");
}

function loadedLibraries(): Map<string, Library> {
  return tableBehind("get", () => Uint8Array.fromBase64(""));
}

function loadedLibrary(name: string): Library | undefined {
  return loadedLibraries().get(name);
}

/** What gives each global as the prelude left it. */
function originalGlobals(): Map<string, () => unknown> {
  return tableBehind("has", () => globalThis.show(new Uint8Array()));
}

function giveDateTheZone(): void {
  const LocalDate = localiseDates();
  globalThis.Date = LocalDate;
  originalGlobals().set("Date", () => LocalDate);
}

/** That prelude keeps its loader to itself. The new libraries need of its kit only the host and other libraries. */
function addLibraries(): void {
  const [loaded, originals] = [loadedLibraries(), originalGlobals()];
  const lazyNames = Object.values(LIBRARY_GLOBALS).flat();
  const eager = [...originals].filter(([name]) => !lazyNames.includes(name));
  const libraries = new Proxy({}, { get: (_, name) => library(String(name)) });
  const scope = {
    ...Object.fromEntries(eager.map(([name, get]) => [name, get()])),
    __kit: { native, libraries },
  };

  function library(name: string): Library | undefined {
    if (loaded.has(name)) return loaded.get(name);
    if (NEW_LIBRARIES.includes(name)) {
      const code = unwrap(native("call", '{"name":"guest.library"}', JSON.stringify({ name }))) as string;
      loaded.set(name, evaluateLibrary(name, code, scope));
    } else {
      // Reading one of its globals has the prelude load it.
      originals.get(LIBRARY_GLOBALS[name]?.[0] as string)?.();
    }
    return loaded.get(name);
  }

  for (const name of NEW_LIBRARIES) {
    const free = (LIBRARY_GLOBALS[name] as string[]).filter((global) => !Object.hasOwn(globalThis, global));
    defineLazyGlobals(free, (global) => library(name)?.[global]);
  }
  function toTemporalInstant(this: Date): unknown {
    return ((library("temporal") as Library).toTemporalInstant as Method).call(this);
  }
  const method = { value: toTemporalInstant, writable: true, configurable: true };
  Object.defineProperty(Date.prototype, "toTemporalInstant", method);
}

/** A copy of the library that the kernel loads from now on knows the zone by itself. */
function giveIntlTheZone(): void {
  const intl = loadedLibrary("intl")?.Intl as Record<string, Method> | undefined;
  if (!intl) return;
  const inZone = ([locales, options = {}]: unknown[]): unknown[] => {
    const { timeZone = zoneName() || "UTC" } = options as { timeZone?: unknown };
    return [locales, Object.assign(Object.create(Object(options)), { timeZone })];
  };
  const traps: ProxyHandler<Method> = {
    apply: (method, self, values) => Reflect.apply(method, self, inZone(values)),
    construct: (method, values, newTarget) => Reflect.construct(method, inZone(values), newTarget),
  };
  const dates = Date.prototype as unknown as Record<string, Method>;
  for (const name of LOCALE_METHODS) dates[name] = new Proxy(dates[name] as Method, traps);
  intl.DateTimeFormat = new Proxy(intl.DateTimeFormat as Method, traps);
}

function keepLongIntegers(): void {
  const classes = loadedLibrary("fetch") as Record<"Response" | "Blob", { prototype: object }> | undefined;
  if (!classes) return;
  const reading = (what: string): PropertyDescriptor => ({
    async value(this: { text(): Promise<string> }): Promise<unknown> {
      return jsonIn(await this.text(), what);
    },
    writable: true,
    configurable: true,
  });
  Object.defineProperty(Object.getPrototypeOf(classes.Response.prototype), "json", reading("The body"));
  Object.defineProperty(classes.Blob.prototype, "json", reading("The file"));
}

export function upgrade(entry: Entry): Entry {
  const firstNotes = [OLD_ARGUMENTS];
  const parts = {
    "local time in Date": giveDateTheZone,
    "local time in Intl": giveIntlTheZone,
    "Buffer, DOMParser, Temporal and yaml": addLibraries,
    "long integers in json()": keepLongIntegers,
    "the zone in held formatters": () => loadedLibrary("intl") && firstNotes.push(OLD_FORMATS),
    "the newest csv": () => loadedLibrary("csv") && firstNotes.push(OLD_CSV),
  };
  const lacks: string[] = [];
  for (const [what, add] of Object.entries(parts)) {
    try {
      add();
    } catch (error) {
      lacks.push(`This kernel is from an earlier release, and lacks ${what} (${error}). Use a new kernel.`);
    }
  }
  let catalog: string | undefined;

  function start(json: string): void {
    forgetZone();
    const next = (JSON.parse(json) as Start).catalog;
    const notes = [...lacks, ...(next === catalog ? [] : [OLD_PROGRAMS]), ...(catalog ? [] : firstNotes)];
    for (const text of notes) emit({ type: "note", text });
    catalog = next;
  }

  /** Its first reading tells whether a timer is due. By a clock that moves, timers could keep a step from ever ending. */
  function poll(): string {
    native("holdClock", "true");
    const reply = entry("poll", "", "");
    native("holdClock", "false");
    return reply;
  }

  return (message, first, second) => {
    if (message === "offset") return offsetForEngine(first);
    if (message === "poll") return poll();
    if (message === "start") start(first);
    return entry(message, first, second);
  };
}
