import { createInterface, type Interface } from "node:readline";
import type { Io, OutputStream } from "../io.ts";
import type { Input, Prompt } from "./input.ts";

/** Input from a pipe, or from a terminal that cannot move its cursor. Ctrl-C is a signal here, and ends the input. */
export class Lines implements Input {
  readonly isAttended: boolean;
  readonly isLive = false;
  hasEnded = false;
  private readonly stderr: OutputStream;
  private readonly reader: Interface;
  private readonly lines: AsyncIterator<string, undefined>;
  private readonly signal: AbortSignal;

  constructor({ stdin, stderr, stopSignal }: Io) {
    const signal = stopSignal();
    this.isAttended = stdin.isTTY === true;
    this.stderr = stderr;
    this.signal = signal;
    this.reader = createInterface({ input: stdin, terminal: false, crlfDelay: Infinity, signal });
    this.lines = this.reader[Symbol.asyncIterator]();
  }

  async read({ label, continued }: Prompt): Promise<string | undefined> {
    for (let begun = ""; ; ) {
      if (this.isAttended && !this.hasEnded) this.stderr.write(begun ? "… " : label);
      const line = this.hasEnded || this.signal.aborted ? undefined : (await this.lines.next()).value;
      if (line === undefined) {
        this.hasEnded = true;
        return (!this.signal.aborted && begun) || undefined;
      }
      const unfinished = continued?.(begun + line);
      if (unfinished === undefined) return begun + line;
      begun = `${unfinished}\n`;
    }
  }

  during<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    return work(this.signal);
  }

  end(): void {
    this.hasEnded = true;
  }

  close(): void {
    this.reader.close();
  }
}
