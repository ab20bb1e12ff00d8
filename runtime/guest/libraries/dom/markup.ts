// HTML to a tree, and any tree to text.
import {
  type DefaultTreeAdapterTypes as Parse5,
  parse,
  parseFragment,
  serialize,
  serializeOuter,
} from "parse5";
import { isElement, nameOf, type Raw, type RawElement, type RawParent, textIn } from "./tree.ts";

/** As for a browser's DOMParser, so that what `<noscript>` holds is elements. */
const NO_SCRIPTS = { scriptingEnabled: false };
const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

export function parseHtml(text: string): RawParent {
  return parse(text, NO_SCRIPTS) as RawParent;
}

export function parseHtmlIn(context: RawElement, text: string): RawParent {
  return parseFragment(context as Parse5.Element, text, NO_SCRIPTS) as RawParent;
}

/** What HTML means by `&name;`. */
export function namedCharacter(name: string): string | undefined {
  const text = textIn(parseFragment(`&${name};`) as Raw);
  // HTML would read "&notation;" as "&not" and the rest.
  return text.endsWith(";") && name !== "semi" ? undefined : text;
}

export function innerMarkup(parent: RawParent): string {
  return parent.xml ? parent.childNodes.map(xmlOf).join("") : serialize(parent as Parse5.Element, NO_SCRIPTS);
}

export function outerMarkup(raw: Raw): string {
  if (raw.xml || raw.parentNode?.xml) return xmlOf(raw);
  if (raw.childNodes && !isElement(raw)) return innerMarkup(raw as RawParent);
  return serializeOuter(raw as Parse5.Element, NO_SCRIPTS);
}

function escaped(text: string, signs: RegExp): string {
  return text.replace(signs, (sign) => ESCAPES[sign] ?? `&#${sign.charCodeAt(0)};`);
}

export function xmlOf(raw: Raw): string {
  const { nodeName, value = "", name, data } = raw;
  if (nodeName === "#text")
    return raw.isCdata && !value.includes("]]>") ? `<![CDATA[${value}]]>` : escaped(value, /[&<>\r]/g);
  if (nodeName === "#comment") return `<!--${data}-->`;
  if (nodeName === "#instruction") return `<?${name} ${data}?>`;
  if (nodeName === "#documentType") return data ?? `<!DOCTYPE ${name}>`;
  const inner = (((raw as RawElement).content ?? raw).childNodes ?? []).map(xmlOf).join("");
  if (!isElement(raw)) return inner;
  const attributes = raw.attrs.map((each) => ` ${nameOf(each)}="${escaped(each.value, /[&<>"\t\n\r]/g)}"`);
  const opening = `<${nodeName}${attributes.join("")}`;
  return inner === "" ? `${opening}/>` : `${opening}>${inner}</${nodeName}>`;
}
