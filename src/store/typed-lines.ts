// What was typed at the command line's prompts. Each prompt has a file in the home, with one JSON object on each line.

import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

export type Prompt = "chat" | "cell";

/** Where a line was sent. */
export interface Place {
  space: string;
  chat?: string;
  kernel?: string;
}

/** An earlier release kept no place. */
export type TypedLine = { text: string } & Partial<Place>;

export function fileOfPrompt(home: string, prompt: Prompt): string {
  return join(home, `${prompt}-history.jsonl`);
}

export function contentOf(lines: TypedLine[]): string {
  return lines.map((line) => `${JSON.stringify(line)}\n`).join("");
}

/** A line that a crash cut short is left out. */
export function linesIn(content: string): TypedLine[] {
  return content.split("\n").flatMap((line) => {
    try {
      const stored: unknown = JSON.parse(line);
      return typeof Object(stored).text === "string" ? [stored as TypedLine] : [{ text: String(stored) }];
    } catch {
      return [];
    }
  });
}

/** A line with no place may be from there, so it goes too. */
export async function eraseTypedLines(home: string, place: Place): Promise<void> {
  const isThere = (line: TypedLine): boolean =>
    line.space === undefined ||
    Object.entries(place).every(([key, value]) => line[key as keyof Place] === value);
  const prompts: Prompt[] = place.chat ? ["chat"] : place.kernel ? ["cell"] : ["chat", "cell"];
  for (const file of prompts.map((prompt) => fileOfPrompt(home, prompt))) {
    const content = await readFile(file, "utf8").catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT") throw error;
      return "";
    });
    const kept = contentOf(linesIn(content).filter((line) => !isThere(line)));
    if (kept !== content) await writeFile(file, kept, { flush: true });
  }
}
