// One connection to SQLite. Only this folder's `connection.ts` and `statement.ts` know the driver's ways.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { IN_MEMORY } from "../../base/home.ts";
import { binding } from "./binding.ts";
import { Statement } from "./statement.ts";

/** Of https://www.sqlite.org/rescode.html. */
const RESULTS = { error: 1, busy: 5, corrupt: 11, full: 13, notADatabase: 26 };
const CACHE_KIB = 16_000;

interface Opening {
  readOnly?: boolean;
  mustExist?: boolean;
  /** How long a statement blocks its thread for another connection's lock. */
  busyMs?: number;
}

export class Connection {
  /** Absolute. A database in memory has none. */
  readonly file: string | undefined;
  private readonly native: DatabaseSyncInstance;

  /** `source` is a file, ":memory:", or a database's bytes, of which it keeps a copy in memory. */
  constructor(source: string | Uint8Array, { readOnly = false, mustExist, busyMs = 5000 }: Opening = {}) {
    // SQLite would read a relative path that starts with "file:" as a URI.
    this.file = typeof source === "string" && source !== IN_MEMORY ? resolve(source) : undefined;
    if (mustExist && this.file && !existsSync(this.file)) throw new Error(`There is no file ${this.file}.`);
    this.native = new (binding().DatabaseSync)(this.file ?? IN_MEMORY, {
      readOnly: readOnly && this.file !== undefined,
      timeout: busyMs,
      allowExtension: true,
      returnArrays: true,
      readBigInts: true,
    });
    if (typeof source !== "string") this.native.deserialize(source);
  }

  get inTransaction(): boolean {
    return this.native.isTransaction;
  }

  prepare<Row = Record<string, unknown>>(text: string): Statement<Row> {
    return new Statement(this.native, text);
  }

  exec(text: string): void {
    this.native.exec(text);
  }

  /** Returns the first value of its first row. */
  pragma(text: string): unknown {
    return this.prepare(`pragma ${text}`).value();
  }

  /** For a connection that reads much. It reads the schema, and so may find the database locked. */
  enlargeCache(): void {
    this.exec(`pragma cache_size = -${CACHE_KIB}`);
  }

  /** The driver cuts a text argument at its first NUL, and refuses an integer past 2^53. */
  addFunction(name: string, body: (...values: never[]) => number): void {
    this.native.function(name, body as (...values: unknown[]) => number);
  }

  loadExtension(file: string): void {
    // While loading is enabled, SQL can load libraries too.
    this.native.enableLoadExtension(true);
    try {
      this.native.loadExtension(file);
    } finally {
      this.native.enableLoadExtension(false);
    }
  }

  serialize(): Uint8Array {
    return this.native.serialize();
  }

  /** Replaces the database in `file` with this one, in one transaction. */
  async copyTo(file: string): Promise<void> {
    await binding().backup(this.native, resolve(file));
  }

  close(): void {
    if (this.native.isOpen) this.native.close();
  }
}

/** The extended result code of an error of SQLite's. Its low byte is the primary code. */
export function resultCodeOf(error: unknown): number | undefined {
  const { errcode, sqliteExtendedCode } = Object(error) as Record<string, number | undefined>;
  if (errcode === undefined) return undefined;
  return sqliteExtendedCode && (sqliteExtendedCode & 0xff) === errcode ? sqliteExtendedCode : errcode;
}

export function failedWith(error: unknown, ...results: (keyof typeof RESULTS)[]): boolean {
  const primary = (resultCodeOf(error) ?? 0) & 0xff;
  return results.some((result) => RESULTS[result] === primary);
}

/** For what SQLite reports in a row, as a checkpoint does. */
export function busyError(message: string): Error {
  return Object.assign(new Error(message), { errcode: RESULTS.busy });
}
