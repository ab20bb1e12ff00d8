// Results go to standard output, and everything else to standard error.

import { writeFile } from "node:fs/promises";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { ApiError } from "../client/error.ts";
import type { RunResult } from "../runs/results/result.ts";

export const EXIT = { done: 0, failed: 1, usage: 2, suspended: 3 } as const;
export type ExitStatus = (typeof EXIT)[keyof typeof EXIT];

const EXIT_OF_RUN = { ok: EXIT.done, error: EXIT.failed, suspended: EXIT.suspended } as const;

/** On a terminal, text from cells and models must not move the cursor or set the clipboard. */
export function write(stream: NodeJS.WriteStream, text: string): void {
  stream.write(stream.isTTY ? harmless(text) : text);
}

export function harmless(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/(?![\n\t])\p{Cc}/gu, "\ufffd");
}

/** For a command that the user is told to run. */
export function shellWord(text: string): string {
  return /^[\w.:/@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

export function print(text: string): void {
  write(process.stdout, text.endsWith("\n") ? text : `${text}\n`);
}

export function log(text: string): void {
  write(process.stderr, `${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

export async function writeOutput(path: string, content: string | Uint8Array): Promise<void> {
  await writeFile(path, content).catch((cause: unknown) => {
    throw new AnyrtError("unwritable_file", `Cannot write ${path}: ${messageOf(cause)}.`, { cause });
  });
}

/** Columns as wide as their widest cell. */
export function table(rows: string[][]): string {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = rows[0]?.map((_, column) => widthOf(column)) ?? [];
  const line = (row: string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}

/** For a cell of a table. */
export function oneLine(text: string, maxChars: number): string {
  const line = text.replace(/\s+/g, " ");
  return line.length > maxChars ? `${line.slice(0, maxChars - 1).toWellFormed()}…` : line;
}

export function indented(text: string, prefix: string): string {
  return text.replace(/^/gm, prefix);
}

export function exitOf({ status }: RunResult): ExitStatus {
  return EXIT_OF_RUN[status];
}

/** Prints a run's output and value whole. Why it failed or waits goes to standard error. */
export function printResult(result: RunResult, asJson: boolean): ExitStatus {
  if (asJson) printJson(result);
  else {
    for (const line of result.output) print(`${line}\n`);
    if (result.status !== "ok") log(withoutOutput(result));
    else if (typeof result.value === "string") print(result.value);
    else if (result.value !== undefined) printJson(result.value);
    else if (/^Value:$/m.test(withoutOutput(result))) log(withoutOutput(result));
  }
  return exitOf(result);
}

function withoutOutput({ digest, output }: RunResult): string {
  const section = `Output:\n${output.join("\n")}`;
  return digest.startsWith(section) ? digest.slice(section.length).trimStart() : digest;
}

export function printFailure(error: unknown, asJson: boolean): ExitStatus {
  if (!(error instanceof AnyrtError || error instanceof ApiError)) {
    log(`anyrt failed: ${error instanceof Error ? error.stack : error}`);
    return EXIT.failed;
  }
  const { code, message, faults } = error;
  if (asJson) printJson({ error: { code, message, faults } });
  log(message);
  return code === "invalid_argument" ? EXIT.usage : EXIT.failed;
}
