// The container that xlsx, docx and pptx share: XML parts in a zip file, which name each other by relations.

import { posix } from "node:path";
import { DOCUMENT_PRICES } from "../work/prices.ts";
import type { Meter } from "../work/task.ts";
import { Archive } from "./archive.ts";
import { type Source, unsupported } from "./source.ts";
import { descendants, parseXml, type XmlElement } from "./xml.ts";

export interface Relation {
  /** The last word of its type, such as "worksheet". */
  type: string;
  /** A part's name, or an address. */
  target: string;
}

const KINDS: [RegExp, Office["kind"]][] = [
  [/^xl\/.*\.xml$/i, "xlsx"],
  [/^word\//i, "docx"],
  [/^ppt\//i, "pptx"],
];

export class Office {
  readonly archive: Archive;
  readonly meter: Meter;
  kind: "xlsx" | "docx" | "pptx" = "xlsx";
  /** The part that the others hang on. */
  main = "";

  private constructor(archive: Archive, meter: Meter) {
    this.archive = archive;
    this.meter = meter;
  }

  static async open(source: Source, meter: Meter): Promise<Office> {
    const office = new Office(await Archive.open(source, meter), meter);
    const relations = [...(await office.relationsOf("")).values()];
    const main = relations.find(({ type }) => type === "officeDocument")?.target ?? "";
    const [, kind] = KINDS.find(([pattern]) => pattern.test(main)) ?? [];
    if (kind) return Object.assign(office, { kind, main });
    if (main || office.archive.has("mimetype") || office.archive.has("Index/Document.iwa")) {
      const fix = "Ask for it saved as .xlsx, .docx, .pptx or PDF.";
      throw unsupported(source, `is in a format that is not read, such as .ods, .xlsb or .numbers. ${fix}`);
    }
    throw unsupported(source, "is an archive. Take its files out with unzip(file), and read those.");
  }

  async xml(part: string): Promise<ReturnType<typeof parseXml>> {
    const content = await this.archive.read(part);
    this.meter.charge(content.length * DOCUMENT_PRICES.treeByte);
    return parseXml(content.toString());
  }

  /** By their ids. */
  async relationsOf(part: string): Promise<Map<string, Relation>> {
    const { dir, base } = posix.parse(part);
    const list = posix.join(dir, "_rels", `${base}.rels`);
    const elements = this.archive.has(list) ? descendants(await this.xml(list), "Relationship") : [];
    return new Map(
      elements.map(({ attribs: { Id = "", Type = "", Target = "", TargetMode } }) => {
        const target = TargetMode === "External" ? Target : posix.resolve("/", dir, Target).slice(1);
        return [Id, { type: posix.basename(Type), target }];
      }),
    );
  }
}

/** The id by which an element names a relation. */
export function relationIdOf(element: XmlElement | undefined): string {
  return Object.entries(element?.attribs ?? {}).find(([name]) => name.endsWith(":id"))?.[1] ?? "";
}
