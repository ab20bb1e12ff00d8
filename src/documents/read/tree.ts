import type { Element, Nodes } from "hast";

const BREAKING = /^(br|p|div|li|td|th|tr|h\d)$/;

/** In the document's order, those inside each other too. */
export function elementsIn(node: Nodes, tagName: string, found: Element[] = []): Element[] {
  for (const child of "children" in node ? node.children : []) {
    if (child.type === "element" && child.tagName === tagName) found.push(child);
    elementsIn(child, tagName, found);
  }
  return found;
}

/** Its text on one line. A raised digit is set apart, so that a footnote's mark never joins a number. */
export function wordsIn(node: Nodes): string {
  const textIn = (inner: Nodes): string => {
    if (inner.type === "text") return inner.value;
    if (inner.type !== "element" && inner.type !== "root") return "";
    const text = inner.children.map(textIn).join("");
    if (inner.type === "root") return text;
    if (/display:\s*none/i.test(String(inner.properties.style))) return "";
    if (inner.tagName === "sup") return /^\[.*\]$/.test(text) ? "" : text.replace(/^(?=\d)/, "^");
    return BREAKING.test(inner.tagName) ? ` ${text} ` : text;
  };
  return textIn(node).replace(/\s+/g, " ").trim();
}
