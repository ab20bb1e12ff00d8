import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";

/** A parameter, or a literal, a name or a comment, in which a question mark is none. */
const TOKENS = /\?|'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|\/\*[\s\S]*?\*\//g;

type Parameters = readonly unknown[];

/** Its parameters are `?`. Rows are plain objects, in which an integer is a number and a blob is a Buffer. */
export class Statement<Row = Record<string, unknown>> {
  private readonly database: DatabaseSyncInstance;
  private readonly text: string;
  private readonly native: StatementSyncInstance;
  private readonly hasStar: boolean;
  private columns: string[];
  private timesPreparedAgain = 0;

  constructor(database: DatabaseSyncInstance, text: string) {
    this.database = database;
    this.text = text;
    this.native = database.prepare(text);
    this.hasStar = /(?<!\()\*/.test(text);
    this.columns = namesOf(this.native);
  }

  get givesRows(): boolean {
    return this.columns.length > 0;
  }

  /** The driver gives arrays, since objects are made faster here than through Node-API. */
  all(parameters: Parameters = []): Row[] {
    const rows = this.call("all", parameters) as unknown[][];
    if (rows.length > 0 && this.hasStar) this.followSchema();
    const { columns } = this;
    return rows.map((values) => {
      const row: Record<string, unknown> = {};
      for (let index = 0; index < columns.length; index++)
        row[columns[index] as string] = plain(values[index]);
      return row as Row;
    });
  }

  /** The first value of the first row. */
  value(parameters: Parameters = []): unknown {
    return plain((this.call("all", parameters) as unknown[][])[0]?.[0]);
  }

  run(parameters: Parameters = []): { changes: bigint; lastInsertRowid: bigint } {
    return this.call("run", parameters) as { changes: bigint; lastInsertRowid: bigint };
  }

  /** SQLite prepares a statement again after a change of the schema, and `*` may then be other columns. */
  private followSchema(): void {
    const times = this.native.stat("reprepare");
    if (times !== this.timesPreparedAgain) this.columns = namesOf(this.native);
    this.timesPreparedAgain = times;
  }

  private call(method: "all" | "run", parameters: Parameters): unknown {
    if (!parameters.some(hasNul)) return this.native[method](...(parameters as never[]));
    // The driver would cut such a text at the NUL. So it goes in as bytes, which `||` makes a text again.
    let index = 0;
    const text = this.text.replace(TOKENS, (token) =>
      token === "?" && hasNul(parameters[index++]) ? "(? || '')" : token,
    );
    const values = parameters.map((value) => (hasNul(value) ? Buffer.from(value) : value));
    const once = this.database.prepare(text);
    try {
      return once[method](...(values as never[]));
    } finally {
      once.close();
    }
  }
}

function namesOf(statement: StatementSyncInstance): string[] {
  return statement.columns().map(({ name }) => name);
}

function hasNul(value: unknown): value is string {
  return typeof value === "string" && value.includes("\0");
}

/** Integers are read as bigints, because the driver would otherwise throw at one past 2^53, as a stored 1e18 is. */
function plain(value: unknown): unknown {
  if (typeof value === "bigint") return Number(value);
  return value instanceof Uint8Array ? Buffer.from(value.buffer, value.byteOffset, value.length) : value;
}
