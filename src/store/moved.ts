// A SQLite home that was copied to PostgreSQL would repeat the copy's triggers and unfinished runs, and keep what is
// written next where no other process sees it. So a note beside it keeps it shut.

import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { AnyrtError } from "../base/errors.ts";

function noteBeside(file: string): string {
  return `${file}.moved`;
}

export function markMoved(file: string, to: string): Promise<void> {
  return writeFile(noteBeside(file), `This home has moved to PostgreSQL at ${to}.\n`, { flush: true });
}

export function refuseMoved(file: string): void {
  if (!existsSync(noteBeside(file))) return;
  throw new AnyrtError(
    "home_moved",
    "This home has moved to PostgreSQL. Set ANYRT_DATABASE_URL, or the option databaseUrl. " +
      `To go back to ${file} as it was then, stop all that use PostgreSQL and remove ${noteBeside(file)}.`,
  );
}
