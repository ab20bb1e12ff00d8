import { type AnyNode, parse } from "acorn";
import { fullAncestor } from "acorn-walk";
import MagicString from "magic-string";
import { awaitClosing } from "./close-iterators.ts";
import { joinMaps } from "./join-maps.ts";
import { spanKeeper } from "./keep-spans.ts";
import type { ProgramScript } from "./script.ts";
import { positionsOf, wrap } from "./syntax.ts";

/** Makes a bundled CommonJS program ready for a kernel. */
export function toProgramScript(
  bundled: string,
  map: { mappings: string; sources: string[] },
): ProgramScript {
  const tree = parse(bundled, { ecmaVersion: "latest", allowReturnOutsideFunction: true });
  const edits = new MagicString(bundled);
  const keepSpans = spanKeeper(edits, false);
  const mentions = new Set<string>();
  fullAncestor(tree, (node, _state, path) => {
    if (node.type === "Identifier") mentions.add(node.name);
    // A program runs inside a `with`, where QuickJS miscounts its stack at `name?.()` and refuses the whole script.
    if (node.type === "CallExpression" && node.optional && node.callee.type === "Identifier")
      wrap(edits, node.callee, "(0, ", ")");
    keepSpans(node, path as AnyNode[]);
    awaitClosing(node, path as AnyNode[], edits);
  });
  const code = edits.toString();
  return {
    code,
    mentions: [...mentions].sort(),
    positions: joinMaps(positionsOf(edits, code, [map.mappings], map.sources)),
  };
}
