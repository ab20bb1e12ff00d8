import type { LinkedProgram, ProgramScript, UseAnswer, UseRequest } from "../../src/language/script.ts";
import { builtinsAmong, eagerBuiltins } from "./builtins.ts";
import { effect, syncEffect } from "./effects.ts";
import { LIBRARY_GLOBALS } from "./library-table.ts";
import { globalNameOf } from "./loader.ts";
import { helpRequestFor, type Module, publish } from "./modules.ts";
import { run } from "./run.ts";
import { evaluateScript, nextFile } from "./stacks.ts";

/** One evaluation of a program. */
interface Loaded extends Pick<LinkedProgram, "id" | "methods" | "hash"> {
  exported: Module;
  /** The last version of the catalog in which it was seen to be the newest. */
  version: string;
  /** What its top level loaded, and so may have read. */
  needs: Link[];
}

/** What one request to `use` led to. Two requests for one program may come to mean two, so each has its own module. */
interface Link {
  spec: string;
  from: string | undefined;
  loaded: Loaded;
  module: Module;
  /** The last version of the catalog in which it was seen to hold. */
  version: string;
}

const LIBRARY_NAMES = Object.values(LIBRARY_GLOBALS).flat();

let latestVersion: string | undefined;
/** By id. */
const programs = new Map<string, Loaded>();
/** By request. */
const links = new Map<string, Link>();
/** The programs whose top level is running, outermost first. */
const loading: Pick<Loaded, "id" | "needs">[] = [];

/** The `use` of a program in the space `from`, or of a cell. */
export function useFrom(from: string | undefined): (spec: string) => Module {
  return function use(spec: string): Module {
    if (typeof spec !== "string") throw new TypeError('use() takes a string, as in use("name@v1").');
    const link = linkFor(spec, from);
    loading[loading.length - 1]?.needs.push(link);
    return link.module;
  };
}

function linkFor(spec: string, from: string | undefined): Link {
  const key = `${from ?? ""} ${spec}`;
  const held = links.get(key);
  if (held && run.resolved.has(key)) return held;

  const known = held && held.version === latestVersion ? `${held.version} ${held.loaded.id}` : undefined;
  const answer = resolve({ spec, from, known });
  latestVersion = answer.version;
  const loaded = answer.program ? loadIfChanged(answer.program, answer.version) : (held as Link).loaded;
  const link = held?.loaded === loaded ? held : newLink(spec, from, loaded);
  link.version = answer.version;
  links.set(key, link);
  run.resolved.add(key);
  return link;
}

function newLink(spec: string, from: string | undefined, loaded: Loaded): Link {
  const module = publish(loaded, () => standIn(link));
  const link: Link = { spec, from, loaded, module, version: loaded.version };
  return link;
}

/** The module that a held one means in this run: itself, or the newest if the catalog had changed when the run began. */
function standIn(link: Link): Module {
  if (run.catalog === undefined || run.catalog === link.version) return link.module;
  run.standIns ??= new Map();
  let module = run.standIns.get(link) as Module | undefined;
  if (module) return module;
  module = linkFor(link.spec, link.from).module;
  run.standIns.set(link, module);
  return module;
}

/** A program keeps its variables through changes to others, unless its top level loaded those. */
function loadIfChanged(program: LinkedProgram, version: string): Loaded {
  const held = programs.get(program.id);
  if (held?.version === version) return held;
  const isSame = held?.hash !== undefined && held.hash === program.hash && held.needs.every(stillHolds);
  return isSame ? Object.assign(held, { version }) : load(program, version);
}

function stillHolds(link: Link): boolean {
  try {
    return linkFor(link.spec, link.from).loaded === link.loaded;
  } catch {
    // The top level meets this error again, and may have a way to deal with it.
    return false;
  }
}

function resolve(request: UseRequest): UseAnswer {
  try {
    return syncEffect<UseAnswer>("catalog.use", request);
  } catch (error) {
    if (loading.length > 0 && error instanceof Error) {
      error.message += ` Chain: ${chainTo(request.spec)}.`;
    }
    throw error;
  }
}

function chainTo(last: string): string {
  return [...loading.map(({ id }) => id), last].join(" → ");
}

function load(program: LinkedProgram, version: string): Loaded {
  const { id, space, methods, hash, script } = program;
  if (loading.some((outer) => outer.id === id)) {
    const message = `Programs load each other: ${chainTo(id)}. Move one use() from the top level into a function.`;
    throw Object.assign(new Error(message), { code: "program_cycle" });
  }
  const needs: Link[] = [];
  loading.push({ id, needs });
  try {
    const exported = script ? evaluateProgram(script, space) : {};
    const loaded = { id, methods, hash, exported, version, needs };
    programs.set(id, loaded);
    return loaded;
  } finally {
    loading.pop();
  }
}

function evaluateProgram(script: ProgramScript, space: string): Module {
  const module = { exports: {} };
  const scope = {
    ...Object.fromEntries(builtinsAmong(script.mentions.filter((name) => name in eagerBuiltins()))),
    module,
    exports: module.exports,
    use: useFrom(space),
    effect,
  };
  // `with` is outermost, so that only the libraries' names are looked up through it.
  const bound = `function (${Object.keys(scope).join(", ")}) { return function () { "use strict";`;
  const head = `(function () { with (this) return ${bound}`;
  const wrapper = evaluateScript<() => (...values: unknown[]) => () => void>(nextFile(), script, [
    head,
    "} } })",
  ]);
  wrapper.call(libraryScope(script.mentions))(...Object.values(scope))();
  return module.exports;
}

/** The libraries' globals among `names`. Each loads when the program first reads it, since that costs much fuel. */
function libraryScope(names: string[]): object {
  const scope = Object.create(null);
  for (const name of LIBRARY_NAMES.filter((global) => names.includes(global))) {
    const set = (value: unknown): void => void Object.defineProperty(scope, name, { value, writable: true });
    const get = (): unknown => {
      set(builtinsAmong([name])[0]?.[1]);
      return scope[name];
    };
    Object.defineProperty(scope, name, { get, set, configurable: true });
  }
  return scope;
}

export function help(topic?: unknown): string {
  if (topic === undefined || typeof topic === "string") return syncEffect("catalog.help", { topic });
  const request = helpRequestFor(topic as object);
  if (request) return syncEffect("catalog.help", request);
  const global = Object(topic) === topic && globalNameOf(topic as object);
  if (global) return help(global);
  if (topic instanceof Promise) return "This is a promise. Await it, and pass its value to help().";
  return "help() describes a global, a program from use(), one of its methods, or an object from a setup method. This is none.";
}
