import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { IN_MEMORY } from "../../base/home.ts";
import { contentOf, fileOfPrompt, linesIn, type Place, type Prompt } from "../../store/typed-lines.ts";
import type { Invocation } from "../invocation.ts";

const MAX_ENTRIES = 1000;
const MAX_ENTRY_CHARS = 20_000;

/** What was typed, in a file of the home. Terminals that share it only append. */
export class History {
  /** Oldest first. */
  readonly entries: string[];
  private readonly file: string | undefined;
  private readonly placeNow: () => Place;

  /** With a server there is no home here, so nothing is kept. An entry is erased with the place that it was sent to. */
  static async of(cli: Invocation, prompt: Prompt, placeNow: () => Place): Promise<History> {
    return new History(cli.url ? IN_MEMORY : (await cli.system()).home, prompt, placeNow);
  }

  private constructor(home: string, prompt: Prompt, placeNow: () => Place) {
    this.file = home === IN_MEMORY ? undefined : fileOfPrompt(home, prompt);
    this.placeNow = placeNow;
    const all = linesIn(this.file ? readFileSync(this.file, { encoding: "utf8", flag: "as+" }) : "");
    const latest = all.slice(-MAX_ENTRIES);
    this.entries = latest.map(({ text }) => text);
    if (this.file && all.length > 2 * MAX_ENTRIES) writeFileSync(this.file, contentOf(latest));
  }

  /** As in a shell, text that starts with a space is not kept. */
  add(text: string): void {
    if (/^(\s|$)/.test(text) || text === this.entries.at(-1)) return;
    this.entries.push(text);
    if (this.file && text.length <= MAX_ENTRY_CHARS)
      appendFileSync(this.file, contentOf([{ text, ...this.placeNow() }]));
  }
}
