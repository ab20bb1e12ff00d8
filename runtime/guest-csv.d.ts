interface CsvParseOptions {
  /** `false`: every row is an array, the first too. */
  header?: boolean;
  /** Absent: comma, semicolon, tab or bar, whichever the text uses. */
  delimiter?: string;
  /** How many lines lie above the header. */
  skipLines?: number;
  /** The columns to read as numbers. An empty cell becomes `null`. */
  numbers?: string[];
  /** The decimal mark of those columns. With it, they may group thousands. */
  decimal?: "." | ",";
}

interface CsvStringifyOptions {
  /** `false`: no row of names. */
  header?: boolean;
  delimiter?: string;
  /** The columns and their order. Absent: every key of every row. */
  columns?: string[];
  /** `true`: text such as "=A1" stays as it is, and a spreadsheet will run it. */
  formulas?: boolean;
}

/** Reads and writes CSV. Text that cannot be read safely throws `invalid_csv`, which names the fix. */
declare const csv: {
  /** One object for each row, keyed by the header. Values are text unless `numbers` names their column. */
  parse(text: string, options: CsvParseOptions & { header: false }): string[][];
  parse<Row = Record<string, string | number | null>>(
    text: string,
    options: CsvParseOptions & { numbers: string[] },
  ): Row[];
  parse<Row = Record<string, string>>(text: string, options?: CsvParseOptions): Row[];
  /** Takes objects or arrays. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
  stringify(rows: readonly object[], options?: CsvStringifyOptions): string;
};
