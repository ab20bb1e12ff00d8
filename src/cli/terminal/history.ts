import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { IN_MEMORY } from "../../base/home.ts";
import type { Invocation } from "../invocation.ts";

const MAX_ENTRIES = 1000;
const MAX_ENTRY_CHARS = 20_000;

/** What was typed, in a file of the home with one JSON string on each line. Terminals that share it only append. */
export class History {
  /** Oldest first. */
  readonly entries: string[];
  private readonly file: string | undefined;

  /** With a server there is no home here, so nothing is kept. */
  static async of(cli: Invocation, name: "chat" | "cell"): Promise<History> {
    return new History(cli.url ? IN_MEMORY : (await cli.system()).home, name);
  }

  private constructor(home: string, name: string) {
    this.file = home === IN_MEMORY ? undefined : join(home, `${name}-history.jsonl`);
    const stored = this.file ? readFileSync(this.file, { encoding: "utf8", flag: "as+" }) : "";
    const all = stored.split("\n").flatMap(entryIn);
    this.entries = all.slice(-MAX_ENTRIES);
    if (this.file && all.length > 2 * MAX_ENTRIES)
      writeFileSync(this.file, this.entries.map(lineOf).join(""));
  }

  /** As in a shell, text that starts with a space is not kept. */
  add(text: string): void {
    if (/^(\s|$)/.test(text) || text === this.entries.at(-1)) return;
    this.entries.push(text);
    if (this.file && text.length <= MAX_ENTRY_CHARS) appendFileSync(this.file, lineOf(text));
  }
}

function lineOf(entry: string): string {
  return `${JSON.stringify(entry)}\n`;
}

/** A line that a crash cut short is no entry. */
function entryIn(line: string): string[] {
  try {
    return [String(JSON.parse(line))];
  } catch {
    return [];
  }
}
