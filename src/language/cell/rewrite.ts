import type { AnyNode, Program } from "acorn";
import { fullAncestor } from "acorn-walk";
import MagicString from "magic-string";
import { awaitClosing } from "../close-iterators.ts";
import { SAVE_SPAN, spanKeeper } from "../keep-spans.ts";
import { parseBounded } from "../parsing/acorn.ts";
import { wrap } from "../syntax.ts";
import { guardConstants } from "./constants.ts";
import { declarationLifter } from "./declarations.ts";
import { guardEarlyReads } from "./early-reads.ts";
import { readsAsObject, returnLastValue } from "./last-value.ts";
import { markPlace } from "./mark-place.ts";
import { NO_USING, Refusal } from "./refusal.ts";

const NO_IMPORTS = 'A cell cannot import. Load a program with use("name@v1"); help() lists them.';

/** Edits a cell's JavaScript into the body of an async function. Every line stays where it was. */
export function rewrite(code: string): { edits: MagicString; declares: string[] } {
  const tree = parseBounded(code, {
    ecmaVersion: "latest",
    ranges: true,
    allowAwaitOutsideFunction: true,
    allowReturnOutsideFunction: true,
    allowImportExportEverywhere: true,
    allowHashBang: false,
  });
  const edits = new MagicString(code);
  refuseModules(tree);
  guardConstants(tree, edits);

  const lifter = declarationLifter(edits);
  const keepSpans = spanKeeper(edits, true);
  fullAncestor(tree, (node, _state, path) => {
    if (node.type === "ImportExpression") throw new Refusal(NO_IMPORTS, node.start);
    if (node.type === "VariableDeclaration" && node.kind.endsWith("using"))
      throw new Refusal(NO_USING, node.start);
    markPlace(node, path as AnyNode[], edits);
    if (node.type === "ExportNamedDeclaration") {
      edits.update(node.start, node.declaration ? node.start + "export".length : node.end, ";");
    }
    lifter.visit(node, path as AnyNode[]);
    keepSpans(node, path as AnyNode[]);
    awaitClosing(node, path as AnyNode[], edits);
  });
  guardEarlyReads(tree, edits);

  const last = tree.body.findLast(({ type }) => type !== "EmptyStatement");
  if (last?.type === "BlockStatement" && readsAsObject(last, code)) wrap(edits, last, "return ", "");
  else returnLastValue(tree.body, edits);

  const isStrict = tree.body.some(
    (statement) => "directive" in statement && statement.directive === "use strict",
  );
  edits.prepend([isStrict ? '"use strict";' : "", SAVE_SPAN, ...lifter.hoists].join(""));
  return { edits, declares: [...lifter.declares] };
}

/** `export` before a declaration is a harmless habit, and is dropped. The rest of the module syntax has no meaning. */
function refuseModules(tree: Program): void {
  for (const statement of tree.body) {
    if (statement.type === "ImportDeclaration" || ("source" in statement && statement.source)) {
      throw new Refusal(NO_IMPORTS, statement.start);
    }
    if (statement.type === "ExportDefaultDeclaration") {
      throw new Refusal("A cell has no default export. Its last expression is its value.", statement.start);
    }
  }
}
