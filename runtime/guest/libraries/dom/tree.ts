// A document is held as parse5's plain records, which cost little fuel. A cell sees a view of each, made on first use.

export const HTML_NAMESPACE = "http://www.w3.org/1999/xhtml";

export interface RawAttribute {
  name: string;
  value: string;
  namespace?: string;
  /** Only parse5 keeps it apart from the name. */
  prefix?: string;
}

export interface Raw {
  /** An element's name, or else its kind, as in "#text". */
  nodeName: string;
  parentNode?: RawParent | null;
  childNodes?: Raw[];
  tagName?: string;
  /** Of text. */
  value?: string;
  isCdata?: boolean;
  /** Of a comment, an instruction or the doctype of XML. */
  data?: string;
  /** Of an instruction or a doctype. */
  name?: string;
  /** Absent in HTML. In XML, the names of the document's elements that have no prefix. */
  xml?: Set<string>;
  /** Where it was last seen among its siblings. */
  index?: number;
  view?: Node;
  derived?: Record<string, unknown> & { changes: number };
}

export interface RawParent extends Raw {
  childNodes: Raw[];
}

export interface RawElement extends RawParent {
  tagName: string;
  attrs: RawAttribute[];
  namespaceURI: string | null;
  /** Of a `<template>`. */
  content?: RawParent;
}

/** How often any tree has changed. */
let changes = 0;

export function noteChange(): void {
  changes += 1;
}

/** Made once until the next change, so that `table.rows[index]` in a loop takes no time. */
export function derived<Value>(raw: Raw, key: string, make: () => Value): Value {
  if (raw.derived?.changes !== changes) raw.derived = { changes };
  raw.derived[key] ??= make();
  return raw.derived[key] as Value;
}

export function isElement(raw: Raw): raw is RawElement {
  return raw.tagName !== undefined;
}

export function isHtml(element: RawElement): boolean {
  return !element.xml && element.namespaceURI === HTML_NAMESPACE;
}

export function newText(value: string): Raw {
  return { nodeName: "#text", value, parentNode: null };
}

export function newElement(tagName: string, xml: Set<string> | undefined): RawElement {
  if (!tagName.includes(":")) xml?.add(tagName);
  const namespaceURI = xml ? null : HTML_NAMESPACE;
  return { nodeName: tagName, tagName, attrs: [], namespaceURI, childNodes: [], parentNode: null, xml };
}

export function withoutPrefix(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

export function nameOf({ prefix, name }: RawAttribute): string {
  return prefix ? `${prefix}:${name}` : name;
}

/** In an HTML document, `name` must be in lower case. */
export function attributeOf(element: RawElement, name: string): RawAttribute | undefined {
  const { attrs } = element;
  const isForeign = !element.xml && element.namespaceURI !== HTML_NAMESPACE;
  for (let index = 0; index < attrs.length; index++) {
    const attribute = attrs[index] as RawAttribute;
    if ((isForeign ? nameOf(attribute).toLowerCase() : attribute.name) === name) return attribute;
  }
  return undefined;
}

export function textIn(raw: Raw): string {
  const { childNodes } = raw;
  if (!childNodes) return raw.value ?? "";
  return childNodes.length === 1 ? textIn(childNodes[0] as Raw) : childNodes.map(textIn).join("");
}

/** The first `limit` elements below `root` that pass `test`, in the document's order. */
export function elementsIn(
  root: RawParent,
  test: (element: RawElement) => boolean,
  limit: number = Number.POSITIVE_INFINITY,
): RawElement[] {
  const found: RawElement[] = [];
  function visit({ childNodes }: RawParent): boolean {
    for (let index = 0; index < childNodes.length; index++) {
      const child = childNodes[index] as RawElement;
      if (child.tagName === undefined) continue;
      if ((test(child) && found.push(child) === limit) || visit(child)) return true;
    }
    return false;
  }
  visit(root);
  return found;
}

export function childrenNamed(parent: RawParent, ...names: string[]): RawElement[] {
  return parent.childNodes.filter((child) => names.includes(child.nodeName)) as RawElement[];
}

export function indexOf(raw: Raw): number {
  const siblings = raw.parentNode?.childNodes ?? [];
  const { index } = raw;
  if (index === undefined) for (const [at, sibling] of siblings.entries()) sibling.index = at;
  else if (siblings[index] !== raw) raw.index = siblings.indexOf(raw);
  return raw.index ?? -1;
}

export function siblingOf(raw: Raw, step: 1 | -1): Raw | undefined {
  return raw.parentNode?.childNodes[indexOf(raw) + step];
}

export function elementBeside(raw: Raw, step: 1 | -1): RawElement | undefined {
  let sibling = siblingOf(raw, step);
  while (sibling && !isElement(sibling)) sibling = siblingOf(sibling, step);
  return sibling;
}

export function contains(outer: Raw, inner: Raw): boolean {
  for (let raw: Raw | null | undefined = inner; raw; raw = raw.parentNode) if (raw === outer) return true;
  return false;
}

export function detach(raw: Raw): void {
  raw.parentNode?.childNodes.splice(indexOf(raw), 1);
  raw.parentNode = null;
  noteChange();
}

/** Moves `nodes` to before `next`, or to the end. A fragment stands for its children. */
export function insert(parent: RawParent, nodes: Raw[], next?: Raw): void {
  const moved = nodes.flatMap((raw) =>
    raw.nodeName === "#document-fragment" ? (raw.childNodes ?? []) : raw,
  );
  if (moved.some((raw) => contains(raw, parent)))
    throw new DOMException("A node cannot be put inside itself.", "HierarchyRequestError");
  let before = next;
  while (before && moved.includes(before)) before = siblingOf(before, 1);
  for (const raw of moved) {
    detach(raw);
    raw.index = before ? indexOf(before) : parent.childNodes.length;
    raw.parentNode = parent;
    parent.childNodes.splice(raw.index, 0, raw);
  }
}

export function replaceChildren(parent: RawParent, nodes: Raw[]): void {
  for (const child of parent.childNodes.splice(0)) child.parentNode = null;
  noteChange();
  insert(parent, nodes);
}

export function copyOf(raw: Raw, isDeep: boolean, parentNode: RawParent | null = null): Raw {
  const copy = { ...raw, parentNode, view: undefined, derived: undefined } as RawElement;
  if (copy.attrs) copy.attrs = copy.attrs.map((attribute) => ({ ...attribute }));
  if (copy.content) copy.content = copyOf(copy.content, isDeep) as RawParent;
  if (copy.childNodes)
    copy.childNodes = isDeep ? copy.childNodes.map((child) => copyOf(child, true, copy)) : [];
  return copy;
}
