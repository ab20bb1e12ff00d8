// The files that the type checker sees: the request's, the standard library and the guest's types.

import { posix } from "node:path";
import { fileURLToPath } from "node:url";
import ts from "typescript";
import { builtFile } from "../../base/paths.ts";

export const OPTIONS: ts.CompilerOptions = {
  lib: [
    "es2024",
    "esnext.iterator",
    "esnext.collection",
    "esnext.array",
    "esnext.temporal",
    "esnext.date",
  ].map((name) => `lib.${name}.d.ts`),
  types: [],
  strict: true,
  useUnknownInCatchVariables: false,
  allowJs: true,
  checkJs: true,
  noEmit: true,
  skipLibCheck: true,
  allowImportingTsExtensions: true,
  resolveJsonModule: true,
  target: ts.ScriptTarget.ES2023,
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  moduleDetection: ts.ModuleDetectionKind.Force,
};

export function withSlashes(path: string): string {
  return path.replaceAll("\\", "/");
}

export const PACKAGE_ROOT = withSlashes(fileURLToPath(builtFile(".."))).slice(0, -1);
const GUEST_FOLDER = `${PACKAGE_ROOT}/runtime`;
export const GUEST_TYPES = `${GUEST_FOLDER}/guest.d.ts`;
export const EFFECT_TYPES = `${GUEST_FOLDER}/effect.d.ts`;
const DEFAULT_LIBRARY = withSlashes(ts.getDefaultLibFilePath(OPTIONS));

/** By path. They are parsed and bound once, which is most of the work of a small check. */
export type FixedFiles = Map<string, ts.SourceFile | undefined>;

export function loadFixedFiles(): FixedFiles {
  const host = ts.createCompilerHost(OPTIONS);
  const program = ts.createProgram([GUEST_TYPES, EFFECT_TYPES], OPTIONS, host);
  return new Map(program.getSourceFiles().map((file) => [file.fileName, file]));
}

/** Neither a program nor a package can bring in the DOM's or Node's globals, which a kernel does not have. */
export function hostFor(texts: Map<string, string>, fixed: FixedFiles, hasDisk: boolean): ts.CompilerHost {
  const isOnDisk = (path: string): boolean =>
    hasDisk && !path.includes("/@types/node/") && posix.dirname(path) !== posix.dirname(DEFAULT_LIBRARY);
  const readFile = (path: string): string | undefined =>
    texts.get(path) ?? (isOnDisk(path) ? ts.sys.readFile(path) : undefined);
  return {
    getSourceFile(path, options) {
      if (fixed.has(path)) return fixed.get(path);
      const text = readFile(path);
      return text === undefined ? undefined : ts.createSourceFile(path, text, options);
    },
    readFile,
    fileExists: (path) => texts.has(path) || (isOnDisk(path) && ts.sys.fileExists(path)),
    realpath: hasDisk ? ts.sys.realpath : undefined,
    writeFile: () => undefined,
    getDefaultLibFileName: () => DEFAULT_LIBRARY,
    getCurrentDirectory: () => "/",
    getCanonicalFileName: (path) => path,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => "\n",
  };
}
