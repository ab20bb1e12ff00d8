import type { Api } from "../../api/portable/api.ts";
import type { ResumeOptions } from "../../api/portable/link.ts";
import { cutMiddle } from "../../base/measure.ts";
import { WORKING_SPACE } from "../../catalog/entries.ts";
import type { Usage } from "../../effects/llm/messages.ts";
import type { RunResult } from "../../runs/results/result.ts";
import { filesOfTurn, saveFiles } from "../given-files.ts";
import type { Invocation } from "../invocation.ts";
import { EXIT, type ExitStatus, exitOf } from "../output.ts";
import { attend } from "../terminal/attend.ts";
import { History } from "../terminal/history.ts";
import type { Terminal } from "../terminal/open.ts";
import { shellWord } from "../text.ts";
import { TurnView } from "../views/turn.ts";
import { type ChatSettings, runChatCommand } from "./slash-commands.ts";
import { transcriptOf } from "./transcript.ts";

const LABEL = "you> ";
const RECALLED_MESSAGES = 6;
const MAX_RECALLED_CHARS = 1000;

/** `anyrt chat`. The prompt stays open during a turn, and what is sent then joins it. */
export class ChatLoop {
  private readonly cli: Invocation;
  private readonly terminal: Terminal;
  private readonly settings: ChatSettings;
  private readonly workspace: Api;
  private readonly used: Usage = { inputTokens: 0, outputTokens: 0, cachedTokens: 0 };
  private hasSwitchedBack = false;
  private turn: Promise<void> | undefined;
  private status: ExitStatus = EXIT.done;

  constructor(cli: Invocation, terminal: Terminal, workspace: Api, settings: ChatSettings) {
    this.cli = cli;
    this.terminal = terminal;
    this.settings = settings;
    this.workspace = workspace;
  }

  async run(): Promise<ExitStatus> {
    const { screen, input } = this.terminal;
    const prompt = {
      label: LABEL,
      history: await History.of(this.cli, "chat", () => ({
        space: this.settings.space,
        chat: this.settings.chat,
      })),
      continued: (text: string) => (text.endsWith("\\") ? text.slice(0, -1) : undefined),
    };
    await this.enter();
    for (;;) {
      if (!input.isLive) await this.turn;
      // In a script, later messages build on the one that failed.
      if (!input.isAttended && this.status !== EXIT.done) break;
      const text = await input.read(prompt);
      if (text === undefined) break;
      await this.take(text).catch((error: unknown) => this.fail(error));
    }
    if (this.turn) screen.log("Leaving when the turn stops. Ctrl-C cancels it.", "dim");
    await this.turn;
    const { space, chat } = this.settings;
    const place = `${space === WORKING_SPACE ? "" : `--space ${space} `}--chat ${shellWord(chat)}`;
    if (input.isAttended) screen.log(`To go on: anyrt chat ${place}`, "dim");
    return input.isAttended && this.status === EXIT.failed ? EXIT.done : this.status;
  }

  /** Shows where the chat stands, and takes up a turn that it was left in. */
  private async enter(): Promise<void> {
    const { chat } = this.settings;
    const { screen, input } = this.terminal;
    const { spoken, unfinishedRunId } = await transcriptOf(this.workspace, chat);
    if (input.isAttended) {
      screen.log(`Chat ${chat}. Ctrl-C stops a turn, Ctrl-D leaves, /help says more.`, "dim");
      for (const { role, text } of spoken.slice(-RECALLED_MESSAGES))
        screen.log(`${role === "user" ? LABEL : ""}${cutMiddle(text, MAX_RECALLED_CHARS)}`, "dim");
    }
    if (!unfinishedRunId) return;
    screen.log("Its last turn has not ended, and goes on.", "dim");
    this.begin((options) => this.takeUp(unfinishedRunId, options));
  }

  /** A server goes on with its runs by itself. In a home this command has to, unless another process is at it. */
  private takeUp(runId: string, options: ResumeOptions): Promise<RunResult> {
    const { workspace } = this;
    if (this.cli.url) return workspace.result(runId, options);
    return new Promise((resolve, reject) => {
      // The signal does not reach another process.
      const cancel = (): void => void workspace.cancel(runId).catch(reject);
      options.signal?.addEventListener("abort", cancel);
      void workspace
        .resume(runId, options)
        .then(resolve, reject)
        .finally(() => options.signal?.removeEventListener("abort", cancel));
    });
  }

  private async take(text: string): Promise<void> {
    if (!text.trim()) return;
    const { settings, used, terminal, workspace } = this;
    const enter = async (name: string): Promise<void> => {
      await this.turn;
      settings.chat = name;
      this.hasSwitchedBack = (await transcriptOf(workspace, name)).spoken.length > 0;
      await this.enter();
    };
    if (await runChatCommand(text, { ...terminal, workspace, settings, used, enter })) return;
    const { space: _, chat, agent, context, ...rest } = settings;
    // A chat that was there before keeps the agent and the context that it has.
    const binding = this.hasSwitchedBack ? {} : { agent, context };
    const terms = { ...rest, ...binding };
    if (!this.turn) return this.begin((options) => workspace.ask(text, { chat, ...terms, ...options }));
    // A turn that takes no more messages is followed by another.
    const { joined, runId, after } = await workspace.chats.send(chat, text, terms);
    if (joined) return;
    await this.turn;
    this.begin((options) => workspace.result(runId, { ...options, after }));
  }

  private begin(start: (options: ResumeOptions) => Promise<RunResult>): void {
    const { cli } = this;
    const { screen, input } = this.terminal;
    const view = new TurnView(cli, { screen });
    const onPause = (): void => view.pause();
    const turn = input.during(async (signal) => {
      const options: ResumeOptions = { onEvent: (event) => view.show(event), signal };
      const runtime = await cli.runtime();
      const attending = { ...this.terminal, ...options, signal, runtime, onPause, isChat: true };
      const result = await attend(await start(options), attending);
      view.end(result);
      await saveFiles(cli, this.workspace, filesOfTurn(result), (text) => screen.log(text));
      if (cli.json) screen.above(() => cli.printJson(result));
      this.status = exitOf(result);
    });
    this.turn = turn
      .catch((error: unknown) => this.fail(error))
      .finally(() => {
        view.pause();
        for (const key of Object.keys(this.used) as (keyof Usage)[]) this.used[key] += view.usage?.[key] ?? 0;
        this.turn = undefined;
      });
  }

  private fail(error: unknown): void {
    this.terminal.screen.above(() => this.cli.printFailure(error));
    this.status = EXIT.failed;
  }
}
