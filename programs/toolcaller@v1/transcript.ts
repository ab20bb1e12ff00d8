// The stored side of a turn. Messages wait here until the loop next acts, and one call then stores them, takes what
// the user has sent meanwhile, and learns what the turn has left.

import type { Message, Usage } from "../llm@v1.ts";
import { Allowance, type Standing } from "./allowance.ts";

/** When to take what the user has sent. After "closing" with nothing to take, later messages start another turn. */
type Take = "before" | "after" | "closing";

export class Transcript {
  readonly chat: string;
  readonly allowance: Allowance = new Allowance();
  #unsaved: Message[] = [];
  /** The model has been asked since the last save. */
  #hasStepped: boolean = false;
  /** Known only from a save that takes, until the next message or step. */
  #usage: Usage | undefined;

  constructor(chat: string) {
    this.chat = chat;
  }

  add(message: Message): void {
    this.#unsaved.push(message);
    this.#usage = undefined;
  }

  stepped(): void {
    this.#hasStepped = true;
    this.#usage = undefined;
  }

  /** Returns the messages that it took. Afterwards the allowance is up to date. */
  async save(take?: Take): Promise<Message[]> {
    if (!take && this.#unsaved.length === 0 && !this.#hasStepped) return [];
    const { taken, usage, ...standing } = await effect<Standing & { taken: Message[]; usage?: Usage }>(
      "chat.save",
      { chat: this.chat, messages: this.#unsaved.splice(0), take },
    );
    this.allowance.update(standing, this.#hasStepped);
    this.#hasStepped = false;
    this.#usage = usage;
    return taken;
  }

  /** Of the loop and its cells together. */
  async usage(): Promise<Usage> {
    this.#usage ??= await effect<Usage>("llm.usage");
    return this.#usage;
  }
}
