// Elements are matched by their local names, since each writer chooses its own prefixes.

import { DomUtils, parseDocument } from "htmlparser2";

export type XmlElement = ReturnType<typeof DomUtils.getElementsByTagName>[number];
type Parent = Pick<XmlElement, "children"> | undefined;

export function localName(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

/** No DTD is read, so no entity can grow or reach outside. */
export function parseXml(text: string): Parent {
  return parseDocument(text, { xmlMode: true });
}

export function descendants(parent: Parent, ...names: string[]): XmlElement[] {
  return DomUtils.findAll(({ name }) => names.includes(localName(name)), parent?.children ?? []);
}

export function children(parent: Parent, ...names: string[]): XmlElement[] {
  return (parent?.children ?? []).filter(
    (node): node is XmlElement => "attribs" in node && names.includes(localName(node.name)),
  );
}

export function textIn(element: XmlElement | undefined): string {
  return element ? DomUtils.textContent(element) : "";
}

export function markupIn(element: XmlElement): string {
  return DomUtils.getInnerHTML(element, { xmlMode: true });
}
