// One turn's view of its chat: it stores each message, and asks the model with as much as fits.

import type { Message, Part, Reply } from "../llm@v1.ts";
import type { Allowance } from "./allowance.ts";
import { type Budgets, budgetsFor, estimateTokens, MIN_WINDOW_TOKENS } from "./budgets.ts";
import { posted, situation } from "./notes.ts";
import { openPast, variablesNote } from "./past.ts";
import { type Tool, toolsOnOffer } from "./tools.ts";
import { Transcript } from "./transcript.ts";
import { noteOf, tokensOf, Window } from "./window.ts";

/** A provider that counts more than this many times our estimate is not believed. */
const MAX_ESTIMATE_ERROR = 2;
const MIN_HISTORY_TOKENS = 200;

interface Prompt {
  system: string;
  tools: Tool[];
  /** Of the system prompt and the tools. */
  tokens: number;
}

/** `isLate`: the turn's time cut it off. */
type StepReply = Reply & { isLate?: true };

export class Conversation {
  readonly chat: string;
  readonly allowance: Allowance;
  readonly transcript: Transcript;
  budgets: Budgets;
  /** Replies so far. */
  steps: number = 0;
  /** What the turn's cells have given to the user. */
  readonly files: File[] = [];
  readonly #window: Window;
  #prompt: Prompt;
  /** Tokens that the provider counted, per token estimated here. */
  #scale: number = 1;

  private constructor(transcript: Transcript, budgets: Budgets, prompt: Prompt, window: Window) {
    this.chat = transcript.chat;
    this.allowance = transcript.allowance;
    this.transcript = transcript;
    this.budgets = budgets;
    this.#prompt = prompt;
    this.#window = window;
  }

  static async open(chat: string, text: string, attached: Part[] = []): Promise<Conversation> {
    const model = await effect<{ name: string; contextWindow: number; maxOutputTokens: number }>(
      "llm.model",
      {},
    );
    const budgets = budgetsFor(model.contextWindow, model.maxOutputTokens);
    const prompt = await loadPrompt(budgets);
    const past = await openPast(
      chat,
      text,
      Math.max(budgets.inputTokens - prompt.tokens, MIN_HISTORY_TOKENS),
    );
    const { now, timeZone, messages, posts, notes } = past;

    // The date is stored with the message. In the system prompt it would change what all history follows.
    const question: Message = {
      role: "user",
      parts: [
        noteOf(situation(now, timeZone)),
        ...posts.map((post) => noteOf(posted(post))),
        ...notes,
        ...attached,
        { type: "text", text },
      ],
    };
    // Some servers cut an oversized request without a word, so what surely cannot fit is not sent.
    if (tokensOf(question) > model.contextWindow * 1.5) throw tooLong(model.name, model.contextWindow);

    const transcript = new Transcript(chat);
    transcript.add(question);
    // These were sent to a turn that ended before it could take them.
    messages.push(...(await transcript.save("before")));
    return new Conversation(transcript, budgets, prompt, new Window(messages, past, question));
  }

  get tools(): Tool[] {
    return this.#prompt.tools;
  }

  /** The message is stored with the transcript's next save, which comes before any cell or step. */
  add(message: Message): void {
    this.#window.add(message);
    this.transcript.add(message);
  }

  /** Adds what the user has sent meanwhile. Returns whether there was any. */
  async listen({ isClosing }: { isClosing: boolean }): Promise<boolean> {
    const messages = await this.transcript.save(isClosing ? "closing" : "after");
    for (const message of messages) this.#window.add(message);
    return messages.length > 0;
  }

  note(text: string): void {
    this.add({ role: "user", parts: [noteOf(text)] });
  }

  nextInputTokens(): number {
    return Math.min(this.budgets.inputTokens, (this.#prompt.tokens + this.#window.tokens) * this.#scale);
  }

  /** Asks the model, and adds its reply to the chat. */
  async step({ wrapUp = false }: { wrapUp?: boolean } = {}): Promise<StepReply> {
    await this.transcript.save();
    for (;;) {
      const room = this.budgets.inputTokens / this.#scale - this.#prompt.tokens;
      if (this.#window.tokens > room) {
        // The cells that declared them are about to be cut.
        this.#window.variables = await variablesNote(this.chat);
        this.#window.fit(room);
        await this.allowance.look({ isAfterStep: true });
      }
      const reply = await this.#request(wrapUp).catch((error: { code?: string }) => {
        if (error.code !== "context_overflow" || this.budgets.windowTokens <= MIN_WINDOW_TOKENS) throw error;
      });
      if (!reply) {
        await this.#assumeSmallerWindow();
        await this.allowance.look({ isAfterStep: true });
        continue;
      }
      const counted = reply.usage.inputTokens / (this.#prompt.tokens + this.#window.tokens);
      this.#scale = Math.min(Math.max(counted, 1), MAX_ESTIMATE_ERROR);
      this.steps += 1;
      if (!reply.isLate || reply.text)
        this.add({ role: "assistant", parts: reply.parts, origin: reply.origin });
      this.transcript.stepped();
      return reply;
    }
  }

  #request(wrapUp: boolean): Promise<StepReply> {
    // What changes from step to step comes last, so that the trace stores the shared start once.
    return effect<StepReply>("llm.step", {
      system: this.#prompt.system,
      tools: this.tools,
      maxTokens: this.budgets.outputTokens,
      messages: this.#window.messages,
      wrapUp,
      timeoutMs: wrapUp ? this.allowance.wrapUpMs : Math.max(1, this.allowance.spare.timeoutMs),
    });
  }

  /** The last request did not fit, so the real window is smaller than it, whatever the configuration says. */
  async #assumeSmallerWindow(): Promise<void> {
    const refused = this.nextInputTokens() + this.budgets.outputTokens;
    // The server may have told its window with the refusal.
    const { contextWindow: told } = await effect<{ contextWindow: number }>("llm.model", {});
    const smaller = told < this.budgets.windowTokens ? told : Math.floor(refused * 0.7);
    const windowTokens = Math.max(MIN_WINDOW_TOKENS, smaller);
    this.budgets = budgetsFor(
      windowTokens,
      Math.min(this.budgets.outputTokens, Math.floor(windowTokens / 4)),
    );
    this.#prompt = await loadPrompt(this.budgets);
  }
}

async function loadPrompt({ promptChars }: Budgets): Promise<Prompt> {
  const system = await effect<string>("catalog.systemPrompt", { maxChars: promptChars });
  const tools = await toolsOnOffer();
  return { system, tools, tokens: estimateTokens(system + JSON.stringify(tools)) };
}

function tooLong(model: string, contextWindow: number): Error {
  const message = `The message is too long for ${model}, whose context window is ${contextWindow} tokens. Send less.`;
  return Object.assign(new Error(message), { code: "context_overflow" });
}
