import type { Element, Nodes, Root } from "hast";
import { fromParse5 } from "hast-util-from-parse5";
import { parse, parseFragment } from "parse5";
import { flattened } from "./flatten.ts";
import type { Tree } from "./reading.ts";
import { elementsIn, wordsIn } from "./tree.ts";

const UNREAD = new Set(["base", "title"]);
const LINKS = { a: "href", img: "src" } as Record<string, string | undefined>;

export function readHtml(html: string, url: string | undefined): Tree {
  const root = fromParse5(flattened(parse(html))) as Root;
  const [head] = elementsIn(root, "head");
  const [title] = head ? elementsIn(head, "title") : [];
  const [base] = elementsIn(root, "base");
  const start = URL.parse(String(base?.properties.href ?? ""), url)?.href ?? url;
  return { title: (title && wordsIn(title)) || undefined, root: cleaned(root, start) };
}

export function fragmentOf(html: string, url?: string): Root {
  return cleaned(fromParse5(flattened(parseFragment(html))) as Root, url);
}

/** Without what a reader does not see, and with links that work from anywhere. */
function cleaned<Node extends Nodes>(node: Node, url: string | undefined): Node {
  if (node.type === "element") mendLink(node, url);
  // Markdown has no raised digits, and 10<sup>6</sup> must not read as 106.
  if (node.type === "element" && node.tagName === "sup" && /^\^/.test(wordsIn(node)))
    node.children.unshift({ type: "text", value: "^" });
  if (!("children" in node)) return node;
  node.children = node.children
    .filter((child) => child.type === "text" || (child.type === "element" && !UNREAD.has(child.tagName)))
    .map((child) => cleaned(child, url)) as Element[];
  return node;
}

function mendLink(element: Element, url: string | undefined): void {
  const key = LINKS[element.tagName];
  if (typeof key !== "string") return;
  const given = String(element.properties[key] ?? "").trim();
  const address = URL.parse(given, url);
  if (given && !/^(data|javascript|vbscript):/.test(address?.protocol ?? "")) {
    element.properties[key] = address?.href ?? given;
    return;
  }
  const { alt } = element.properties;
  if (alt) element.children = [{ type: "text", value: `(image: ${alt})` }];
  element.tagName = "span";
}
