import type { Handler } from "htmlparser2";
import { DOCUMENT_PRICES } from "../../work/prices.ts";
import type { Meter } from "../../work/task.ts";
import { localName } from "../xml.ts";
import { type CellReader, GENERAL, unescaped } from "./cell-formats.ts";
import { type Cell, cellOfText, type Grid, type Row, some } from "./grid.ts";

/** What the sheets of a workbook share. */
export interface Book {
  strings: (string | undefined)[];
  styles: CellReader[];
  /** Its writer asks for all formulas to be calculated. Such a writer may store 0 for each. */
  isUncalculated: boolean;
}

interface Place {
  row: Row;
  column: number;
}

const MAX_COLUMNS = 16_384;

/** Takes the XML of one sheet, event by event. */
export class SheetReader implements Partial<Handler> {
  private readonly book: Book;
  private readonly meter: Meter;
  private readonly rows: Row[] = [];
  private readonly merges: string[] = [];
  private readonly found = { errors: [] as string[], unstored: [] as Place[], zeros: [] as Place[] };
  private readonly hidden = { rows: [] as number[], columns: [] as string[] };
  private hasResult = false;
  private row: Row = { number: 0, cells: [] };
  private isRowHidden = false;
  private column = -1;
  private attributes: Record<string, string> = {};
  private value = "";
  private isFormula = false;
  private isInValue = false;
  private isPhonetic = false;

  constructor(book: Book, meter: Meter) {
    this.book = book;
    this.meter = meter;
  }

  onopentag(tag: string, attributes: Record<string, string>): void {
    const name = localName(tag);
    this.isInValue = name === "v" || (name === "t" && !this.isPhonetic);
    if (name === "c") {
      this.column = Math.min(attributes.r ? columnOf(attributes.r) : this.column + 1, MAX_COLUMNS);
      this.attributes = attributes;
      this.value = "";
      this.isFormula = false;
    } else if (name === "row") {
      this.row = { number: Number(attributes.r) || this.row.number + 1, cells: [] };
      this.isRowHidden = isHidden(attributes);
      this.column = -1;
    } else if (name === "f") this.isFormula = true;
    else if (name === "rPh") this.isPhonetic = true;
    else if (name === "mergeCell") this.merges.push(attributes.ref ?? "");
    else if (name === "col" && isHidden(attributes))
      this.hidden.columns.push(lettersOf(Number(attributes.min) - 1));
  }

  ontext(text: string): void {
    if (this.isInValue) this.value += text;
  }

  onclosetag(tag: string): void {
    const name = localName(tag);
    this.isInValue = false;
    if (name === "c") this.endCell();
    else if (name === "rPh") this.isPhonetic = false;
    else if (name === "row" && this.row.cells.length > 0) {
      this.meter.charge(this.row.cells.length * DOCUMENT_PRICES.cell);
      this.rows.push(this.row);
      if (this.isRowHidden) this.hidden.rows.push(this.row.number);
    }
  }

  grid(): Grid {
    const { errors, zeros } = this.found;
    const unstored = this.found.unstored.concat(this.book.isUncalculated && !this.hasResult ? zeros : []);
    for (const { row, column } of unstored) row.cells[column] = undefined;
    const repeated = this.merges.filter((range) => this.fillDown(range));
    const notes: [(string | number)[], string][] = [
      [
        unstored.map(addressOf),
        "A formula has no stored value, and reads as empty, in %. A spreadsheet stores them when it saves the file.",
      ],
      [errors, "Errors read as empty: %."],
      [
        repeated,
        "A number is merged over several rows, and is given in each, at %. A sum counts it each time.",
      ],
      [this.hidden.rows, "Hidden or filtered rows are included: %."],
      [this.hidden.columns, "Hidden columns are included, from: %."],
    ];
    return {
      rows: this.rows.filter(({ cells }) => cells.some((cell) => cell !== undefined)),
      notes: notes.flatMap(([items, text]) => (items.length > 0 ? text.replace("%", () => some(items)) : [])),
    };
  }

  private endCell(): void {
    const { row, column, value } = this;
    const { t: type, s: style = "0" } = this.attributes;
    if (this.isFormula && value === "" && type !== "str") this.found.unstored.push({ row, column });
    else if (this.isFormula && value === "0") this.found.zeros.push({ row, column });
    else if (this.isFormula) this.hasResult = true;
    if (type === "e") this.found.errors.push(`${value} in ${addressOf({ row, column })}`);
    if (value === "" || type === "e") return;
    const cell = this.cellOf(type, this.book.styles[Number(style)] ?? GENERAL);
    if (cell !== undefined) row.cells[column] = cell;
  }

  private cellOf(type: string | undefined, reader: CellReader): Cell {
    if (type === undefined || type === "n") return reader.number(this.value.trim());
    if (type === "b") return this.value === "1" || this.value === "true";
    const text = type === "s" ? this.book.strings[Number(this.value)] : cellOfText(unescaped(this.value));
    return reader.isText && text !== undefined ? { text } : text;
  }

  /** A merged cell is in each of its rows, and in its first column. Returns whether that repeats a number. */
  private fillDown(range: string): boolean {
    const [from = "", to = from] = range.split(":");
    const [first = 0, last = 0] = [from, to].map((address) => Number(address.replace(/\D/g, "")));
    const column = columnOf(from);
    let [index, end] = [0, this.rows.length];
    while (index < end) {
      const middle = (index + end) >> 1;
      if ((this.rows[middle] as Row).number < first) index = middle + 1;
      else end = middle;
    }
    const cell = this.rows[index]?.number === first ? this.rows[index]?.cells[column] : undefined;
    let filled = 0;
    for (
      let row = this.rows[++index];
      cell !== undefined && row && row.number <= last;
      row = this.rows[++index]
    ) {
      this.meter.charge(DOCUMENT_PRICES.cell);
      row.cells[column] = cell;
      filled++;
    }
    return filled > 0 && typeof cell === "number";
  }
}

function isHidden({ hidden }: Record<string, string>): boolean {
  return hidden === "1" || hidden === "true";
}

/** From 0, for an address such as "AB12". */
function columnOf(address: string): number {
  let column = 0;
  for (let index = 0; address.charCodeAt(index) >= 65; index++)
    column = column * 26 + (address.charCodeAt(index) & 31);
  return Math.max(0, column - 1);
}

function lettersOf(column: number): string {
  return column >= 0 ? lettersOf(Math.floor(column / 26) - 1) + String.fromCharCode(65 + (column % 26)) : "";
}

function addressOf({ row, column }: Place): string {
  return `${lettersOf(column)}${row.number}`;
}
