// Reads XML, and refuses what is not well formed. The small parsers on npm guess at a missing tag or pass over a
// doctype's entities, and a feed that was cut off would then look whole.
import { namedCharacter } from "./markup.ts";
import { newElement, newText, type Raw, type RawElement, type RawParent } from "./tree.ts";

const NAME = "[A-Za-z_:\\u00c0-\\uffff][\\w.:\\u00b7\\u00c0-\\uffff-]*";
const QUOTED = `"[^"]*"|'[^']*'`;
const SPACE = "[ \\t\\n]";
const START_TAG = new RegExp(`<(${NAME})`, "y");
const ATTRIBUTE = new RegExp(`${SPACE}+(${NAME})${SPACE}*=${SPACE}*(?:"([^"<]*)"|'([^'<]*)')`, "y");
const TAG_END = new RegExp(`${SPACE}*(/?)>`, "y");
const END_TAG = new RegExp(`</(${NAME})${SPACE}*>`, "y");
const DECLARATION = `<!--[^]*?-->|<\\?[^]*?\\?>|<![A-Z](?:${QUOTED}|[^>"'])*>`;
const DOCTYPE = new RegExp(
  `<!DOCTYPE\\s+(${NAME})(?:\\s(?:${QUOTED}|[^[>"'])*)?(?:\\[((?:${DECLARATION}|%${NAME};|\\s)*)\\]\\s*)?>`,
  "y",
);
const ENTITY = new RegExp(`^<!ENTITY\\s+(${NAME})\\s+(${QUOTED})`);
const DEFAULT_VALUE = new RegExp(`(${NAME})\\s+(?:\\w+|\\([^)]*\\))\\s+(?:#FIXED\\s+)?(${QUOTED})`, "g");
const REFERENCE = new RegExp(`&(?:#(\\d+|x[\\da-fA-F]+);|(${NAME});)?`, "g");

const PREDEFINED = Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" });
const RESERVED_PREFIXES = {
  __proto__: null,
  xml: "http://www.w3.org/XML/1998/namespace",
  xmlns: "http://www.w3.org/2000/xmlns/",
};
const MAX_ENTITY_CHARS = 100_000;
const CHARS_SHOWN = 40;

/** By prefix. The default one is under "". */
type Namespaces = Record<string, string | null | undefined>;

export function parseXml(text: string): RawParent {
  return new XmlReader(text).read();
}

class XmlReader {
  private readonly text: string;
  private at = 0;
  private readonly names = new Set<string>();
  private readonly document: RawParent = { nodeName: "#document", childNodes: [], xml: this.names };
  private parent = this.document;
  private hasRoot = false;
  /** One for the document, and one for each open element. */
  private readonly scopes: Namespaces[] = [RESERVED_PREFIXES];
  private readonly entities = new Map(PREDEFINED);
  /** The doctype's default attributes, by element. */
  private readonly defaults = new Map<string, [name: string, value: string][]>();

  constructor(text: string) {
    this.text = text.replaceAll("\r\n", "\n").replaceAll("\r", "\n");
  }

  read(): RawParent {
    const { text } = this;
    while (this.at < text.length) {
      const next = text[this.at + 1];
      if (text[this.at] !== "<") this.readText();
      else if (next === "/") this.readEndTag();
      else if (next === "?") this.readInstruction();
      else if (next === "!") this.readDeclaration();
      else this.readStartTag();
    }
    if (this.parent !== this.document)
      this.fail(`<${this.parent.nodeName}> is never closed. The text may have been cut off`);
    if (!this.hasRoot) this.fail("there is no element");
    return this.document;
  }

  private fail(problem: string, at: number = this.at): never {
    const { text } = this;
    const line = text.slice(0, at).split("\n").length;
    const place = at < text.length ? `at ${JSON.stringify(text.slice(at, at + CHARS_SHOWN))}` : "at its end";
    const advice = /<html|<!doctype html/i.test(text.slice(0, 1000))
      ? ' This looks like a web page: pass "text/html".'
      : "";
    const message = `The XML is malformed in line ${line}, ${place}: ${problem}.${advice}`;
    throw Object.assign(new SyntaxError(message), { code: "invalid_xml" });
  }

