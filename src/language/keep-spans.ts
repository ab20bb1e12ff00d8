import type { AnyNode, BlockStatement } from "acorn";
import type MagicString from "magic-string";
import { HOOKS, isFunction, isOutermostForAwait, wrap } from "./syntax.ts";

const SAVED = `${HOOKS}_span`;
const RESTORE = `${HOOKS}.resume(${SAVED});`;

/** Declares what the restores in one async body read. */
export const SAVE_SPAN = `let ${SAVED} = ${HOOKS}.span();`;

/**
 * Makes async code go on in the span in which it paused, wherever it can wake: after an `await`, in a
 * `catch` or `finally`, and in and after a `for await`. No promise is added, so scheduling stays as it was.
 *
 * Call the result for each node, children first. An async `Program` must be given SAVE_SPAN by the caller.
 */
export function spanKeeper(
  edits: MagicString,
  topLevelIsAsync: boolean,
): (node: AnyNode, path: AnyNode[]) => void {
  const restoring = new Set<AnyNode>();

  function claimAsyncBody(path: AnyNode[]): boolean {
    const owner = path.findLast((node) => isFunction(node) || node.type === "StaticBlock");
    if (!owner) return topLevelIsAsync;
    if (!("async" in owner && owner.async)) return false;
    restoring.add(owner);
    return true;
  }

  function restoreAtStart(block: BlockStatement | null | undefined): void {
    if (block) edits.appendLeft(block.start + 1, RESTORE);
  }

  return (node, path) => {
    if (node.type === "AwaitExpression") {
      wrap(edits, node, `${HOOKS}.resume(${HOOKS}.span(), `, ")");
    } else if (node.type === "YieldExpression" && node.argument && claimAsyncBody(path)) {
      // A generator goes on in the span of whoever asks it for more. Around a bare `yield`, a call could run on
      // into the next line.
      wrap(edits, node, `${HOOKS}.first(`, `, ${SAVED} = ${HOOKS}.span())`);
    } else if (node.type === "TryStatement" && claimAsyncBody(path)) {
      restoreAtStart(node.handler?.body);
      restoreAtStart(node.finalizer);
    } else if (node.type === "ForOfStatement" && node.await && claimAsyncBody(path)) {
      wrap(edits, node.body, `{${RESTORE}`, "}");
    } else if (restoring.has(node) && "body" in node) {
      edits.appendLeft(afterDirectives(node.body as BlockStatement), `;${SAVE_SPAN}`);
    }
    if (isOutermostForAwait(node, path)) wrap(edits, node, "{", `;${RESTORE}}`);
  };
}

function afterDirectives(block: BlockStatement): number {
  return block.body.findLast((statement) => "directive" in statement)?.end ?? block.start + 1;
}
