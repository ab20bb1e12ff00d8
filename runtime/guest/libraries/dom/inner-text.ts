// `innerText`: the text as a page with no styles would show it. A browser gives an unrendered document's scripts too.
import { attributeOf, elementBeside, isElement, type Raw, type RawElement } from "./tree.ts";

const UNSEEN = new Set(["head", "script", "style", "template", "noscript"]);
const BLOCKS = new Set(
  `address article aside blockquote caption dd details div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6
  header hr legend li main nav ol option pre section summary table tr ul`.split(/\s+/),
);

export function innerTextOf(root: RawElement): string {
  const parts: string[] = [];
  /** What is owed before the next text. */
  let [breaks, hasSpace] = [0, false];
  let isAtStart = true;

  function write(text: string): void {
    if (breaks > 0 && parts.length > 0) parts.push("\n".repeat(breaks));
    else if (hasSpace && !isAtStart) parts.push(" ");
    parts.push(text);
    [breaks, hasSpace, isAtStart] = [0, false, false];
  }

  function separate(sign: string): void {
    hasSpace = false;
    write(sign);
    isAtStart = true;
  }

  function writeCollapsed(source: string): void {
    const text = source.replace(/[ \t\n\f\r]+/g, " ");
    const [leads, trails] = [text.startsWith(" "), text.endsWith(" ")];
    const words = text.slice(Number(leads), trails ? -1 : undefined);
    hasSpace ||= leads;
    if (words) write(words);
    hasSpace ||= trails;
  }

  function visit(raw: Raw, isPre: boolean): void {
    if (raw.value) (isPre ? write : writeCollapsed)(raw.value);
    if (!isElement(raw)) return;
    const { tagName } = raw;
    if (raw !== root && (UNSEEN.has(tagName) || attributeOf(raw, "hidden"))) return;
    if (tagName === "br") separate("\n");
    const around = tagName === "p" ? 2 : Number(BLOCKS.has(tagName));
    breaks = Math.max(breaks, around);
    for (const child of raw.childNodes) visit(child, isPre || tagName === "pre" || tagName === "textarea");
    breaks = Math.max(breaks, around);
    if ((tagName === "td" || tagName === "th") && raw !== root && elementBeside(raw, 1)) separate("\t");
  }

  visit(root, false);
  return parts.join("");
}
