import type { Element, Nodes } from "hast";
import { h } from "hastscript";
import { type Office, type Relation, relationIdOf } from "../office.ts";
import { children, descendants, localName, textIn, type XmlElement } from "../xml.ts";
import type { Tree } from "./reading.ts";
import { wordsIn } from "./tree.ts";

type Relations = Map<string, Relation>;

/** The same on every slide. */
const FURNITURE = ["sldNum", "dt", "ftr", "hdr", "sldImg"];

export async function readPptx(office: Office, notes: string[]): Promise<Tree> {
  const slides = await office.relationsOf(office.main);
  const [list] = descendants(await office.xml(office.main), "sldIdLst");
  const parts: Nodes[] = [];
  const withPictures: number[] = [];
  let title: string | undefined;
  for (const [index, id] of children(list, "sldId").entries()) {
    const part = slides.get(relationIdOf(id))?.target ?? "a slide";
    const [slide] = descendants(await office.xml(part), "sld");
    const relations = await office.relationsOf(part);
    const shapes = descendants(slide, "sp", "tbl").filter((shape) => !isFallback(shape));
    const heading = shapes.find((shape) => /title$/i.test(placeholderOf(shape) ?? ""));
    const words = heading && wordsIn(h(null, paragraphsOf(heading, relations)));
    title ??= words;
    const name = `Slide ${index + 1}${slide?.attribs.show === "0" ? " (hidden)" : ""}`;
    parts.push(h("h2", words ? `${name}: ${words}` : name));
    parts.push(...shapes.filter((shape) => shape !== heading).map((shape) => shapeOf(shape, relations)));
    parts.push(await speakersNotes(office, relations));
    if (descendants(slide, "pic", "chart", "relIds").length > 0) withPictures.push(index + 1);
  }
  if (withPictures.length > 0)
    notes.push(`Pictures, charts and diagrams are left out, on slides ${withPictures.join(", ")}.`);
  return { title, root: h(null, parts) };
}

/** A second copy, for programs that cannot draw the first. */
function isFallback({ parent }: XmlElement): boolean {
  return parent !== null && "name" in parent && localName(parent.name) === "Fallback";
}

function placeholderOf(shape: XmlElement): string | undefined {
  const [placeholder] = descendants(shape, "ph");
  return placeholder && (placeholder.attribs.type ?? "body");
}

function paragraphsOf(shape: XmlElement, relations: Relations): Element[] {
  const runOf = (run: XmlElement): Element | string => {
    if (localName(run.name) === "br") return h("br");
    const text = textIn(children(run, "t")[0]);
    const link = relations.get(relationIdOf(descendants(run, "hlinkClick")[0]));
    return link?.type === "hyperlink" ? h("a", { href: link.target }, text) : text;
  };
  return descendants(shape, "p")
    .map((paragraph) => h("p", children(paragraph, "r", "fld", "br").map(runOf)))
    .filter((paragraph) => wordsIn(paragraph) !== "");
}

function shapeOf(shape: XmlElement, relations: Relations): Nodes {
  if (localName(shape.name) === "tbl") {
    const cellsOf = (row: XmlElement): Element[] =>
      children(row, "tc").map((cell) => h("td", paragraphsOf(cell, relations)));
    return h(
      "table",
      children(shape, "tr").map((row) => h("tr", cellsOf(row))),
    );
  }
  const placeholder = placeholderOf(shape) ?? "";
  const paragraphs = FURNITURE.includes(placeholder) ? [] : paragraphsOf(shape, relations);
  if (placeholder !== "body" || paragraphs.length < 2) return h(null, paragraphs);
  return h(
    "ul",
    paragraphs.map((paragraph) => h("li", paragraph.children)),
  );
}

async function speakersNotes(office: Office, relations: Relations): Promise<Nodes> {
  const part = [...relations.values()].find(({ type }) => type === "notesSlide")?.target;
  const shapes = part === undefined ? [] : descendants(await office.xml(part), "sp");
  const said = shapes.filter((shape) => placeholderOf(shape) === "body");
  const paragraphs = said.flatMap((shape) => paragraphsOf(shape, new Map()));
  return paragraphs.length > 0 ? h("blockquote", h("p", "Speaker's notes:"), paragraphs) : h(null);
}
