import type { AnyNode } from "acorn";
import type MagicString from "magic-string";
import type { Positions } from "./script.ts";

/** The guest global through which rewritten code reaches the prelude. Stored code names it, so it stays. */
export const HOOKS = "__anyrt";

export function isFunction(node: AnyNode): boolean {
  return (
    node.type === "FunctionDeclaration" ||
    node.type === "FunctionExpression" ||
    node.type === "ArrowFunctionExpression"
  );
}

/** Whether it is a `for await` with all its labels, which `continue` needs right on the loop. */
export function isOutermostForAwait(node: AnyNode, path: AnyNode[]): boolean {
  return isForAwait(node) && path.at(-2)?.type !== "LabeledStatement";
}

function isForAwait(node: AnyNode): boolean {
  return node.type === "LabeledStatement"
    ? isForAwait(node.body)
    : node.type === "ForOfStatement" && node.await;
}

/**
 * Puts text around a node. Wrap inner nodes before outer ones: an outer wrap then lands outside them, also
 * where both start or end at one place.
 */
export function wrap(
  edits: MagicString,
  node: { start: number; end: number },
  open: string,
  close: string,
): void {
  edits.prependRight(node.start, open);
  edits.appendLeft(node.end, close);
}

/** The positions of the edited code, followed back through the `earlier` maps. */
export function positionsOf(
  edits: MagicString,
  code: string,
  earlier: string[],
  sources: string[],
): Positions {
  const { mappings } = edits.generateMap({ hires: "boundary" });
  const astral: Positions["astral"] = [];
  if (/[\u{10000}-\u{10ffff}]/u.test(code)) {
    for (const [line, text] of code.split("\n").entries()) {
      for (const { index } of text.matchAll(/[\u{10000}-\u{10ffff}]/gu)) astral.push([line + 1, index]);
    }
  }
  return { maps: [mappings, ...earlier], sources, astral };
}
