// Reads a SKILL.md of the Agent Skills format: YAML front matter, then the instructions.

import { z } from "zod";
import type { Fault } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import { parseYaml } from "../../base/yaml.ts";

const MAX_FRONT_MATTER_CHARS = 32_000;
const FENCE = /^---\s*$/;
const KEY = /^([\w-]+)[ \t]*:(?=\s|$)/;
/** A quoted text that is whole or never closed, a block, an anchor or alias, or a bracket that is never closed. */
const LEFT_TO_YAML =
  /^(?:"(?:[^"\\]|\\.)*"?$|'(?:[^']|'')*'?$|[|>][-+\d]*(?: |$)|[&*]\w+(?: |$)|[[{][^\]}]*$)/;

const NEEDED = "It is needed, as text that says what the skill does and when to use it.";
const frontMatter = z.object(
  { name: z.string().trim().nullish(), description: z.string(NEEDED).trim().min(1, NEEDED) },
  'The front matter must be lines like "description: text".',
);

interface SkillFile {
  name?: string;
  description: string;
  markdown: string;
  /** Text of the front matter that YAML drops, and its author may have meant to keep. */
  doubts: Fault[];
}

/** `text` has LF line ends. Keys other than `name` and `description` are allowed, and mean nothing here. */
export function parseSkillFile(file: string, text: string): SkillFile | { faults: Fault[] } {
  const lines = text.split("\n");
  const start = lines.findIndex((line) => line.trim() !== "");
  const end = lines.findIndex((line, index) => index > start && FENCE.test(line));
  const fault = (message: string): { faults: Fault[] } => ({
    faults: [{ file, line: Math.max(1, start + 1), message }],
  });
  if (!FENCE.test(lines[start] ?? "")) {
    return fault('The file has no front matter. Begin it with "---", "name: …", "description: …" and "---".');
  }
  if (end < 0) return fault('The front matter is not closed. End it with a line "---".');
  const head = lines.slice(0, end).fill("", 0, start + 1);
  if (head.join("\n").length > MAX_FRONT_MATTER_CHARS) {
    return fault(`The front matter has more than ${grouped(MAX_FRONT_MATTER_CHARS)} characters. Shorten it.`);
  }

  const misspelt = head.findIndex((line) => /^\W*description\W*:/i.test(line));
  if (misspelt >= 0 && !head.some((line) => /^(["']?)description\1[ \t]*:(\s|$)/.test(line))) {
    const message =
      'Write "description: text": in lower case, not indented, and with a space after the colon.';
    return { faults: [{ file, line: misspelt + 1, message }] };
  }

  const yaml = Buffer.from(entriesOf(head).flatMap(quoted).join("\n"));
  const parsed = parseYaml(file, yaml, frontMatter, { isForeign: true });
  if ("faults" in parsed) return parsed;
  const body = lines.slice(end + 1).join("\n");
  return {
    name: parsed.data.name || undefined,
    description: parsed.data.description,
    markdown: body.replace(/^\n+/, ""),
    doubts: head.flatMap((text, index) => {
      const message = doubtAbout(text);
      return message ? [{ file, line: index + 1, message }] : [];
    }),
  };
}

function doubtAbout(line: string): string | undefined {
  const key = KEY.exec(line)?.[1] ?? "";
  if (/^[A-Z]/.test(key))
    return `"${key}" is read as a key, which means nothing. Indent it if it is part of the description.`;
  const isCut = /^description[ \t]*:\s+[^\s"'|>#].*\s#\s/.test(line);
  return isCut
    ? 'The description ends at " # ", where a comment starts. Put it in quotes to keep the rest.'
    : undefined;
}

/** Each top-level key, with the lines up to the next. */
function entriesOf(lines: string[]): string[][] {
  const entries: string[][] = [[]];
  for (const line of lines) {
    if (KEY.test(line)) entries.push([]);
    entries.at(-1)?.push(line);
  }
  return entries;
}

/**
 * People write these values as prose, where YAML refuses ": ", cuts at " #12" and reads "[Beta] …" as a list.
 * So a plain value is put in quotes, on as many lines as it had.
 */
function quoted(entry: string[]): string[] {
  const [first = "", ...rest] = entry;
  const [opening, key] = KEY.exec(first) ?? [];
  if (opening === undefined) return entry;
  const parts = [first.slice(opening.length), ...rest.filter((line) => !line.startsWith("#"))].map((line) =>
    line.replace(/(^|\s)#(\s.*|$)/s, "").trim(),
  );
  const value = parts.filter(Boolean).join(" ");
  const isNested = parts[0] === "" && key !== "description";
  const hasHashInQuotes = /^["']/.test(value) && /\s#(\s|$)/.test(entry.join("\n"));
  if (value === "" || isNested || hasHashInQuotes || LEFT_TO_YAML.test(value)) return entry;
  return [`${key}: ${JSON.stringify(value)}`, ...rest.map(() => "")];
}
