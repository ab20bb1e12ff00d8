import type { Command } from "../command.ts";
import { repeated, wholeNumber, withSpaceFlag } from "../flags.ts";
import { readFiles, readText } from "../input.ts";
import type { Invocation } from "../invocation.ts";
import { type ExitStatus, exitOf } from "../output.ts";
import { workspaceOf } from "../spaces.ts";
import { TurnView } from "../views/turn.ts";

export interface AskFlags {
  agent?: string;
  context?: Record<string, string>;
  space?: string;
  chat?: string;
  model?: string;
  baseUrl?: string;
  contextWindow?: number;
  file?: string[];
  quiet?: boolean;
}

export function addAsk(program: Command): void {
  withAskFlags(program.command("ask").description("ask a model, which answers by running cells")).does(ask);
}

export function withTurnFlags(command: Command): Command {
  return withSpaceFlag(command)
    .option("--chat <name>", "go on with this chat, or start it")
    .option("--model <provider/name>", "of anthropic, openai, google or openai-compatible")
    .option("--base-url <url>", "the server, if it is not the provider's own")
    .option("--context-window <tokens>", "the size of the model's window", wholeNumber);
}

export function withAskFlags(command: Command): Command {
  return withTurnFlags(command)
    .argument("<text...>", 'the message, or "-" for standard input')
    .option("--file <path>", "send a file with it; may be repeated", repeated)
    .option("-q, --quiet", "show no cells and no usage");
}

export async function ask(cli: Invocation, words: string[], flags: AskFlags): Promise<ExitStatus> {
  const { quiet, file = [], space: _, ...options } = flags;
  const given = words.join(" ");
  if (given === "-" && file.includes("-")) cli.refuse("the message and a file cannot both be standard input");
  const text = given === "-" ? await readText(cli, "-") : given;
  const files = await readFiles(cli, file);
  const workspace = await workspaceOf(cli);
  const view = new TurnView(cli, { quiet });
  const listeners = { signal: cli.signal, onEvent: view.show.bind(view) };
  const result = await workspace.ask(text, { ...options, files, ...listeners }).finally(() => view.pause());
  view.end(result);
  if (cli.json) cli.printJson(result);
  return exitOf(result);
}
