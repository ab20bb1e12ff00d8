import {
  BorderStyle,
  Document,
  ExternalHyperlink,
  type FileChild,
  HeadingLevel,
  ImageRun,
  type IParagraphOptions,
  type IRunOptions,
  LevelFormat,
  Packer,
  Paragraph,
  type ParagraphChild,
  Table,
  TableCell,
  TableRow,
  TextRun,
  WidthType,
} from "docx";
import { imageDimensionsFromData } from "image-dimensions";
import type * as Md from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { AnyrtError } from "../../base/errors.ts";
import { shown } from "../../base/strict.ts";
import { DOCUMENT_PRICES } from "../../work/prices.ts";
import type { Meter } from "../../work/task.ts";
import type { Packed } from "../zip.ts";

/** In twentieths of a point, on A4 with margins of an inch. */
const TEXT_WIDTH = 9026;
const INDENT = 400;
const MAX_IMAGE = { width: 600, height: 800 };
const LIST_LEVELS = 9;
const CODE = { font: "Courier New" };
const IMAGE_TYPES = { png: "png", jpeg: "jpg", gif: "gif" } as const;
const STYLES = {
  document: { run: { font: "Calibri", size: 22 }, paragraph: { spacing: { after: 120 } } },
  ...Object.fromEntries(
    [36, 28, 24, 22, 22, 22].map((size, index) => [
      `heading${index + 1}`,
      {
        run: { size, bold: true },
        paragraph: { keepNext: true, outlineLevel: index, spacing: { before: 240, after: 120 } },
      },
    ]),
  ),
};

export function writeDocx(markdown: string, images: Packed[], meter: Meter): Promise<Uint8Array> {
  meter.charge(markdown.length * DOCUMENT_PRICES.writtenCharacter);
  // XML has no other control characters, and Word refuses a file with one.
  const text = markdown.toWellFormed().replace(/[^\P{Cc}\t\n\r]|[\ufffe\uffff]/gu, " ");
  const root = fromMarkdown(text, {
    extensions: [gfm({ singleTilde: false })],
    mdastExtensions: [gfmFromMarkdown()],
  });
  const writer = new Writer(root, images);
  const children = writer.blocks(root.children, {}, 0);
  const levelsFrom = (start: number): object[] =>
    Array.from({ length: LIST_LEVELS }, (_, level) => ({
      level,
      start,
      format: LevelFormat.DECIMAL,
      text: `%${level + 1}.`,
      style: { paragraph: { indent: { left: (level + 1) * 720, hanging: 360 } } },
    }));
  const config = writer.starts.map((start, index) => ({
    reference: `list${index}`,
    levels: levelsFrom(start) as [],
  }));
  return Packer.toBuffer(
    new Document({
      creator: "",
      styles: { default: STYLES },
      numbering: { config },
      sections: [{ children }],
    }),
  );
}

class Writer {
  /** The first number of each numbered list. */
  readonly starts: number[] = [];
  private readonly addresses: Map<string, string>;
  private readonly images: Packed[];

  constructor(root: Md.Root, images: Packed[]) {
    const definitions = root.children.filter((node) => node.type === "definition");
    this.addresses = new Map(definitions.map(({ identifier, url }) => [identifier, url]));
    this.images = images;
  }

  blocks(nodes: Md.RootContent[], style: IParagraphOptions, level: number): FileChild[] {
    return nodes.flatMap((node): FileChild[] => {
      const paragraph = (children: ParagraphChild[], own: IParagraphOptions = {}): FileChild[] => [
        new Paragraph({ ...style, ...own, children }),
      ];
      if (node.type === "heading")
        return paragraph(this.runs(node.children), { heading: HeadingLevel[`HEADING_${node.depth}`] });
      if (node.type === "paragraph") return paragraph(this.runs(node.children));
      if (node.type === "code" || node.type === "html")
        return paragraph(linesOf(node.value, node.type === "code" ? CODE : {}));
      if (node.type === "thematicBreak")
        return paragraph([], { border: { bottom: { style: BorderStyle.SINGLE, size: 6 } } });
      if (node.type === "blockquote")
        return this.blocks(node.children, { indent: { left: (level + 1) * INDENT } }, level + 1);
      if (node.type === "list") return this.list(node, Math.min(level, LIST_LEVELS - 1));
      // Word joins two tables that touch.
      if (node.type === "table") return [this.table(node), ...paragraph([])];
      if (node.type !== "footnoteDefinition") return [];
      return [
        ...paragraph(linesOf(`[${node.label}]`, {}), { keepNext: true }),
        ...this.blocks(node.children, style, level),
      ];
    });
  }

