// What `help` says of the globals comes from their declarations in runtime/, so that the two cannot differ.

import { readdirSync, readFileSync } from "node:fs";
import ts from "typescript";
import type { Declared, Globals } from "../src/catalog/globals.ts";

const RUNTIME = new URL("../runtime/", import.meta.url);

/** With its doc comment, and without the comments that are for this project's readers. */
function textOf(node: ts.Node): string {
  const lines = node.getFullText().split("\n");
  const kept = lines.filter((line) => line.trim() !== "" && !line.trim().startsWith("//"));
  const indent = /^ */.exec(kept[0] ?? "")?.[0] ?? "";
  return kept.map((line) => line.replace(indent, "").replace(/^declare /, "")).join("\n");
}

function declarationIn(statement: ts.Statement): ts.NamedDeclaration {
  const first = ts.isVariableStatement(statement) && statement.declarationList.declarations[0];
  return first || (statement as ts.DeclarationStatement);
}

function membersOf(node: ts.Node | undefined): readonly ts.NamedDeclaration[] {
  if (!node) return [];
  if (ts.isVariableDeclaration(node)) return membersOf(node.type);
  const hasMembers =
    ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node) || ts.isTypeLiteralNode(node);
  return hasMembers ? node.members : [];
}

/** `builtIn` names the language's own globals. */
export function describeGlobals(builtIn: string[]): Globals {
  const declared = new Map<string, Declared>();
  for (const file of readdirSync(RUNTIME).filter((name) => /^guest.*\.d\.ts$/.test(name))) {
    const source = readFileSync(new URL(file, RUNTIME), "utf8");
    for (const statement of ts.createSourceFile(file, source, ts.ScriptTarget.Latest, true).statements) {
      const declaration = declarationIn(statement);
      const name = (declaration.name as ts.Identifier).text.replace(/Constructor$/, "");
      const entry = declared.get(name) ?? { text: "", isGlobal: false, members: [] };
      entry.text = `${entry.text}\n${textOf(statement)}`.trim();
      entry.isGlobal ||= !ts.isInterfaceDeclaration(statement) && !ts.isTypeAliasDeclaration(statement);
      for (const member of membersOf(declaration))
        if (member.name) entry.members.push([member.name.getText(), textOf(member)]);
      declared.set(name, entry);
    }
  }
  return { builtIn, declared: Object.fromEntries(declared) };
}
