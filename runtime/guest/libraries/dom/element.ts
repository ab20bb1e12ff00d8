// What a cell sees of an element, in HTML or XML.
import { innerTextOf } from "./inner-text.ts";
import { innerMarkup, parseHtmlIn } from "./markup.ts";
import { List, view, wordsOf } from "./node.ts";
import { checkedName, ParentView } from "./parent.ts";
import { testFor } from "./select.ts";
import {
  attributeOf,
  isElement,
  isHtml,
  nameOf,
  newElement,
  noteChange,
  type Raw,
  type RawElement,
  type RawParent,
  replaceChildren,
  withoutPrefix,
} from "./tree.ts";
import { parseXml } from "./xml.ts";

/** What `markup` means inside `context`, as a fragment. */
function parseIn(context: Raw, markup: string): RawParent {
  if (!context.xml) return parseHtmlIn(isElement(context) ? context : newElement("body", undefined), markup);
  const { childNodes } = parseXml(`<piece>${markup}</piece>`).childNodes[0] as RawParent;
  return { nodeName: "#document-fragment", childNodes };
}

class ClassList extends List<string> {
  readonly #owner: ElementView;

  constructor(owner: ElementView) {
    super();
    this.#owner = owner;
    this.push(...new Set(wordsOf(owner.className)));
  }

  get value(): string {
    return this.#owner.className;
  }

  contains(name: string): boolean {
    return this.includes(name);
  }

  add(...names: string[]): void {
    this.#set([...this.#owner.classList, ...names]);
  }

  remove(...names: string[]): void {
    this.#set(this.#owner.classList.filter((name) => !names.includes(name)));
  }

  override toString(): string {
    return this.value;
  }

  #set(names: string[]): void {
    this.splice(0, this.length, ...new Set(names));
    this.#owner.className = this.join(" ");
  }
}

export class ElementView extends ParentView<RawElement> {
  get tagName(): string {
    return this.nodeName;
  }

  get localName(): string {
    return this.raw.xml ? withoutPrefix(this.raw.tagName) : this.raw.tagName;
  }

  get prefix(): string | null {
    return this.raw.tagName.slice(0, -this.localName.length - 1) || null;
  }

  get namespaceURI(): string | null {
    return this.raw.namespaceURI;
  }

  get id(): string {
    return this.getAttribute("id") ?? "";
  }

  set id(id: string) {
    this.setAttribute("id", id);
  }

  get className(): string {
    return this.getAttribute("class") ?? "";
  }

  set className(names: string) {
    this.setAttribute("class", names);
  }

  get classList(): ClassList {
    return new ClassList(this);
  }

  /** Each is also under its name, unless an array has that. */
  get attributes(): Attr[] {
    const list = new List<Attr>();
    for (const attribute of this.raw.attrs) {
      const [name, { value }] = [nameOf(attribute), attribute];
      list.push({ name, value });
      if (!(name in list) && !/^\d/.test(name)) Object.defineProperty(list, name, { value: list.at(-1) });
    }
    return list;
  }

  getAttributeNames(): string[] {
    return this.raw.attrs.map(nameOf);
  }

  getAttribute(name: string): string | null {
    return attributeOf(this.raw, this.#key(name))?.value ?? null;
  }

  getAttributeNS(namespace: string | null, name: string): string | null {
    const found = this.raw.attrs.find(
      (each) => (each.namespace ?? "") === (namespace ?? "") && withoutPrefix(each.name) === name,
    );
    return found?.value ?? null;
  }

  hasAttribute(name: string): boolean {
    return this.getAttribute(name) !== null;
  }

  setAttribute(name: string, value: string): void {
    const { raw } = this;
    const attribute = attributeOf(raw, this.#key(name));
    if (attribute) {
      // parse5 gives one list to all the elements that it makes of a misnested tag.
      raw.attrs = raw.attrs.map((each) => (each === attribute ? { ...each, value: `${value}` } : each));
    } else {
      raw.attrs = [
        ...raw.attrs,
        { name: checkedName(isHtml(raw) ? this.#key(name) : name), value: `${value}` },
      ];
    }
    noteChange();
  }

  removeAttribute(name: string): void {
    const attribute = attributeOf(this.raw, this.#key(name));
    this.raw.attrs = this.raw.attrs.filter((each) => each !== attribute);
    noteChange();
  }

  get innerText(): string {
    return innerTextOf(this.raw);
  }

  set innerText(text: string) {
    this.textContent = text;
  }

  get innerHTML(): string {
    return innerMarkup(this.raw);
  }

  set innerHTML(markup: string) {
    replaceChildren(this.raw.content ?? this.raw, [parseIn(this.raw, `${markup}`)]);
  }

  get outerHTML(): string {
    return this.toJSON();
  }

  set outerHTML(markup: string) {
    if (this.raw.parentNode) this.replaceWith(view(parseIn(this.raw.parentNode, `${markup}`)));
  }

  matches(selector: string): boolean {
    return testFor(selector, this.raw)(this.raw);
  }

  closest(selector: string): Node | null {
    const test = testFor(selector, this.raw);
    let raw: Raw | null | undefined = this.raw;
    while (raw && !test(raw as RawElement)) raw = raw.parentNode;
    return view(raw);
  }

  #key(name: string): string {
    return this.raw.xml ? name : name.toLowerCase();
  }
}
