// What a cell sees of any node.
import { outerMarkup } from "./markup.ts";
import {
  contains,
  copyOf,
  derived,
  detach,
  elementBeside,
  insert,
  isElement,
  isHtml,
  newText,
  noteChange,
  type Raw,
  type RawParent,
  replaceChildren,
  siblingOf,
  textIn,
} from "./tree.ts";

const NODE_TYPES: Record<string, number> = {
  "#text": 3,
  "#instruction": 7,
  "#comment": 8,
  "#document": 9,
  "#documentType": 10,
  "#document-fragment": 11,
};

/** The class for each `nodeName`, and for "xml" and "html" elements. index.ts fills it. */
export const VIEWS: Record<string, new (raw: never) => object> = {};

export function view<View extends Node = Node>(raw: Raw | null | undefined): View | null {
  if (!raw) return null;
  if (!raw.view) {
    const View = VIEWS[isElement(raw) ? (raw.xml ? "xml" : "html") : raw.nodeName] ?? NodeView;
    raw.view = new View(raw as never) as Node;
  }
  return raw.view as View;
}

export class List<Item> extends Array<Item> {
  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }

  item(index: number): Item | null {
    return this[index] ?? null;
  }
}

export function listOf<View extends Node = Element>(raws: Raw[]): List<View> {
  const list = new List<View>();
  for (let index = 0; index < raws.length; index++) list[index] = view(raws[index]) as View;
  return list;
}

/** Frozen, since later callers get the same list. */
export function sharedList(raw: Raw, key: string, find: () => Raw[]): readonly Node[] {
  return derived(raw, key, () => Object.freeze(listOf(find())));
}

export function wordsOf(text: string): string[] {
  return text.match(/[^ \t\n\f\r]+/g) ?? [];
}

export function rawOf(node: unknown): Raw {
  if (node instanceof NodeView) return node.raw;
  throw new TypeError("This takes a node, such as one from querySelector() or createElement().");
}

export function rawsOf(nodes: unknown[]): Raw[] {
  return nodes.map((node) => (node instanceof NodeView ? node.raw : newText(`${node}`)));
}

export class NodeView<Of extends Raw = Raw> {
  readonly #raw: Of;

  constructor(raw: Of) {
    this.#raw = raw;
  }

  get raw(): Of {
    return this.#raw;
  }

  get [Symbol.toStringTag](): string {
    return "Node";
  }

  get nodeType(): number {
    return this.#raw.isCdata ? 4 : isElement(this.#raw) ? 1 : (NODE_TYPES[this.#raw.nodeName] as number);
  }

  get nodeName(): string {
    const raw = this.#raw;
    if (isElement(raw)) return isHtml(raw) ? raw.tagName.toUpperCase() : raw.tagName;
    return raw.isCdata ? "#cdata-section" : (raw.name ?? raw.nodeName);
  }

  get nodeValue(): string | null {
    return this.#raw.value ?? this.#raw.data ?? null;
  }

  set nodeValue(text: string | null) {
    if (!this.#raw.childNodes) this.textContent = text;
  }

  get textContent(): string {
    return this.#raw.data ?? textIn(this.#raw);
  }

  set textContent(given: string | null) {
    const [raw, text] = [this.#raw, `${given ?? ""}`];
    if (raw.childNodes) replaceChildren(raw as RawParent, text ? [newText(text)] : []);
    else raw[raw.nodeName === "#text" ? "value" : "data"] = text;
    noteChange();
  }

  get ownerDocument(): Node | null {
    let above = this.#raw.parentNode;
    while (above && above.nodeName !== "#document") above = above.parentNode;
    return view(above);
  }

  get parentNode(): Node | null {
    return view(this.#raw.parentNode);
  }

  get parentElement(): Node | null {
    return this.#raw.parentNode?.tagName ? this.parentNode : null;
  }

  get childNodes(): readonly Node[] {
    return sharedList(this.#raw, "childNodes", () => this.#raw.childNodes ?? []);
  }

  get firstChild(): Node | null {
    return view(this.#raw.childNodes?.[0]);
  }

  get lastChild(): Node | null {
    return view(this.#raw.childNodes?.at(-1));
  }

  get previousSibling(): Node | null {
    return view(siblingOf(this.#raw, -1));
  }

  get nextSibling(): Node | null {
    return view(siblingOf(this.#raw, 1));
  }

  get previousElementSibling(): Node | null {
    return view(elementBeside(this.#raw, -1));
  }

  get nextElementSibling(): Node | null {
    return view(elementBeside(this.#raw, 1));
  }

  hasChildNodes(): boolean {
    return this.firstChild !== null;
  }

  contains(other: unknown): boolean {
    return other !== null && contains(this.#raw, rawOf(other));
  }

  cloneNode(isDeep = false): Node | null {
    return view(copyOf(this.#raw, isDeep));
  }

  remove(): void {
    detach(this.#raw);
  }

  before(...nodes: unknown[]): void {
    if (this.#raw.parentNode) insert(this.#raw.parentNode, rawsOf(nodes), this.#raw);
  }

  after(...nodes: unknown[]): void {
    if (this.#raw.parentNode) insert(this.#raw.parentNode, rawsOf(nodes), siblingOf(this.#raw, 1));
  }

  replaceWith(...nodes: unknown[]): void {
    this.after(...nodes);
    if (!nodes.includes(this)) this.remove();
  }

  /** So that a digest shows its markup, and a tool gets that. */
  toJSON(): string {
    return this.#raw.value ?? derived(this.#raw, "markup", () => outerMarkup(this.#raw));
  }

  toString(): string {
    return this.toJSON();
  }
}

export class TextView extends NodeView {
  get data(): string {
    return this.textContent;
  }

  set data(text: string) {
    this.textContent = text;
  }
}
