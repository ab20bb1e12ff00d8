// A lifted `const`, `let` or `class` is an ordinary variable, which reads as `undefined` before its declaration.

import type { AnyNode, Identifier, Program } from "acorn";
import { ancestor } from "acorn-walk";
import { analyze } from "eslint-scope";
import type MagicString from "magic-string";
import { HOOKS, isFunction } from "../syntax.ts";
import { namesIn } from "./declarations.ts";

/** A top-level statement, or one declarator of it. */
interface Part {
  node: AnyNode;
  statement: AnyNode;
  declares: string[];
  isLexical: boolean;
  /** Its code runs when it is called, and not where it stands. */
  isDeferred: boolean;
  reads: Read[];
}

interface Read {
  identifier: Identifier;
  parent: AnyNode;
  /** It starts what follows a `new`, which would take the first call there for its own. */
  isConstructed: boolean;
}

/** Makes a read throw if it comes before the declaration, unless an earlier cell has given the name a value. */
export function guardEarlyReads(tree: Program, edits: MagicString): void {
  const early = [...earlyReads(tree.body.flatMap(partsOf))].filter(([read]) => takesValue(read));
  if (early.length === 0) return;

  const { scopes } = analyze(tree as never, { ecmaVersion: 2022, sourceType: "module" });
  const ofTopLevel = new Set<unknown>(
    scopes
      .filter((scope) => scope.type === "module")
      .flatMap((scope) => scope.variables)
      .flatMap((variable) => variable.references.map((reference) => reference.identifier)),
  );
  for (const [{ identifier, parent }, declaration] of early) {
    if (!ofTopLevel.has(identifier)) continue;
    const { name, start, end } = identifier;
    const isDeclared = `${name}${HOOKS}_declared`;
    const message = `'${name}' is read before its declaration. Move the declaration up.`;
    const check = `${name} === void 0 && !${isDeclared} && (() => { throw new ReferenceError("${message}") })()`;
    const key = parent.type === "Property" && parent.shorthand ? `${name}: ` : "";
    edits.update(start, end, `${key}${HOOKS}.first(${name}, ${check})`);
    markDeclared(declaration, isDeclared, edits);
  }
}

/** A later declarator of the same statement may already run a read. A function or a class must keep its name. */
function markDeclared({ node, statement }: Part, flag: string, edits: MagicString): void {
  edits.appendLeft(statement.end, `;var ${flag} = true;`);
  const declaration = withoutExport(statement);
  if (declaration.type !== "VariableDeclaration") return;
  const next = declaration.declarations.find(
    ({ start, init }) => start >= node.end && init && !isFunction(init) && init.type !== "ClassExpression",
  );
  // It has no closing part, since other edits have already ended the statement there.
  if (next?.init) edits.prependRight(next.init.start, `!(${flag} = true) ? 0 : `);
}

function withoutExport(statement: AnyNode): AnyNode {
  return (statement.type === "ExportNamedDeclaration" && statement.declaration) || statement;
}

function partsOf(statement: AnyNode): Part[] {
  const node = withoutExport(statement);
  const part = (own: AnyNode, declares: string[], isLexical: boolean, isDeferred: boolean): Part => ({
    node: own,
    statement,
    declares,
    isLexical,
    isDeferred,
    reads: readsIn(own),
  });
  if (node.type === "VariableDeclaration") {
    return node.declarations.map((each) =>
      part(each, namesIn(each.id), node.kind !== "var", Boolean(each.init && isFunction(each.init))),
    );
  }
  if (node.type === "FunctionDeclaration" || node.type === "ClassDeclaration")
    return [part(node, namesIn(node.id), node.type === "ClassDeclaration", true)];
  return [part(node, [], false, false)];
}

function readsIn(node: AnyNode): Read[] {
  const reads: Read[] = [];
  const constructed = new Set<number>();
  ancestor(node, {
    Identifier(identifier, _state, path) {
      reads.push({ identifier, parent: path.at(-2) as AnyNode, isConstructed: false });
    },
    NewExpression: ({ callee }) => void constructed.add(callee.start),
  });
  for (const read of reads) read.isConstructed = constructed.has(read.identifier.start);
  return reads;
}

/** The reads that may run before their declaration, each with that. A function may run from its first mention on. */
function earlyReads(parts: Part[]): Map<Read, Part> {
  const declarations = new Map(parts.flatMap((part) => part.declares.map((name) => [name, part] as const)));
  const early = new Map<Read, Part>();
  const entered = new Set<Part>();
  function visit(read: Read, runsAt: number): void {
    const part = declarations.get(read.identifier.name);
    if (part?.isLexical && runsAt < part.node.end) early.set(read, part);
    if (!part?.isDeferred || entered.has(part)) return;
    entered.add(part);
    for (const inner of part.reads) visit(inner, runsAt);
  }
  for (const { reads } of parts.filter(({ isDeferred }) => !isDeferred))
    for (const read of reads) visit(read, read.identifier.start);
  return early;
}

/** `typeof x`, `x ?? 0` and `x || 0` ask whether an earlier cell gave a value. The others have no room for a call. */
function takesValue({ identifier, parent, isConstructed }: Read): boolean {
  if (parent.type === "UnaryExpression") return parent.operator !== "typeof";
  if (parent.type === "LogicalExpression") return parent.operator === "&&" || parent.left !== identifier;
  return !isConstructed && parent.type !== "UpdateExpression";
}
