// The import allowlist. It is checked on the source, because the bundler drops an unused import unseen.

import { isBuiltin } from "node:module";
import { posix } from "node:path";
import ts from "typescript";
import type { Fault } from "../../base/errors.ts";
import type { ProgramSource } from "./facts.ts";
import { faultAt, pathOf, ROOT } from "./folder.ts";
import { importedPath, isInLib, isOutside, isRelative, libFolder } from "./paths.ts";
import { parseSpec } from "./spec.ts";

const PACKAGE_PATH = /^(@[\w.-]+\/)?\w[\w.-]*(\/[^\\]*)?$/;

/** Why the program's file `importer` may not import `specifier`, if it may not. */
export function importRefusal(
  specifier: string,
  importer: string,
  source: ProgramSource,
): string | undefined {
  const quoted = JSON.stringify(specifier);
  if (isBuiltin(specifier) || specifier.startsWith("node:")) {
    return `${quoted} is a Node built-in, and programs do not run in Node. Remove it, and use() a tool instead.`;
  }
  if (isRelative(specifier)) {
    const path = importedPath(specifier, importer);
    if (!isOutside(path) || isInLib(path, source.entry)) return undefined;
    const fix = `Put the file in lib/ and import ${libImport(specifier, importer, source)}, or load a program with use().`;
    return `${quoted} is outside the program's folder and the overlay's lib/. ${fix}`;
  }
  if (parseSpec(specifier)?.version !== undefined)
    return `${quoted} is a program. Load it with use(${quoted}).`;
  if (!PACKAGE_PATH.test(specifier) || specifier.split("/").includes("..")) {
    return `${quoted} cannot be imported. Import a file of the program's folder ("./name.ts") or of the overlay's lib/, or an npm package.`;
  }
  if (source.packagesFrom !== undefined) return undefined;
  return `${quoted} is a package, and this program can import only types. Load what it needs with use().`;
}

/** How `importer` would import the file that `specifier` names, if that were in lib/. It is quoted. */
export function libImport(specifier: string, importer: string, { entry }: ProgramSource): string {
  const from = (path: string): string => posix.join(ROOT, path);
  const folder = posix.relative(from(posix.dirname(importer)), from(libFolder(entry))) || ".";
  return JSON.stringify(`${folder}/${posix.basename(specifier)}`);
}

export function importFaults(file: ts.SourceFile, source: ProgramSource, checker: ts.TypeChecker): Fault[] {
  if (file.isDeclarationFile) return [];
  const faults: Fault[] = [];
  const visit = (node: ts.Node): void => {
    const problem = importProblem(node, source, checker) ?? moduleProblem(node, checker);
    if (problem) faults.push(faultAt(node, problem));
    ts.forEachChild(node, visit);
  };
  visit(file);
  return faults;
}

function importProblem(node: ts.Node, source: ProgramSource, checker: ts.TypeChecker): string | undefined {
  const specifier = importedAtRunTime(node, checker);
  if (!specifier) return undefined;
  if (ts.isStringLiteralLike(specifier)) return importRefusal(specifier.text, pathOf(node), source);
  return "Imports are bundled at deploy, so the name must be a plain string. use() takes a computed name.";
}

export function importedAtRunTime(node: ts.Node, checker: ts.TypeChecker): ts.Expression | undefined {
  if (ts.isImportDeclaration(node)) {
    const clause = node.importClause;
    const isTypeOnly = clause?.phaseModifier === ts.SyntaxKind.TypeKeyword;
    return isTypeOnly || (!clause?.name && namesOnlyTypes(clause?.namedBindings))
      ? undefined
      : node.moduleSpecifier;
  }
  if (ts.isExportDeclaration(node)) {
    return node.isTypeOnly || namesOnlyTypes(node.exportClause) ? undefined : node.moduleSpecifier;
  }
  if (ts.isImportEqualsDeclaration(node) && ts.isExternalModuleReference(node.moduleReference)) {
    return node.isTypeOnly ? undefined : node.moduleReference.expression;
  }
  if (!ts.isCallExpression(node)) return undefined;
  const loads =
    node.expression.kind === ts.SyntaxKind.ImportKeyword || isFree(node.expression, "require", checker);
  return loads ? node.arguments[0] : undefined;
}

function namesOnlyTypes(bindings: ts.NamedImportBindings | ts.NamedExportBindings | undefined): boolean {
  if (!bindings || !("elements" in bindings)) return false;
  return bindings.elements.length > 0 && bindings.elements.every(({ isTypeOnly }) => isTypeOnly);
}

/** Whether `node` is the variable `name`, and the program does not declare it. */
function isFree(node: ts.Node, name: string, checker: ts.TypeChecker): boolean {
  if (!ts.isIdentifier(node) || node.text !== name) return false;
  const declarations = checker.resolveName(name, node, ts.SymbolFlags.Value, true)?.declarations ?? [];
  // For CommonJS, the checker makes up declarations at the file and at each use.
  return declarations.every((found) => ts.isSourceFile(found) || ts.isIdentifier(found));
}

/** Module features that would compile, and then leave the listing or a value silently empty. */
function moduleProblem(node: ts.Node, checker: ts.TypeChecker): string | undefined {
  if (ts.isMetaProperty(node) && node.keywordToken === ts.SyntaxKind.ImportKeyword) {
    return "A program has no import.meta, because it is not a file when it runs. Import the data that it needs.";
  }
  const isCommonJs =
    (ts.isExportAssignment(node) && node.isExportEquals) ||
    (ts.isPropertyAccessExpression(node) &&
      (isFree(node.expression, "exports", checker) ||
        (node.name.text === "exports" && isFree(node.expression, "module", checker))));
  return isCommonJs ? 'A program is an ES module. Export with "export function name() {}".' : undefined;
}
