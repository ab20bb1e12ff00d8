import { AnyrtError } from "../base/errors.ts";
import { ApiError } from "../client/error.ts";
import type { RunResult } from "../runs/results/result.ts";
import type { Io, OutputStream } from "./io.ts";
import { harmless, table } from "./text.ts";

export const EXIT = { done: 0, failed: 1, usage: 2, suspended: 3 } as const;
export type ExitStatus = (typeof EXIT)[keyof typeof EXIT];

const EXIT_OF_RUN = { ok: EXIT.done, error: EXIT.failed, suspended: EXIT.suspended } as const;

export function exitOf({ status }: RunResult): ExitStatus {
  return EXIT_OF_RUN[status];
}

/** Whether a home or a server refused. Any other error is a bug. */
export function isRefusal(error: unknown): error is AnyrtError | ApiError {
  return error instanceof AnyrtError || error instanceof ApiError;
}

/** For a promise's `catch`, where a refusal with one of these codes is no failure. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!isRefusal(error) || !codes.includes(error.code)) throw error;
  };
}

/** Results go to standard output, and everything else to standard error. */
export class Output {
  readonly io: Io;
  readonly json: boolean;

  constructor(io: Io, json: boolean) {
    this.io = io;
    this.json = json;
  }

  write(text: string, stream: OutputStream = this.io.stdout): void {
    stream.write(stream.isTTY ? harmless(text) : text);
  }

  print(text: string): void {
    this.write(text.endsWith("\n") ? text : `${text}\n`);
  }

  log(text: string): void {
    this.write(`${text}\n`, this.io.stderr);
  }

  printJson(value: unknown): void {
    this.print(JSON.stringify(value, null, 2));
  }

  /** Prints the value with `--json`, and else the text. */
  answer(value: unknown, text: string): void {
    if (this.json) this.printJson(value);
    else this.print(text);
  }

  /** Like `answer`, for a text that only says that the work is done. */
  confirm(value: unknown, text?: string): void {
    if (this.json) this.printJson(value);
    else if (text) this.log(text);
  }

  printList<Item>(
    items: Item[],
    headings: string[],
    rowOf: (item: Item) => string[],
    whenEmpty?: string,
  ): void {
    if (items.length === 0 && whenEmpty) this.confirm(items, whenEmpty);
    else if (this.json) this.printJson(items);
    else this.print(table([headings, ...items.map(rowOf)]));
  }

  /** Prints a run's output and value whole. Why it failed or waits goes to standard error. */
  printResult(result: RunResult): ExitStatus {
    if (this.json) this.printJson(result);
    else {
      for (const line of result.output) this.print(`${line}\n`);
      if (result.status !== "ok") this.log(withoutOutput(result));
      else if (typeof result.value === "string") this.print(result.value);
      else if (result.value !== undefined) this.printJson(result.value);
      else if (/^Value:$/m.test(withoutOutput(result))) this.log(withoutOutput(result));
    }
    return exitOf(result);
  }

  printFailure(error: unknown): ExitStatus {
    if (!isRefusal(error)) {
      this.log(`anyrt failed: ${error instanceof Error ? error.stack : error}`);
      return EXIT.failed;
    }
    const { code, message, faults } = error;
    if (this.json) this.printJson({ error: { code, message, faults } });
    this.log(message);
    return code === "invalid_argument" ? EXIT.usage : EXIT.failed;
  }
}

function withoutOutput({ digest, output }: RunResult): string {
  const section = `Output:\n${output.join("\n")}`;
  return digest.startsWith(section) ? digest.slice(section.length).trimStart() : digest;
}
