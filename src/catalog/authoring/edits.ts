import { posix } from "node:path";
import { applyEdits, areQuick } from "../../base/edits.ts";
import { AnyrtError } from "../../base/errors.ts";
import { MiB } from "../../base/limits.ts";
import { grouped } from "../../base/measure.ts";
import { choices, shown } from "../../base/strict.ts";
import { libFolder, plainPath } from "../../language/program/paths.ts";
import { PRICES } from "../../work/prices.ts";
import { defineTask, type Meter, type Task } from "../../work/task.ts";
import { MAX_FILE_MIB } from "../source-files.ts";

export interface Edit {
  oldText: string;
  newText: string;
  /** In a program of several files. Absent: its main file. */
  file?: string;
}

/** Text as a deploy would have read it from a file, so that both store the same thing. */
export function asDeployed(text: string): string {
  const bytes = Buffer.byteLength(text);
  if (bytes > MAX_FILE_MIB * MiB) {
    const message = `The source has ${grouped(bytes)} bytes, and the limit is ${MAX_FILE_MIB} MiB. Split it.`;
    throw new AnyrtError("too_large", message);
  }
  const bad = text.search(/[\0\p{Cs}]/u);
  if (bad >= 0) {
    const problem = `Line ${lineAt(text, bad)} has a NUL or half a surrogate pair, which no source file holds.`;
    throw new AnyrtError("invalid_source", `${problem} Write it as an escape.`);
  }
  return withLineFeeds(text.replace(/^\uFEFF/, ""));
}

export function charactersIn(sources: Record<string, string>): number {
  return Object.values(sources).reduce((sum, text) => sum + text.length, 0);
}

interface Editing {
  sources: Record<string, string>;
  entry: string;
  edits: Edit[];
}

/** Each edit works on the result of the one before. */
export const editSources: Task<Editing, Record<string, string>> = defineTask({
  file: "catalog/authoring/edits",
  name: "editSources",
  isQuick: ({ sources, edits }) => areQuick(charactersIn(sources), edits),
  run: edited,
});

function edited({ sources, entry, edits }: Editing, meter: Meter): Record<string, string> {
  const files = new Map(Object.entries(sources));
  for (const { oldText, newText, file: named = entry } of edits) {
    // Stack traces and type hints name a file from lib/ without the whole way up to it.
    const inLib = posix.join(libFolder(entry), "..", plainPath(named));
    const file = !files.has(named) && files.has(inLib) ? inLib : named;
    const text = files.get(file);
    if (text === undefined) {
      const message = `The program has no file ${shown(file)}. It has: ${choices(file, files.keys())}.`;
      throw new AnyrtError("file_not_found", message);
    }
    meter.charge(text.length * PRICES.character);
    files.set(file, asDeployed(applyEdits(text, [{ oldText: withLineFeeds(oldText), newText }])));
  }
  return Object.fromEntries(files);
}

function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}
