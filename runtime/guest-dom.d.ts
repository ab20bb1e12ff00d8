// HTML and XML documents.

/**
 * Parses HTML as a browser does, or XML. It runs no script and loads nothing. Malformed XML throws `invalid_xml`.
 * A node leaves a kernel, and is printed, as its markup.
 */
declare class DOMParser {
  parseFromString(text: string, type: "text/html" | `${string}xml`): Document;
}

/** Writes a node as XML. */
declare class XMLSerializer {
  serializeToString(node: Node): string;
}

/** The values of `nodeType`. */
declare const Node: Readonly<
  Record<`${"ELEMENT" | "TEXT" | "CDATA_SECTION" | "COMMENT" | "DOCUMENT" | "DOCUMENT_TYPE"}_NODE`, number>
>;

/** It does not follow later changes to the document. */
interface NodeList<Item> extends ReadonlyArray<Item> {
  item(index: number): Item | null;
}

interface Node {
  readonly nodeType: number;
  readonly nodeName: string;
  nodeValue: string | null;
  textContent: string;
  readonly ownerDocument: Document | null;
  readonly parentNode: ParentNode | null;
  readonly parentElement: Element | null;
  readonly childNodes: NodeList<Node>;
  readonly firstChild: Node | null;
  readonly lastChild: Node | null;
  readonly previousSibling: Node | null;
  readonly nextSibling: Node | null;
  readonly previousElementSibling: Element | null;
  readonly nextElementSibling: Element | null;
  hasChildNodes(): boolean;
  contains(other: Node | null): boolean;
  cloneNode(deep?: boolean): this;
  remove(): void;
  before(...nodes: (Node | string)[]): void;
  after(...nodes: (Node | string)[]): void;
  replaceWith(...nodes: (Node | string)[]): void;
}

interface ParentNode extends Node {
  readonly children: NodeList<Element>;
  readonly childElementCount: number;
  readonly firstElementChild: Element | null;
  readonly lastElementChild: Element | null;
  /** In XML, "dc|creator" finds <dc:creator>. So does "creator", unless the document has a <creator>. */
  querySelector(selector: string): Element | null;
  querySelectorAll(selector: string): NodeList<Element>;
  getElementById(id: string): Element | null;
  getElementsByTagName(name: string): NodeList<Element>;
  getElementsByTagNameNS(namespace: string | null, name: string): NodeList<Element>;
  getElementsByClassName(names: string): NodeList<Element>;
  append(...nodes: (Node | string)[]): void;
  prepend(...nodes: (Node | string)[]): void;
  replaceChildren(...nodes: (Node | string)[]): void;
  appendChild<Child extends Node>(node: Child): Child;
  insertBefore<Child extends Node>(node: Child, next: Node | null): Child;
  removeChild<Child extends Node>(child: Child): Child;
  replaceChild<Child extends Node>(node: Node, child: Child): Child;
}

interface Document extends ParentNode {
  readonly documentElement: Element;
  /** HTML always has these two. */
  readonly head: Element;
  readonly body: Element;
  readonly title: string;
  readonly links: NodeList<Element>;
  readonly images: NodeList<Element>;
  readonly forms: NodeList<Element>;
  createElement(name: string): Element;
  createTextNode(text: string): Node;
}

interface Attr {
  readonly name: string;
  readonly value: string;
}

interface Element extends ParentNode, HtmlProperties {
  readonly tagName: string;
  readonly localName: string;
  readonly prefix: string | null;
  readonly namespaceURI: string | null;
  id: string;
  className: string;
  readonly classList: NodeList<string> & {
    contains(name: string): boolean;
    add(...names: string[]): void;
    remove(...names: string[]): void;
  };
  readonly attributes: NodeList<Attr>;
  getAttributeNames(): string[];
  getAttribute(name: string): string | null;
  getAttributeNS(namespace: string | null, name: string): string | null;
  hasAttribute(name: string): boolean;
  setAttribute(name: string, value: string): void;
  removeAttribute(name: string): void;
  /** Without scripts and styles, with a line for each block and a tab between cells. */
  innerText: string;
  innerHTML: string;
  outerHTML: string;
  matches(selector: string): boolean;
  closest(selector: string): Element | null;
}

/** Only in HTML. */
interface HtmlProperties
  extends Record<
      "action" | "alt" | "dateTime" | "lang" | "name" | "rel" | "title" | "type" | "value",
      string
    >,
    Record<"checked" | "disabled" | "hidden" | "multiple" | "required", boolean>,
    Readonly<Record<"rows" | "cells" | "tBodies" | "options", NodeList<Element>>>,
    Readonly<Record<"tHead" | "tFoot" | "caption", Element | null>>,
    Readonly<Record<"colSpan" | "rowSpan" | "rowIndex" | "cellIndex" | "selectedIndex", number>> {
  /** As written. Resolve it with `new URL(link.href, pageUrl)`. */
  href: string;
  src: string;
  readonly text: string;
  readonly selected: boolean;
  /** Text for a <meta>, and nodes for a <template>. */
  readonly content: string | ParentNode | undefined;
  readonly dataset: Record<string, string | undefined>;
  readonly style: Readonly<Record<string, string | undefined>>;
}
