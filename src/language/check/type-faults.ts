// Loads TypeScript. A running host reaches this file only through the worker in checker.ts.

import { posix } from "node:path";
import ts from "typescript";
import { nearest } from "../../base/nearest.ts";
import { shown } from "../../base/strict.ts";
import { CODE_FILE, isOutside } from "../program/paths.ts";
import {
  EFFECT_TYPES,
  type FixedFiles,
  GUEST_TYPES,
  hostFor,
  OPTIONS,
  PACKAGE_ROOT,
  withSlashes,
} from "./host.ts";
import { layOut, pathInSpace, USE_TYPES_FILE, useTypes } from "./layout.ts";
import type { CheckRequest, TypeFault } from "./request.ts";
import { usesIn } from "./uses.ts";

const MAX_MESSAGE_CHARS = 1000;
/** Turning `noImplicitAny` off would also make `[]` a `never[]`, so its reports are dropped instead. */
const IMPLICIT_ANY = /implicitly has/;
/** TypeScript's advice is to add the DOM's or Node's types, which would only hide the fault. */
const MORE_TYPES_ADVICE = / Do you need to (change your target library|install type definitions).*/s;

export function typeFaults(request: CheckRequest, fixed: FixedFiles): TypeFault[] {
  const root = withSlashes(request.root ?? "/overlay");
  const layout = layOut(request.programs, request.targets);
  const useFile = posix.join(root, USE_TYPES_FILE);
  const texts = new Map(Array.from(layout.texts, ([path, text]) => [posix.join(root, path), text]));
  const usable = reachable(request);
  texts.set(useFile, useTypes([...layout.entries].filter(([spec]) => usable.has(spec))));

  // What a fault calls each file, by its path. So a file of lib/ is there once.
  const targets = new Map<string, string>();
  for (const [spec, text] of Object.entries(request.programs)) {
    if (!request.targets.includes(spec)) continue;
    const folder = posix.join(root, layout.entries.get(spec) as string, "..");
    for (const file of Object.keys(text.sources).filter((each) => CODE_FILE.test(each))) {
      targets.set(posix.join(folder, file), pathInSpace(spec, text, file));
    }
  }
  // Only the programs that ship with anyrt may call effects.
  const globals = [GUEST_TYPES, useFile, ...(root === PACKAGE_ROOT ? [EFFECT_TYPES] : [])];
  const host = hostFor(texts, fixed, request.root !== undefined);
  // A file of lib/ is checked only if an import reaches it.
  const roots = [...targets].filter(([, file]) => !isOutside(file)).map(([path]) => path);
  const program = ts.createProgram([...globals, ...roots], OPTIONS, host);

  return [...targets].flatMap(([path, file]) => {
    const source = program.getSourceFile(path);
    if (!source) return [];
    const unknown = usesIn(source)
      .filter((use) => request.loadable?.includes(use.spec) === false)
      .map((use) => ({ ...use, message: noProgram(use.spec, request.loadable ?? []) }));
    return [...faultsIn(program, source), ...unknown].map(({ start = 0, ...found }) => {
      const { line, character } = source.getLineAndCharacterOfPosition(start);
      return { file, line: line + 1, column: character + 1, ...found };
    });
  });
}

function noProgram(spec: string, loadable: string[]): string {
  const near = nearest(spec, loadable).join(", ");
  return `No program ${shown(spec)}.${near && ` Nearest: ${near}.`}`;
}

/** The targets and the programs whose specs they spell out, and so on. No other program is parsed. */
function reachable({ programs, targets }: CheckRequest): Set<string> {
  const specs = new Set(targets);
  // A Set's iterator also reaches what is added meanwhile.
  for (const spec of specs) {
    for (const text of Object.values(programs[spec]?.sources ?? {})) {
      for (const [, used = ""] of text.matchAll(/["'`]([\w:-]{1,129}@v\d+)["'`]/g)) specs.add(used);
    }
  }
  return specs;
}

function faultsIn(program: ts.Program, file: ts.SourceFile): { start?: number; message: string }[] {
  // What comes after a syntax error usually follows from it.
  const [syntax] = program.getSyntacticDiagnostics(file);
  if (syntax) return [{ start: syntax.start, message: `Syntax error: ${textOf(syntax)}` }];
  return program
    .getSemanticDiagnostics(file)
    .map((diagnostic) => ({ start: diagnostic.start, message: textOf(diagnostic) }))
    .filter(({ message }) => !IMPLICIT_ANY.test(message));
}

function textOf({ messageText }: ts.Diagnostic): string {
  return ts
    .flattenDiagnosticMessageText(messageText, "\n")
    .replace(MORE_TYPES_ADVICE, " A kernel does not have it.")
    .replace(/typeof import\("[^"]*?([\w-]+@v\d+)(?:\/program)?"[^)]*\)/g, "$1")
    .slice(0, MAX_MESSAGE_CHARS);
}