  private match(pattern: RegExp): string[] | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text);
    if (found) this.at = pattern.lastIndex;
    return found ?? undefined;
  }

  private between(opening: string, closing: string): string {
    const start = this.at + opening.length;
    const end = this.text.indexOf(closing, start);
    if (end < 0) this.fail(`no "${closing}" follows. The text may have been cut off`);
    this.at = end + closing.length;
    return this.text.slice(start, end);
  }

  private add(raw: Raw): void {
    raw.parentNode = this.parent;
    this.parent.childNodes.push(raw);
  }

  private readText(): void {
    const tag = this.text.indexOf("<", this.at);
    const source = this.text.slice(this.at, tag < 0 ? undefined : tag);
    if (this.parent !== this.document) this.add(newText(this.decode(source, this.at)));
    else if (source.trim() !== "") this.fail("there is text outside the root element");
    this.at += source.length;
  }

  /** `start` is where `source` is in the text. */
  private decode(source: string, start: number): string {
    if (!source.includes("&")) return source;
    return source.replace(REFERENCE, (_, number?: string, name?: string, offset = 0): string => {
      if (name) return this.entity(name, start + offset);
      if (!number) {
        const fix = String.raw`text.replace(/(<!\[CDATA\[[^]*?\]\]>)|&(?!#?\w+;)/g, (_, kept) => kept ?? "&amp;")`;
        this.fail(`"&" must be written as "&amp;". To mend that: ${fix}`, start + offset);
      }
      const code = Number(`0${number}`);
      if (code === 0 || code > 0x10ffff) this.fail("there is no such character", start + offset);
      return String.fromCodePoint(code);
    });
  }

  /** Feeds use HTML's names without declaring them, and those can mean only one thing. */
  private entity(name: string, at: number): string {
    const value = this.entities.get(name) ?? namedCharacter(name);
    if (value === undefined) this.fail(`the document does not define &${name}; as plain text`, at);
    this.entities.set(name, value);
    return value;
  }

  private readStartTag(): void {
    const start = this.at;
    const name = this.match(START_TAG)?.[1] ?? this.fail('"<" must begin a tag, or be written as "&lt;"');
    if (this.hasRoot && this.parent === this.document)
      this.fail("there is a second root element. Put one element around them all", start);
    this.hasRoot = true;
    const element = newElement(name, this.names);
    this.readAttributes(element);
    const end = this.match(TAG_END) ?? this.fail(`<${name}> needs ">", or an attribute as in name="value"`);
    const scope = this.applyNamespaces(element);
    this.add(element);
    if (end[1]) return;
    this.parent = element;
    this.scopes.push(scope);
  }

  private readAttributes({ tagName, attrs }: RawElement): void {
    const has = (name: string): boolean => attrs.some((attribute) => attribute.name === name);
    for (let found = this.match(ATTRIBUTE); found; found = this.match(ATTRIBUTE)) {
      const name = found[1] as string;
      const source = (found[2] ?? (found[3] as string)).replaceAll("\n", " ").replaceAll("\t", " ");
      if (has(name)) this.fail(`<${tagName}> has "${name}" twice`);
      attrs.push({ name, value: this.decode(source, this.at - source.length - 1) });
    }
    if (this.defaults.size === 0) return;
    for (const [name, value] of this.defaults.get(tagName) ?? []) if (!has(name)) attrs.push({ name, value });
  }

  /** Gives the namespaces inside `element`. A prefix that nothing declares, as in a piece of a feed, has none. */
  private applyNamespaces(element: RawElement): Namespaces {
    let scope = this.scopes.at(-1) as Namespaces;
    for (const { name, value } of element.attrs) {
      if (name === "xmlns" || name.startsWith("xmlns:"))
        scope = Object.assign(Object.create(null), scope, { [name.slice(6)]: value || null });
    }
    element.namespaceURI = scope[prefixOf(element.tagName)] ?? null;
    for (const attribute of element.attrs) {
      const prefix = prefixOf(attribute.name);
      if (prefix) attribute.namespace = scope[prefix] ?? undefined;
    }
    return scope;
  }

  private readEndTag(): void {
    const start = this.at;
    const name = this.match(END_TAG)?.[1] ?? this.fail("this is no end tag");
    if (this.parent === this.document) this.fail(`</${name}> closes nothing`, start);
    if (name !== this.parent.nodeName) this.fail(`<${this.parent.nodeName}> must be closed first`, start);
    this.parent = this.parent.parentNode as RawParent;
    this.scopes.pop();
  }

  private readInstruction(): void {
    const [, name, data] = /^(\S*)\s*(.*)/s.exec(this.between("<?", "?>")) as string[];
    if (name !== "xml") this.add({ nodeName: "#instruction", name, data });
  }

  private readDeclaration(): void {
    const { text, at } = this;
    if (text.startsWith("<!--", at)) this.add({ nodeName: "#comment", data: this.between("<!--", "-->") });
    else if (text.startsWith("<![CDATA[", at) && this.parent !== this.document)
      this.add({ nodeName: "#text", value: this.between("<![CDATA[", "]]>"), isCdata: true });
    else this.readDoctype();
  }

  /** Nothing outside the text is ever read, so an external entity stays undefined. */
  private readDoctype(): void {
    const start = this.at;
    const found = this.hasRoot ? undefined : this.match(DOCTYPE);
    const [data, name, subset = ""] = found ?? this.fail("this is no comment, CDATA section or doctype");
    for (const declaration of subset.match(new RegExp(DECLARATION, "g")) ?? [])
      this.declare(declaration, start);
    this.add({ nodeName: "#documentType", name, data });
  }

  private declare(declaration: string, at: number): void {
    const unquoted = (quoted = ""): string => this.decode(quoted.slice(1, -1), at);
    const [, entity, quoted = ""] = ENTITY.exec(declaration) ?? [];
    if (entity && !this.entities.has(entity) && !quoted.includes("<")) {
      const value = unquoted(quoted);
      if (value.length > MAX_ENTITY_CHARS) this.fail(`&${entity}; is too long`, at);
      this.entities.set(entity, value);
    }
    const [, element, list = ""] = /^<!ATTLIST\s+(\S+)(.*)/s.exec(declaration) ?? [];
    if (!element) return;
    const defaults = this.defaults.get(element) ?? [];
    for (const [, name = "", value] of list.matchAll(DEFAULT_VALUE)) defaults.push([name, unquoted(value)]);
    this.defaults.set(element, defaults);
  }
}

function prefixOf(name: string): string {
  return name.slice(0, Math.max(0, name.indexOf(":")));
}