  private list({ ordered, start, children }: Md.List, level: number): FileChild[] {
    const reference = ordered ? `list${this.starts.push(start ?? 1) - 1}` : undefined;
    const mark = reference ? { numbering: { reference, level } } : { bullet: { level } };
    return children.flatMap(({ checked, children: [first, ...rest] }) => {
      if (first?.type === "paragraph" && typeof checked === "boolean")
        first.children.unshift({ type: "text", value: checked ? "☑ " : "☐ " });
      const indent = { left: (level + 1) * 720 };
      return [
        ...this.blocks(first ? [first] : [], mark, level + 1),
        ...this.blocks(rest, { indent }, level + 1),
      ];
    });
  }

  private table({ children: rows, align }: Md.Table): Table {
    const count = rows.reduce((most, { children }) => Math.max(most, children.length), 0);
    const charsOf = ({ position }: Md.Node): number =>
      (position?.end.offset ?? 0) - (position?.start.offset ?? 0);
    const shares = Array.from({ length: count }, (_, column) => {
      const longest = rows.reduce(
        (most, row) => Math.max(most, row.children[column] ? charsOf(row.children[column]) : 0),
        0,
      );
      return Math.min(Math.max(longest, 8), 40);
    });
    const whole = shares.reduce((sum, share) => sum + share, 0);
    const columnWidths = shares.map((share) => Math.floor((TEXT_WIDTH * share) / whole));
    const cellOf = (cell: Md.TableCell | undefined, column: number, bold: boolean): TableCell => {
      const children = this.runs(cell?.children ?? [], { bold });
      return new TableCell({
        width: { size: columnWidths[column] as number, type: WidthType.DXA },
        children: [
          new Paragraph({ children, alignment: align?.[column] ?? undefined, spacing: { after: 0 } }),
        ],
      });
    };
    return new Table({
      width: { size: TEXT_WIDTH, type: WidthType.DXA },
      columnWidths,
      margins: { top: 40, bottom: 40, left: 100, right: 100 },
      rows: rows.map(({ children }, index) => {
        const cells = columnWidths.map((_, column) => cellOf(children[column], column, index === 0));
        return new TableRow({ children: cells, tableHeader: index === 0 || undefined });
      }),
    });
  }

  private runs(nodes: Md.PhrasingContent[], style: IRunOptions = {}): ParagraphChild[] {
    return nodes.flatMap((node): ParagraphChild[] => {
      if (node.type === "strong") return this.runs(node.children, { ...style, bold: true });
      if (node.type === "emphasis") return this.runs(node.children, { ...style, italics: true });
      if (node.type === "delete") return this.runs(node.children, { ...style, strike: true });
      if (node.type === "inlineCode") return linesOf(node.value, { ...style, ...CODE });
      if (node.type === "break" || (node.type === "html" && /^<br\s*\/?>$/i.test(node.value)))
        return linesOf("\n", style);
      if (node.type === "text" || node.type === "html") return linesOf(node.value, style);
      if (node.type === "footnoteReference") return linesOf(`[${node.label}]`, style);
      const link = "url" in node ? node.url : (this.addresses.get(node.identifier) ?? "");
      if (node.type === "image" || node.type === "imageReference") return this.image(link, node.alt ?? "");
      // A link of another scheme could start a program, or send the reader's credentials to a file share.
      if (!/^(https?|mailto):/i.test(link)) return this.runs(node.children, style);
      return [
        new ExternalHyperlink({ link, children: this.runs(node.children, { ...style, style: "Hyperlink" }) }),
      ];
    });
  }

  private image(name: string, alt: string): ParagraphChild[] {
    if (/^https?:/i.test(name))
      return this.runs([{ type: "link", url: name, children: [{ type: "text", value: alt || name }] }]);
    const data = this.images.find((image) => [image.name, encodeURI(image.name)].includes(name))?.content;
    const size = data && imageDimensionsFromData(data);
    const type = size && IMAGE_TYPES[size.type as keyof typeof IMAGE_TYPES];
    if (!type) {
      const fix = "Pass a PNG, JPEG or GIF of that name, as in write_docx(name, markdown, [file]).";
      throw new AnyrtError("invalid_input", `The markdown shows the image ${shown(name)}. ${fix}`);
    }
    const scale = Math.min(1, MAX_IMAGE.width / size.width, MAX_IMAGE.height / size.height);
    const transformation = { width: size.width * scale, height: size.height * scale };
    return [new ImageRun({ type, data, transformation, altText: { name, description: alt, title: alt } })];
  }
}

/** Lines stay lines, as in an address. */
function linesOf(text: string, style: IRunOptions): TextRun[] {
  return text
    .split(/\r?\n/)
    .map((line, index) => new TextRun({ ...style, text: line, break: index > 0 ? 1 : undefined }));
}
