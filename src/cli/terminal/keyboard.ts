import { emitKeypressEvents, type Key } from "node:readline";
import type { Io } from "../io.ts";
import { Draft, keyName } from "./draft.ts";
import type { Input, Prompt } from "./input.ts";
import type { Screen } from "./screen.ts";

const BRACKET_PASTES = { on: "\x1b[?2004h", off: "\x1b[?2004l" };

/** A string was pasted. */
type Stroke = Key | string;

interface Reading {
  prompt: Prompt;
  draft: Draft;
  finish(text: string | undefined): void;
}

/** Input from a terminal, key by key. A question may open over another prompt, which keeps its text. */
export class Keyboard implements Input {
  readonly isAttended = true;
  readonly isLive = true;
  hasEnded = false;
  private readonly screen: Screen;
  private readonly io: Io;
  /** The last one gets the keys. */
  private readings: Reading[] = [];
  private typedAhead: Stroke[] = [];
  private pasted: string | undefined;
  private working: AbortController | undefined;

  constructor(screen: Screen, io: Io) {
    this.screen = screen;
    this.io = io;
    emitKeypressEvents(io.stdin);
    io.stdin.on("keypress", this.hear).on("end", this.end).resume();
    io.stderr.on("resize", this.draw);
    io.stopSignal().addEventListener("abort", this.end);
    this.setRaw(true);
  }

  read(prompt: Prompt): Promise<string | undefined> {
    if (this.hasEnded || prompt.signal?.aborted) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const giveUp = (): void => reading.finish(undefined);
      const reading: Reading = {
        prompt,
        draft: new Draft(prompt.history?.entries ?? []),
        finish: (text) => {
          prompt.signal?.removeEventListener("abort", giveUp);
          this.readings = this.readings.filter((other) => other !== reading);
          this.draw();
          resolve(text);
        },
      };
      prompt.signal?.addEventListener("abort", giveUp);
      this.readings.push(reading);
      if (prompt.history) for (const stroke of this.typedAhead.splice(0)) this.take(stroke);
      this.draw();
    });
  }

  async during<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    this.working = new AbortController();
    try {
      return await work(AbortSignal.any([this.working.signal, this.io.stopSignal()]));
    } finally {
      this.working = undefined;
    }
  }

  readonly end = (): void => {
    this.hasEnded = true;
    for (const { finish } of this.readings) finish(undefined);
  };

  close(): void {
    this.end();
    this.io.stdin.off("keypress", this.hear).off("end", this.end).pause();
    this.io.stderr.off("resize", this.draw);
    this.setRaw(false);
  }

  private setRaw(isRaw: boolean): void {
    this.io.stdin.setRawMode?.(isRaw);
    this.io.stderr.write(isRaw ? BRACKET_PASTES.on : BRACKET_PASTES.off);
  }

  private readonly hear = (_text: string | undefined, key: Key): void => {
    const name = keyName(key);
    if (name === "ctrl-c") this.interrupt();
    else if (name === "paste-start") this.pasted = "";
    else if (name === "paste-end") {
      this.take((this.pasted ?? "").replace(/\r\n?/g, "\n"));
      this.pasted = undefined;
    } else if (this.pasted !== undefined) {
      this.pasted += key.sequence ?? "";
      return;
    } else if (name === "ctrl-z") this.suspend();
    else if (name === "ctrl-l") this.screen.above(() => this.io.stderr.write("\x1b[H\x1b[2J"));
    else this.take(key);
    this.draw();
  };

  private interrupt(): void {
    [this.typedAhead, this.pasted] = [[], undefined];
    const draft = this.readings.at(-1)?.draft;
    if (this.working) this.working.abort();
    else if (draft?.text) draft.clear();
    else this.screen.log("Ctrl-D leaves.", "dim");
  }

  private suspend(): void {
    if (!this.io.suspend) return;
    this.screen.above(() => {
      this.setRaw(false);
      this.io.suspend?.();
      this.setRaw(true);
    });
  }

  private take(stroke: Stroke): void {
    const reading = this.readings.at(-1);
    if (!reading) this.typedAhead.push(stroke);
    else if (typeof stroke === "string") reading.draft.insert(stroke);
    else this.press(reading, stroke);
  }

  private press(reading: Reading, key: Key): void {
    const { draft } = reading;
    const name = keyName(key);
    if (name === "return" || name === "enter") this.enter(reading);
    else if (name === "alt-return" || name === "alt-enter") draft.insert("\n");
    else if (name === "ctrl-d" && !draft.text) this.end();
    else draft.press(key);
  }

  private enter({ prompt, draft, finish }: Reading): void {
    const { text } = draft;
    const unfinished = prompt.continued?.(text);
    if (unfinished !== undefined) {
      if (!draft.after) draft.before = unfinished;
      draft.insert("\n");
      return;
    }
    this.screen.above(() => this.io.stderr.write(`${this.labelled(prompt, text)}\n`));
    prompt.history?.add(text);
    finish(text);
  }

  private readonly draw = (): void => {
    const reading = this.readings.at(-1);
    const input = reading && {
      before: this.labelled(reading.prompt, reading.draft.before),
      after: this.aligned(reading.prompt, reading.draft.after),
    };
    this.screen.show({ input });
  };

  private labelled(prompt: Prompt, text: string): string {
    return this.screen.styled(prompt.label, "bold") + this.aligned(prompt, text);
  }

  private aligned({ label }: Prompt, text: string): string {
    return this.screen.styled(text, "plain").replaceAll("\n", `\n${" ".repeat(label.length)}`);
  }
}
