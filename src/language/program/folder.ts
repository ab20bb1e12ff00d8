// A program's files as TypeScript sees them: one folder in memory, with no standard library.

import { posix } from "node:path";
import ts from "typescript";
import type { Fault } from "../../base/errors.ts";
import { CODE_FILE } from "./paths.ts";

/** Deep enough for the paths that lead up to lib/. */
export const ROOT = "/overlay/programs/program/";
const GLOBALS_PATH = "/globals.d.ts";

/** Enough for the checker to see which object a `setup` method returns. The real library takes a second. */
const GLOBALS = `
interface Array<T> { [index: number]: T }
interface Function {}
interface CallableFunction { bind<T>(this: T, self: unknown): T }
interface NewableFunction {}
interface Promise<T> { then(next: (value: T) => unknown): unknown }
declare const Promise: { resolve<T>(value: T): Promise<T> };
declare const Object: { freeze<T>(value: T): T };
type Awaited<T> = T extends Promise<infer Value> ? Value : T;
interface ReadonlyArray<T> { readonly [index: number]: T }
interface Date { toISOString(): string }
interface Uint8Array { byteLength: number }
interface Blob { size: number }
interface File extends Blob { name: string }
type Readonly<T> = T;
type Record<Key extends keyof any, Value> = { [Each in Key]: Value };
type Partial<T> = { [Key in keyof T]?: T[Key] };
type Required<T> = { [Key in keyof T]-?: T[Key] };
type ReturnType<F> = F extends (...args: any) => infer Result ? Result : never;
type Pick<T, Kept extends keyof T> = { [Key in Kept]: T[Key] };
type Omit<T, Dropped> = { [Key in keyof T as Key extends Dropped ? never : Key]: T[Key] };
`;

const OPTIONS: ts.CompilerOptions = {
  noLib: true,
  noEmit: true,
  allowJs: true,
  strict: true,
  types: [],
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  moduleDetection: ts.ModuleDetectionKind.Force,
};

export interface Folder {
  checker: ts.TypeChecker;
  entry: ts.SourceFile;
  files: ts.SourceFile[];
  /** The first of each file, since the rest usually follow from it. */
  syntaxFaults: Fault[];
}

export function parseFolder(sources: Record<string, string>, entry: string): Folder {
  const code = Object.entries(sources).filter(([path]) => CODE_FILE.test(path));
  const texts = new Map([
    [GLOBALS_PATH, GLOBALS],
    ...code.map(([path, text]) => [posix.join(ROOT, path), text] as const),
  ]);
  const program = ts.createProgram([...texts.keys()], OPTIONS, hostFor(texts));
  const files = program.getSourceFiles().filter(isOwn);
  const syntaxFaults = files.flatMap((file) =>
    program
      .getSyntacticDiagnostics(file)
      .slice(0, 1)
      .map(({ start, messageText }) =>
        faultAt(file, `Syntax error: ${ts.flattenDiagnosticMessageText(messageText, " ")}`, start),
      ),
  );
  return {
    checker: program.getTypeChecker(),
    entry: program.getSourceFile(ROOT + entry) as ts.SourceFile,
    files,
    syntaxFaults,
  };
}

function hostFor(texts: Map<string, string>): ts.CompilerHost {
  return {
    getSourceFile(path, options) {
      const text = texts.get(path);
      return text === undefined ? undefined : ts.createSourceFile(path, text, options, true);
    },
    fileExists: (path) => texts.has(path),
    readFile: (path) => texts.get(path),
    writeFile: () => undefined,
    getDefaultLibFileName: () => GLOBALS_PATH,
    getCurrentDirectory: () => ROOT,
    getCanonicalFileName: (path) => path,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => "\n",
  };
}

/** Whether the program's author wrote it. */
export function isOwn(node: ts.Node): boolean {
  return node.getSourceFile().fileName !== GLOBALS_PATH;
}

export function pathOf(node: ts.Node): string {
  return posix.relative(ROOT, node.getSourceFile().fileName);
}

export function faultAt(node: ts.Node, message: string, offset: number = node.getStart()): Fault {
  const { line } = node.getSourceFile().getLineAndCharacterOfPosition(offset);
  return { file: pathOf(node), line: line + 1, message };
}

/** Follows imports and re-exports to the symbol that is declared. */
export function declaredSymbol(checker: ts.TypeChecker, symbol: ts.Symbol): ts.Symbol {
  return symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
}

/** The expression inside any `as`, `satisfies` and parentheses. */
export function withoutCasts(node: ts.Expression): ts.Expression {
  const isCast =
    ts.isAsExpression(node) || ts.isSatisfiesExpression(node) || ts.isParenthesizedExpression(node);
  return isCast ? withoutCasts(node.expression) : node;
}
