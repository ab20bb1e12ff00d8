// What a cell sees of a node that has children, and of a document.
import { listOf, NodeView, rawOf, rawsOf, sharedList, view, wordsOf } from "./node.ts";
import { testFor } from "./select.ts";
import {
  attributeOf,
  childrenNamed,
  detach,
  elementsIn,
  insert,
  isElement,
  isHtml,
  newElement,
  newText,
  type Raw,
  type RawElement,
  type RawParent,
  replaceChildren,
  textIn,
  withoutPrefix,
} from "./tree.ts";

export function checkedName(name: string): string {
  if (/^[^\s"'<>/=#&]+$/.test(name)) return name;
  throw new DOMException(`${JSON.stringify(name)} is not a valid name.`, "InvalidCharacterError");
}

export class ParentView<Of extends RawParent = RawParent> extends NodeView<Of> {
  get children(): readonly Node[] {
    return sharedList(this.raw, "children", () => this.raw.childNodes.filter(isElement));
  }

  get childElementCount(): number {
    return this.children.length;
  }

  get firstElementChild(): Node | null {
    return view(this.raw.childNodes.find(isElement));
  }

  get lastElementChild(): Node | null {
    return view(this.raw.childNodes.findLast(isElement));
  }

  querySelector(selector: string): Node | null {
    return view(elementsIn(this.raw, testFor(selector, this.raw), 1)[0]);
  }

  querySelectorAll(selector: string): Node[] {
    return listOf(elementsIn(this.raw, testFor(selector, this.raw)));
  }

  getElementById(id: string): Node | null {
    return view(elementsIn(this.raw, (element) => attributeOf(element, "id")?.value === `${id}`, 1)[0]);
  }

  getElementsByTagName(name: string): readonly Node[] {
    const lower = name.toLowerCase();
    const isNamed = (element: RawElement): boolean =>
      element.tagName === (isHtml(element) ? lower : name) || name === "*";
    return sharedList(this.raw, `<${name}`, () => elementsIn(this.raw, isNamed));
  }

  getElementsByTagNameNS(namespace: string | null, name: string): Node[] {
    const isNamed = ({ namespaceURI, tagName }: RawElement): boolean =>
      (namespace === "*" || namespaceURI === (namespace || null)) &&
      (name === "*" || withoutPrefix(tagName) === name);
    return listOf(elementsIn(this.raw, isNamed));
  }

  getElementsByClassName(names: string): readonly Node[] {
    const wanted = wordsOf(names);
    const hasAll = (element: RawElement): boolean => {
      const own = wordsOf(attributeOf(element, "class")?.value ?? "");
      return wanted.length > 0 && wanted.every((name) => own.includes(name));
    };
    return sharedList(this.raw, `.${names}`, () => elementsIn(this.raw, hasAll));
  }

  append(...nodes: unknown[]): void {
    insert(this.raw, rawsOf(nodes));
  }

  prepend(...nodes: unknown[]): void {
    insert(this.raw, rawsOf(nodes), this.raw.childNodes[0]);
  }

  replaceChildren(...nodes: unknown[]): void {
    replaceChildren(this.raw, rawsOf(nodes));
  }

  appendChild(node: Node): Node {
    return this.insertBefore(node, null);
  }

  insertBefore(node: Node, next: Node | null): Node {
    insert(this.raw, [rawOf(node)], next ? this.#child(next) : undefined);
    return node;
  }

  removeChild(child: Node): Node {
    detach(this.#child(child));
    return child;
  }

  replaceChild(node: Node, child: Node): Node {
    this.insertBefore(node, child);
    return node === child ? child : this.removeChild(child);
  }

  #child(node: Node): Raw {
    const raw = rawOf(node);
    if (raw.parentNode === this.raw) return raw;
    throw new DOMException("That node is not a child of this one.", "NotFoundError");
  }
}

export class DocumentView extends ParentView {
  get documentElement(): Node | null {
    return this.firstElementChild;
  }

  get head(): Node | null {
    return this.#part("head");
  }

  get body(): Node | null {
    return this.#part("body", "frameset");
  }

  /** In a feed, that of the feed. */
  get title(): string {
    const isTitle = (element: RawElement): boolean =>
      element.tagName === "title" && (element.xml !== undefined || isHtml(element));
    const [title] = elementsIn(this.raw, isTitle, 1);
    return title ? wordsOf(textIn(title)).join(" ") : "";
  }

  get links(): Node[] {
    return this.querySelectorAll("a[href], area[href]");
  }

  get images(): readonly Node[] {
    return this.getElementsByTagName("img");
  }

  get forms(): readonly Node[] {
    return this.getElementsByTagName("form");
  }

  createElement(name: string): Node | null {
    const { xml } = this.raw;
    return view(newElement(checkedName(xml ? name : name.toLowerCase()), xml));
  }

  createTextNode(text: string): Node | null {
    return view(newText(`${text}`));
  }

  #part(...names: string[]): Node | null {
    const [root] = childrenNamed(this.raw, "html");
    return view(root && childrenNamed(root, ...names)[0]);
  }
}
