// Which files of the overlay's lib/ a program reaches. It keeps just those, so that no other one can change or fail it.

import ts from "typescript";
import { type Folder, pathOf } from "./folder.ts";
import { importedAtRunTime } from "./imports.ts";
import { findFiles, importedPath, isOutside, isRelative } from "./paths.ts";

/** Paths. Both have all the files of the program's own folder. */
interface Reach {
  /** Through any import, of types too. */
  kept: Set<string>;
  /** Through the imports that are there when it runs. */
  running: Set<string>;
}

type SpecifierAt = (node: ts.Node) => ts.Node | undefined;

export function reachOf({ files, checker }: Folder, sources: Record<string, string>): Reach {
  const paths = Object.keys(sources);
  const parsed = new Map(files.map((file) => [pathOf(file), file]));
  const exists = (path: string): boolean => Object.hasOwn(sources, path);

  function follow(specifierAt: SpecifierAt): Set<string> {
    const reached = new Set(paths.filter((path) => !isOutside(path)));
    if (reached.size === paths.length) return reached;
    // A Set's iterator also reaches what is added meanwhile.
    for (const importer of reached) {
      for (const specifier of specifiersIn(parsed.get(importer), specifierAt).filter(isRelative)) {
        for (const path of findFiles(importedPath(specifier, importer), exists)) reached.add(path);
      }
    }
    return reached;
  }

  return {
    kept: follow((node) => importedAtRunTime(node, checker) ?? importedForTypes(node)),
    running: follow((node) => importedAtRunTime(node, checker)),
  };
}

function specifiersIn(file: ts.SourceFile | undefined, specifierAt: SpecifierAt): string[] {
  const specifiers: string[] = [];
  const visit = (node: ts.Node): void => {
    const specifier = specifierAt(node);
    if (specifier && ts.isStringLiteralLike(specifier)) specifiers.push(specifier.text);
    // JavaScript imports types in its doc comments, which `forEachChild` leaves out.
    if (node.flags & ts.NodeFlags.JavaScriptFile) (node as { jsDoc?: ts.JSDoc[] }).jsDoc?.forEach(visit);
    ts.forEachChild(node, visit);
  };
  if (file) visit(file);
  return specifiers;
}

function importedForTypes(node: ts.Node): ts.Node | undefined {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node) || ts.isJSDocImportTag(node)) {
    return node.moduleSpecifier;
  }
  if (ts.isExternalModuleReference(node)) return node.expression;
  return ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument) ? node.argument.literal : undefined;
}
