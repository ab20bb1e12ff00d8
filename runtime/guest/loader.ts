// Loads the scripts that the build makes of libraries/, each on first use, so that the boot image stays small.
import { defineLazyGlobals, eagerBuiltins } from "./builtins.ts";
import { abortEffect, effect, startEffect, syncEffect } from "./effects.ts";
import { adopt, native } from "./host.ts";
import { evaluateLibrary, type Library } from "./library-script.ts";
import { LIBRARY_GLOBALS } from "./library-table.ts";
import { randomBytes } from "./random.ts";
import { type Run, run } from "./run.ts";
import { startTimer } from "./timers.ts";

const loaded = new Map<string, Library>();
const loading = new Set<string>();

/** What libraries get of the prelude. Recorded libraries and stored kernels depend on it: add, but never change. */
const kit = Object.freeze({
  effect,
  startEffect,
  abortEffect,
  syncEffect,
  startTimer,
  native,
  adopt,
  randomBytes,
  limits: (): Run["limits"] => run.limits,
  /** Each library's exports by its name. The build turns a library's `URL` into `libraries.url.URL`. */
  libraries: new Proxy<Record<string, Library>>({}, { get: (_, name) => library(String(name)) }),
});

export type Kit = typeof kit;

/** A library's exports. Nothing is kept of a load that fails, so the next use tries again. */
export function library(name: string): Library {
  return loaded.get(name) ?? load(name);
}

function load(name: string): Library {
  if (loading.has(name)) throw new Error(`The library "${name}" was used while it loaded.`);
  loading.add(name);
  try {
    // Through an effect, so that the trace has the code and the run replays on any later release.
    const code = syncEffect<string>("guest.library", { name });
    const exported = evaluateLibrary(name, code, { ...eagerBuiltins(), __kit: kit });
    loaded.set(name, exported);
    return exported;
  } finally {
    loading.delete(name);
  }
}

/** The name of a global, or of a function of one, as in "csv.parse". It loads nothing. */
export function globalNameOf(value: object): string | undefined {
  const globals = Object.entries(eagerBuiltins());
  for (const [name, exported] of loaded)
    for (const global of LIBRARY_GLOBALS[name] ?? []) globals.push([global, exported[global]]);
  const own = globals.find(([, global]) => global === value);
  if (own || typeof value !== "function") return own?.[0];
  for (const [name, global] of globals) {
    const members = Object.entries(Object.getOwnPropertyDescriptors(Object(global)));
    const member = members.find(([, property]) => property.value === value);
    if (member && name !== "globalThis") return `${name}.${member[0]}`;
  }
  return undefined;
}

export function defineLibraryGlobals(): void {
  for (const [name, globals] of Object.entries(LIBRARY_GLOBALS)) {
    defineLazyGlobals(globals, (global) => library(name)[global]);
  }
}
