// The flags that several commands have, and the parsers of their values.

import { InvalidArgumentError } from "commander";
import { messageOf } from "../base/errors.ts";
import { parseExactly } from "../base/exact-json.ts";
import type { Command } from "./command.ts";

export interface LimitFlags {
  fuel?: number;
  timeoutMs?: number;
}

export function withLimitFlags(command: Command): Command {
  return command
    .option("--fuel <n>", "the most fuel that it may burn", wholeNumber)
    .option("--timeout-ms <n>", "the longest that it may take", wholeNumber);
}

export function withSpaceFlag(command: Command): Command {
  return command.option("--space <name>", "the working space, made on first use (default: home)");
}

export function withOutFlag(command: Command): Command {
  return command.option("--out <dir>", "where to save the files that it shows (default: files/ in the home)");
}

/** Takes `5000000`, `5_000_000`, `5,000,000` and `5e6`. */
export function wholeNumber(text: string): number {
  const number = Number(text.replace(/[_,](?=\d{3}(?!\d))/g, ""));
  if (Number.isSafeInteger(number) && number > 0) return number;
  throw new InvalidArgumentError("Expected a whole number above 0.");
}

/** For a flag that may be given several times. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function contextValue(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (key === undefined || value === undefined) throw new InvalidArgumentError("Expected KEY=VALUE.");
  if (Object.hasOwn(earlier, key)) throw new InvalidArgumentError(`"${key}" is given twice.`);
  return { ...earlier, [key]: value };
}

/** Boxed, because commander takes a null for a missing value. */
export function parseJson(text: string): { value: unknown } {
  try {
    return { value: parseExactly(text) };
  } catch (error) {
    throw new InvalidArgumentError(`Expected JSON, as in '{"city": "Oslo"}': ${messageOf(error)}.`);
  }
}
