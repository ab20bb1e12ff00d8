import { decodeAsJson } from "../../base/codec.ts";
import { isImage, type StoredFile } from "../../base/file-reference.ts";
import { cutMiddle, grouped } from "../../base/measure.ts";
import type { Ending } from "../../kernel/protocol.ts";
import type { Interrupt, RunError, RunResult } from "./result.ts";

export type WriteState = "done" | "failed" | "unknown";

export interface Writes {
  counts: Record<WriteState, number>;
  first: { n: number; label: string; state: WriteState }[];
}

/** What is stored of a run that has ended or is suspended. A result is made from it. */
export interface Conclusion {
  error?: RunError;
  /** Wire text. */
  value?: string;
  output: string[];
  rolledBack: boolean;
  fuel: number;
  writes: Writes;
  notes: string[];
  /** What the guest rendered, if it came to an end. */
  ending?: Ending;
  /** The line of the cell that the error points to. */
  sourceLine?: string;
  digestChars: number;
}

export interface Suspension {
  interrupts: Interrupt[];
  wakesAt?: string;
}

const EXCERPT_CHARS = 120;
const WRITE_MARKS = {
  done: "",
  failed: " (failed)",
  unknown: " (outcome unknown: check before you repeat it)",
};

export function resultOf(runId: string, conclusion: Conclusion, suspension?: Suspension): RunResult {
  const { error, value, output, rolledBack, fuel } = conclusion;
  const digest = composeDigest(conclusion, suspension);
  const fields = { output, rolledBack, fuel, runId, digest, ...shownBy(conclusion.ending) };
  if (suspension) return { status: "suspended", ...suspension, ...fields };
  if (error) return { status: "error", error, ...fields };
  return { status: "ok", ...(value === undefined ? {} : { value: decodeAsJson(value) }), ...fields };
}

/** Stored kernels call all that was shown `images`. */
function shownBy({ images: files }: Ending = {}): Pick<RunResult, "files" | "images"> {
  const images = files?.filter(isImage) ?? [];
  return { ...(files && { files }), ...(images.length > 0 && { images }) };
}

/** For a model that was last told that the earlier cell was suspended. */
export function afterSuspended(ended: RunResult | undefined, result: RunResult): RunResult {
  if (!ended) return result;
  const digest = `The cell that was suspended has ended.\n${ended.digest}\n\nThis cell:\n${result.digest}`;
  const shown = [ended, result].flatMap(({ files = [] }) => files);
  return { ...result, digest, ...(shown.length > 0 && shownBy({ images: shown })) };
}

/** What a model is shown of a run, within the run's budget. Output gives way first. */
export function composeDigest(conclusion: Conclusion, suspension: Suspension | undefined): string {
  const { digestChars, output, ending } = conclusion;
  const after = [
    ending?.preview === undefined ? "" : `Value:\n${ending.preview}`,
    cutMiddle(errorText(conclusion), Math.floor(digestChars / 2)),
    writesText(conclusion.writes, digestChars / 8),
    suspension ? cutMiddle(suspensionText(suspension), Math.floor(digestChars / 4)) : "",
    ...(suspension?.interrupts ?? []).map(linkText),
    ...remarks(conclusion),
  ].filter(Boolean);
  const room = Math.max(100, digestChars - after.join("\n\n").length - 12);
  const before = output.length > 0 ? [`Output:\n${cutMiddle(output.join("\n"), room)}`] : [];
  const text = [...before, ...after].join("\n\n") || "Done, with no output and no value.";
  // Providers refuse a request that holds half a surrogate pair.
  return cutMiddle(text, digestChars).toWellFormed();
}

function errorText({ error, ending, sourceLine }: Conclusion): string {
  if (!error) return "";
  const place = error.line ? ` at line ${error.line}, column ${error.column}` : "";
  const name = error.name === "LimitError" ? "" : `${error.name}: `;
  const frames = ending?.thrown?.frames ?? [];
  const onlyRepeatsThePlace = frames.length === 1 && frames[0]?.startsWith("cell:");
  return [
    `Error (${error.code})${place}: ${name}${error.message}`,
    ...(sourceLine === undefined ? [] : excerpt(sourceLine, error.column ?? 1)),
    ...(onlyRepeatsThePlace ? [] : frames.map((frame) => `  at ${frame}`)),
  ].join("\n");
}

function excerpt(line: string, column: number): string[] {
  const start = Math.max(0, column - EXCERPT_CHARS / 2);
  const text = line
    .slice(start, start + EXCERPT_CHARS)
    .replaceAll("\t", " ")
    .toWellFormed();
  return [`  | ${text}`, `  | ${" ".repeat(column - 1 - start)}^`];
}

function writesText({ counts, first }: Writes, maxChars: number): string {
  const total = counts.done + counts.failed + counts.unknown;
  if (total === 0) return "";
  const lines: string[] = [];
  let room = maxChars;
  for (const { label, state } of first) {
    const line = `- ${label}${WRITE_MARKS[state]}`;
    room -= line.length + 1;
    if (room < 0 && lines.length > 0) break;
    lines.push(line);
  }
  if (lines.length < total) {
    const { done, failed, unknown } = counts;
    lines.push(
      `- … ${grouped(total)} in all: ${grouped(done)} done, ${failed} failed, ${unknown} of unknown outcome`,
    );
  }
  return ["Writes:", ...lines].join("\n");
}

export function suspensionText({ interrupts, wakesAt }: Suspension): string {
  const awaited = (kind: string): string => (kind === "hook" || kind === "client" ? "the result" : kind);
  const lineOf = ({ id, kind, tool, input }: Interrupt): string =>
    kind === "sign_in"
      ? `- the user's sign-in to ${tool}: ${id}`
      : `- ${awaited(kind)} of ${tool}(${JSON.stringify(input)}): ${id}`;
  const waits = interrupts.map(lineOf);
  if (wakesAt) waits.push(`- a sleep until ${wakesAt}`);
  if (waits.length === 0) return "Suspended. It goes on in a process that has the tools which it began with.";
  return ["Suspended. It waits for:", ...waits].join("\n");
}

/** It stands apart from the other waits, since a link that is cut is of no use. */
export function linkText({ kind, input }: Interrupt): string {
  if (kind !== "sign_in") return "";
  const { service, url } = input as { service: string; url: string };
  return `Give the user this link to sign in to ${service}. The cell then goes on by itself.\n${url}`;
}

function remarks({ ending = {}, notes, rolledBack, writes }: Conclusion): string[] {
  const { kept, valueOmitted, droppedOutput } = ending;
  const { files = [], images } = shownBy(ending);
  const others = files.filter((file) => !isImage(file));
  const namesOf = (some: StoredFile[]): string => some.map(({ name }) => JSON.stringify(name)).join(", ");
  const stay = writes.first.length > 0 ? " The writes above were not undone." : "";
  return [
    ...notes,
    ...(ending.notes ?? []),
    images ? `Images shown: ${namesOf(images)}.` : "",
    others.length > 0 ? `Given to the user, and not shown to you: ${namesOf(others)}.` : "",
    valueOmitted ?? "",
    droppedOutput
      ? `${grouped(droppedOutput)} more lines of output were dropped at the limit. Print less.`
      : "",
    kept ? `Cut to fit. A cell can read all of it in $cut[${kept}].value, .output (lines) and .error.` : "",
    rolledBack ? `The kernel is back as it was before this run, with every variable.${stay}` : "",
  ];
}
