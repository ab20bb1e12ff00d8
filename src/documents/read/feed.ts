// RSS 1 and 2, and Atom.

import type { Nodes } from "hast";
import { h } from "hastscript";
import { children, descendants, markupIn, parseXml, textIn, type XmlElement } from "../xml.ts";
import { fragmentOf } from "./html.ts";
import type { Tree } from "./reading.ts";
import { wordsIn } from "./tree.ts";

export function readFeed(xml: string, url: string | undefined): Tree {
  const document = parseXml(xml);
  const [channel] = descendants(document, "channel", "feed");
  const title = titleOf(channel);
  const items = descendants(document, "item", "entry").map((item) => itemOf(item, url));
  const about = contentOf(first(channel, "description", "subtitle"), url);
  return { title, root: h(null, title ? h("h1", title) : null, about, items) };
}

/** The first that has text, by the order of the names. */
function first(parent: XmlElement | undefined, ...names: string[]): XmlElement | undefined {
  return names
    .flatMap((name) => children(parent, name))
    .find((element) => !/^(media|itunes):/.test(element.name) && textIn(element).trim() !== "");
}

function titleOf(parent: XmlElement | undefined): string | undefined {
  const title = first(parent, "title");
  return title && (title.attribs.type ? wordsIn(contentOf(title, undefined)) : textIn(title).trim());
}

/** Atom says which it is, and is text unless it does. RSS has HTML. */
function contentOf(element: XmlElement | undefined, url: string | undefined): Nodes {
  if (!element) return h(null);
  const { type = /description|encoded/.test(element.name) ? "html" : "text" } = element.attribs;
  if (!type.includes("html")) return h("p", textIn(element));
  const hasMarkup = element.children.some((node) => "attribs" in node);
  return h("div", fragmentOf(hasMarkup ? markupIn(element) : textIn(element), url));
}

function itemOf(item: XmlElement, url: string | undefined): Nodes {
  const link = children(item, "link").find(({ attribs: { rel = "alternate" } }) => rel === "alternate");
  const given = link?.attribs.href ?? textIn(link).trim();
  const href = given && (URL.parse(given, url)?.href ?? given);
  const title = titleOf(item) ?? (href || "Untitled");
  const author = first(item, "creator", "author");
  const facts = [first(item, "pubDate", "published", "date", "updated"), first(author, "name") ?? author];
  const files = children(item, "enclosure").map(({ attribs }) =>
    h("p", h("a", { href: attribs.url }, "Enclosure")),
  );
  return h(
    "div",
    h("h2", href && !/^javascript:/i.test(href) ? h("a", { href }, title) : title),
    h("p", facts.flatMap((fact) => textIn(fact).trim() || []).join(", ")),
    contentOf(first(item, "encoded", "content", "description", "summary"), href || url),
    files,
  );
}
