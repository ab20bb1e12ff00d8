import type { Command } from "commander";
import { readFiles, readText } from "../input.ts";
import { wholeNumber, withRuntime, withSpaceFlag, workspaceOf } from "../invocation.ts";
import { exitOf, printJson } from "../output.ts";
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
  withAskFlags(program.command("ask").description("ask a model, which answers by running cells")).action(ask);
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
    .option("--file <path>", "send a file with it; may be repeated", (path: string, paths: string[] = []) => [
      ...paths,
      path,
    ])
    .option("-q, --quiet", "show no cells and no usage");
}

export async function ask(
  words: string[],
  { quiet = false, file = [], space, ...options }: AskFlags,
  command: Command,
): Promise<void> {
  const given = words.join(" ");
  if (given === "-" && file.includes("-"))
    command.error("error: the message and a file cannot both be standard input");
  const text = given === "-" ? await readText("-") : given;
  const files = await readFiles(file);
  await withRuntime(command, async (invocation) => {
    const { json, signal } = invocation;
    const view = new TurnView({ progress: !quiet, answer: !json });
    const workspace = await workspaceOf(invocation, space);
    const result = await workspace.ask(text, {
      ...options,
      files,
      signal,
      onEvent: (event) => view.show(event),
    });
    view.end(result);
    if (json) printJson(result);
    return exitOf(result);
  });
}
