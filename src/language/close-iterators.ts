import type { AnyNode } from "acorn";
import type MagicString from "magic-string";
import { HOOKS, isOutermostForAwait, wrap } from "./syntax.ts";

/** The promise of the iterator's `return`, once the loop has been left early. */
const CLOSING = `${HOOKS}_closing`;

/**
 * A function from an iterable to one that notes its closing, on one line. QuickJS also closes an iterator that has
 * ended, which the language does not. A synchronous iterator has closed when its `return` has.
 */
const NOTING = `((source, { Promise, Symbol } = globalThis) => {
  const iterator = source?.[Symbol.asyncIterator]?.();
  let isOpen = false;
  const next = () => {
    const step = Promise.resolve(iterator.next());
    isOpen = false;
    step.then((result) => { isOpen = !result?.done }, () => {});
    return step;
  };
  const close = () => {
    if (isOpen && iterator.return) ${CLOSING} = Promise.resolve(iterator.return());
    return {};
  };
  return iterator ? { [Symbol.asyncIterator]: () => ({ next, return: close }) } : source;
})`.replace(/\n */g, " ");

/** As the language has it, an error from the loop's body wins over one from the closing. */
const AWAIT_CLOSING =
  `catch (error) { ${CLOSING} &&= ${CLOSING}.catch(() => {}); throw error } ` +
  `finally { if (${CLOSING}) ${HOOKS}.resume(${HOOKS}.span(), await ${CLOSING}) }`;

/**
 * QuickJS leaves a `for await` without waiting for its iterator to close, so the code after the loop would overtake
 * a generator's `finally`, and miss its error. Call this for each node, children first, and after the span keeper.
 */
export function awaitClosing(node: AnyNode, path: AnyNode[], edits: MagicString): void {
  if (node.type === "ForOfStatement" && node.await) wrap(edits, node.right, `${NOTING}((`, "))");
  if (isOutermostForAwait(node, path)) wrap(edits, node, `{let ${CLOSING}; try {`, `} ${AWAIT_CLOSING}}`);
}
