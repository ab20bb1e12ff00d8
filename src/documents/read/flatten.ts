// A page that closes no tag nests thousands deep. The libraries that read it recurse, and take time by its depth.

import { defaultTreeAdapter, type DefaultTreeAdapterTypes as Html, html } from "parse5";

const UNSEEN = new Set(["script", "style", "noscript", "template", "svg", "iframe"]);
const INLINE = /^(span|font|b|i|u|em|strong|small|big)$/;
const WRAPPER = /^(div|center|section|blockquote)$/;
/** Past the first depth an element that only wraps or styles gives way to its children, and past the second any. */
const DEPTH = { wrappers: 80, all: 160 };

/** It also takes out what a reader never sees. */
export function flattened<Parent extends Html.ParentNode>(parent: Parent, depth: number = 0): Parent {
  const pending = parent.childNodes.toReversed();
  parent.childNodes = [];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (!("tagName" in node)) parent.childNodes.push(node);
    else if (UNSEEN.has(node.tagName)) continue;
    else if (!isTooDeep(node, depth)) parent.childNodes.push(flattened(node, depth + 1));
    else {
      const edge = INLINE.test(node.tagName)
        ? []
        : [defaultTreeAdapter.createElement("br", html.NS.HTML, [])];
      for (const child of [...edge, ...node.childNodes.toReversed(), ...edge]) pending.push(child);
    }
  }
  return parent;
}

function isTooDeep({ tagName, childNodes }: Html.Element, depth: number): boolean {
  if (depth <= DEPTH.wrappers || childNodes.length === 0) return false;
  return depth > DEPTH.all || INLINE.test(tagName) || WRAPPER.test(tagName);
}
