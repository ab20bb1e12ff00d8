// The libraries that read xlsx give values alone. A right reading also needs the merged cells, the formulas that have no
// value and the formats, so the parts are read here.

import { StringDecoder } from "node:string_decoder";
import { type Handler, Parser } from "htmlparser2";
import { getFormatFromId } from "numfmt";
import { DOCUMENT_PRICES } from "../../work/prices.ts";
import { type Office, relationIdOf } from "../office.ts";
import { children, descendants, localName } from "../xml.ts";
import { type CellReader, cellReader, unescaped } from "./cell-formats.ts";
import { cellOfText, type Grid } from "./grid.ts";
import { type Book, SheetReader } from "./sheet-reader.ts";

export interface Sheet {
  name: string;
  isHidden: boolean;
  part: string;
}

/** Above these, a format is the file's own. */
const LAST_BUILT_IN_FORMAT = 81;

export class Workbook {
  readonly sheets: Sheet[];
  private readonly office: Office;
  private readonly book: Book;

  private constructor(office: Office, sheets: Sheet[], book: Book) {
    this.office = office;
    this.sheets = sheets;
    this.book = book;
  }

  static async open(office: Office): Promise<Workbook> {
    const [root, relations] = [await office.xml(office.main), await office.relationsOf(office.main)];
    const sheets = descendants(root, "sheet").flatMap((element): Sheet[] => {
      const { name = "", state = "visible" } = element.attribs;
      const relation = relations.get(relationIdOf(element));
      return relation?.type === "worksheet"
        ? [{ name, isHidden: state !== "visible", part: relation.target }]
        : [];
    });
    const partOf = (type: string): string | undefined =>
      [...relations.values()].find((one) => one.type === type && office.archive.has(one.target))?.target;
    const isSet = (element: string, name: string): boolean =>
      /^(1|true)$/.test(descendants(root, element)[0]?.attribs[name] ?? "");
    return new Workbook(office, sheets, {
      strings: await sharedStrings(office, partOf("sharedStrings")),
      styles: await stylesOf(office, partOf("styles"), isSet("workbookPr", "date1904")),
      isUncalculated: isSet("calcPr", "fullCalcOnLoad"),
    });
  }

  async read({ part }: Sheet): Promise<Grid> {
    const reader = new SheetReader(this.book, this.office.meter);
    await stream(this.office, part, reader);
    return reader.grid();
  }
}

/** A part that may be large is never held whole. */
async function stream({ archive, meter }: Office, part: string, handler: Partial<Handler>): Promise<void> {
  const [parser, decoder] = [new Parser(handler, { xmlMode: true }), new StringDecoder()];
  for await (const piece of archive.pieces(part)) {
    meter.charge(piece.length * DOCUMENT_PRICES.streamedByte);
    parser.write(decoder.write(piece));
  }
  parser.end(decoder.end());
}

async function sharedStrings(office: Office, part: string | undefined): Promise<Book["strings"]> {
  const strings: Book["strings"] = [];
  if (part === undefined) return strings;
  let [text, isText, isPhonetic] = ["", false, false];
  await stream(office, part, {
    onopentagname(tag) {
      if (localName(tag) === "rPh") isPhonetic = true;
      isText = localName(tag) === "t" && !isPhonetic;
    },
    ontext(piece) {
      if (isText) text += piece;
    },
    onclosetag(tag) {
      isText = false;
      if (localName(tag) === "rPh") isPhonetic = false;
      if (localName(tag) !== "si") return;
      strings.push(cellOfText(unescaped(text)));
      text = "";
    },
  });
  return strings;
}

async function stylesOf(office: Office, part: string | undefined, is1904: boolean): Promise<CellReader[]> {
  const root = part === undefined ? undefined : await office.xml(part);
  const own = children(descendants(root, "numFmts")[0], "numFmt");
  const codes = new Map(own.map(({ attribs }) => [Number(attribs.numFmtId), attribs.formatCode]));
  const readers = new Map<number, CellReader>();
  return children(descendants(root, "cellXfs")[0], "xf").map(({ attribs }) => {
    const id = Number(attribs.numFmtId ?? 0);
    const code = codes.get(id) ?? (id <= LAST_BUILT_IN_FORMAT ? getFormatFromId(id) : "General");
    if (!readers.has(id)) readers.set(id, cellReader(code, is1904));
    return readers.get(id) as CellReader;
  });
}
