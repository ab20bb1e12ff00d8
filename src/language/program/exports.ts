import ts from "typescript";
import { z } from "zod";
import { declarationSchema, hostsSchema } from "../../base/connections.ts";
import type { Fault } from "../../base/errors.ts";
import { readDeclaration } from "./declarations.ts";
import { readDocstring } from "./docstring.ts";
import type { MethodFacts, ProgramFacts } from "./facts.ts";
import { declaredSymbol, type Folder, faultAt, withoutCasts } from "./folder.ts";
import { buriedMethods, KIND_CHOICES, readMethod } from "./methods.ts";

const MARK = "__any_tool__";
const LISTING_MARK = "__any_listing__";
const MARK_FIX = `Write: export const ${MARK} = true;`;

/** Reads what a program offers from its exports, without running it. */
export function readFacts({ checker, entry }: Folder, faults: Fault[]): ProgramFacts {
  const moduleSymbol = checker.getSymbolAtLocation(entry);
  const exported = moduleSymbol ? checker.getExportsOfModule(moduleSymbol) : [];
  const markStatement = entry.statements.find(declaresMark);
  const mark = exported.find(({ name }) => name === MARK);
  if (markStatement && !mark) faults.push(faultAt(markStatement, `${MARK} is not exported. ${MARK_FIX}`));
  const isTool = mark !== undefined && readMark(declaredSymbol(checker, mark), entry, faults);
  const doc = readDocstring(entry, markStatement, faults);

  const methods: MethodFacts[] = [];
  for (const symbol of inSourceOrder(exported.filter(isValue), entry)) {
    const method = readMethod(checker, symbol, faults);
    const declaration = declaredSymbol(checker, symbol).declarations?.[0];
    const buried = isTool && !method ? buriedMethods(checker, symbol) : [];
    const problem = exportProblem(symbol.name, method, { isTool, isDeclaredHere: !!declaration, buried });
    const place = declaration && !ts.isSourceFile(declaration) ? declaration : symbol.declarations?.[0];
    if (problem) faults.push(faultAt(place ?? entry, problem));
    if (method) methods.push(method);
  }
  if (isTool) faults.push(...foreignStars(checker, entry));
  const declared = <Value>(mark: string, schema: z.ZodType<Value>): Value | undefined => {
    const symbol = exported.find(({ name }) => name === mark);
    return symbol && readDeclaration(declaredSymbol(checker, symbol), { mark, schema }, entry, faults);
  };
  const connection = declared("__any_connection__", declarationSchema);
  const hosts = declared("__any_hosts__", hostsSchema);
  const isBrief = declared(LISTING_MARK, z.literal("summary")) !== undefined;
  return {
    doc,
    isTool,
    ...(isBrief && { isBrief }),
    methods,
    ...(connection && { connection }),
    ...(hosts && { hosts }),
  };
}

function exportProblem(
  name: string,
  method: MethodFacts | undefined,
  { isTool, isDeclaredHere, buried }: { isTool: boolean; isDeclaredHere: boolean; buried: string[] },
): string | undefined {
  if (name === "then") return 'An export named "then" makes the program look like a promise. Rename it.';
  if (!isTool || name.startsWith("_") || name === "main") return undefined;
  if (name === "default") return "A tool has no default export. Export each method by its name.";
  if (method?.kind || method?.isClass) return undefined;
  if (method)
    return `${name}() is a public method with no kind. Add to its doc comment one of ${KIND_CHOICES}.`;
  if (buried.length > 0) {
    return (
      `${name}.${buried[0]}() is inside an object, so it cannot be listed. ` +
      'Export it by its own name, or return the object from a "@span setup" method.'
    );
  }
  if (isDeclaredHere) return undefined;
  return (
    `"${name}" is not declared in the program's own files, so it cannot be listed. ` +
    'Wrap it in a function with a doc comment and a @span, or write "export type" if it is a type.'
  );
}

function isValue({ declarations }: ts.Symbol): boolean {
  return !declarations?.some(ts.isTypeOnlyImportOrExportDeclaration);
}

/** The checker lists function declarations first. What comes through `export *` has no place, and goes last. */
function inSourceOrder(symbols: ts.Symbol[], entry: ts.SourceFile): ts.Symbol[] {
  const offset = ({ declarations }: ts.Symbol): number =>
    declarations?.find((node) => node.getSourceFile() === entry)?.pos ?? entry.end;
  return symbols.toSorted((a, b) => offset(a) - offset(b));
}

function declaresMark(statement: ts.Statement): boolean {
  if (!ts.isVariableStatement(statement)) return false;
  return statement.declarationList.declarations.some(({ name }) => name.getText() === MARK);
}

function readMark({ valueDeclaration }: ts.Symbol, entry: ts.SourceFile, faults: Fault[]): boolean {
  const written =
    valueDeclaration && ts.isVariableDeclaration(valueDeclaration) && valueDeclaration.initializer;
  const value = written && withoutCasts(written);
  if (value && value.kind === ts.SyntaxKind.TrueKeyword) return true;
  if (value && value.kind === ts.SyntaxKind.FalseKeyword) return false;
  const message = `${MARK} is read without running the program, so it must be true or false. ${MARK_FIX}`;
  faults.push(faultAt(valueDeclaration ?? entry, message));
  return false;
}

function foreignStars(checker: ts.TypeChecker, entry: ts.SourceFile): Fault[] {
  return entry.statements.filter(ts.isExportDeclaration).flatMap((statement) => {
    const { exportClause, isTypeOnly, moduleSpecifier } = statement;
    if (exportClause || isTypeOnly || !moduleSpecifier) return [];
    if (checker.getSymbolAtLocation(moduleSpecifier)) return [];
    const message =
      `What ${moduleSpecifier.getText()} exports is not declared in the program's own files, ` +
      "so it cannot be listed. Export functions of your own that call it.";
    return [faultAt(statement, message)];
  });
}
