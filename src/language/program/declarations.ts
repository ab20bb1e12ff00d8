// Reads a program's `__any_connection__` and `__any_hosts__`, without running it.

import ts from "typescript";
import type { z } from "zod";
import type { Fault } from "../../base/errors.ts";
import { faultAt, withoutCasts } from "./folder.ts";

export function readDeclaration<Value>(
  { valueDeclaration }: ts.Symbol,
  { mark, schema }: { mark: string; schema: z.ZodType<Value> },
  entry: ts.SourceFile,
  faults: Fault[],
): Value | undefined {
  const written =
    valueDeclaration && ts.isVariableDeclaration(valueDeclaration) ? valueDeclaration.initializer : undefined;
  const computed: ts.Node[] = written ? [] : [valueDeclaration ?? entry];
  const value = written && literalOf(written, computed);
  if (computed[0]) {
    const fix = "Write out its objects, lists and strings.";
    faults.push(faultAt(computed[0], `${mark} is read without running the program. ${fix}`));
    return undefined;
  }
  const { data, error } = schema.safeParse(value);
  for (const { path, message } of error?.issues ?? [])
    faults.push(faultAt(written ?? entry, `${[mark, ...path].join(".")}: ${message}.`));
  return data;
}

/** Adds to `computed` whatever is no literal. */
function literalOf(written: ts.Expression, computed: ts.Node[]): unknown {
  const node = withoutCasts(written);
  if (ts.isStringLiteralLike(node)) return node.text;
  if (ts.isArrayLiteralExpression(node)) return node.elements.map((item) => literalOf(item, computed));
  if (!ts.isObjectLiteralExpression(node)) return void computed.push(node);
  return Object.fromEntries(
    node.properties.flatMap((property) => {
      if (ts.isPropertyAssignment(property) && "text" in property.name)
        return [[property.name.text, literalOf(property.initializer, computed)]];
      computed.push(property);
      return [];
    }),
  );
}
