// The text in an editor. A save sends the change that was typed, so what others wrote meanwhile stays.

import { ApiError } from "anyrt/client";
import { messageOf } from "../data/format.ts";

const PAUSE_MS = 700;
const RETRY_MS = 5000;
/** The server will never take that text, so it has not stored it either. */
const REFUSALS = [400, 413];

interface Save {
  base: string;
  markdown: string;
  key: string;
}

/** Stores the changes from `base` to `markdown`, and gives all that is then stored. */
type Merge = (save: Save) => Promise<{ markdown: string }>;

export class Draft {
  text: string;
  error: string | undefined;
  /** All that `text` differs in from this has still to be saved. */
  private base: string;
  /** It may have been stored, so it is sent again just as it was, before anything that was typed later. */
  private unanswered: Save | undefined;
  private savedAt = 0;
  private isSaving = false;
  private isClosed = false;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private readonly merge: Merge;
  private readonly onChange: (draft: Draft) => void;

  constructor(text: string, merge: Merge, onChange: (draft: Draft) => void) {
    this.text = text;
    this.base = text;
    this.merge = merge;
    this.onChange = onChange;
  }

  get isSaved(): boolean {
    return this.text === this.base && !this.unanswered;
  }

  /** A text area gives every line break as LF. */
  type(text: string): void {
    this.text = this.base.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
    this.saveIn(PAUSE_MS);
    this.onChange(this);
  }

  /** A read that began before the last save ended may not have that save. */
  hear(stored: string, askedAt: number): void {
    if (!this.isSaved || askedAt < this.savedAt || stored === this.text) return;
    this.text = stored;
    this.base = stored;
    this.onChange(this);
  }

  close(): void {
    this.isClosed = true;
    this.saveIn(0);
  }

  private saveIn(ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), ms);
  }

  private async save(): Promise<void> {
    if (this.isSaving || this.isSaved) return;
    const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    this.unanswered ??= { base: this.base, markdown: this.text, key };
    const sent = this.unanswered.markdown;
    this.isSaving = true;
    try {
      const { markdown } = await this.merge(this.unanswered);
      // If more was typed, it is a change to what was sent, and the next save brings in the rest.
      if (this.text === sent) [this.text, this.base] = [markdown, markdown];
      else this.base = sent;
      this.unanswered = undefined;
      this.error = undefined;
    } catch (error) {
      if (error instanceof ApiError && REFUSALS.includes(error.status ?? 0)) this.unanswered = undefined;
      this.error = messageOf(error);
    }
    this.isSaving = false;
    this.savedAt = performance.now();
    if (!(this.error && this.isClosed)) this.saveIn(this.error ? RETRY_MS : PAUSE_MS);
    this.onChange(this);
  }
}
