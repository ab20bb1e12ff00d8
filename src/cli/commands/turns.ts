import { Option } from "commander";
import { AnyrtError } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import type { ChatSettings } from "../chat/slash-commands.ts";
import type { Command } from "../command.ts";
import { contextValue, repeated, wholeNumber, withOutFlag, withSpaceFlag } from "../flags.ts";
import { filesOfTurn, saveFiles } from "../given-files.ts";
import { readFiles, readText } from "../input.ts";
import type { Invocation } from "../invocation.ts";
import { type ExitStatus, exitOf, ignoring } from "../output.ts";
import { ownSpace, workspaceOf } from "../spaces.ts";
import { TurnView } from "../views/turn.ts";

export interface AskFlags {
  agent?: string;
  context?: Record<string, string>;
  space?: string;
  chat?: string;
  staged?: string;
  model?: string;
  baseUrl?: string;
  contextWindow?: number;
  file?: string[];
  quiet?: boolean;
  out?: string;
}

type ChatFlags = Partial<ChatSettings> & { continue?: boolean; out?: string };

export function addTurns(program: Command): void {
  withAskFlags(program.command("ask").description("ask a model, which answers by running cells")).does(ask);
  withTurnFlags(program.command("chat"))
    .description("talk with a model, turn after turn")
    .addOption(new Option("-c, --continue", "go on with the latest chat").conflicts("chat"))
    .option("--agent <name>", "the agent of a new chat")
    .option("--context <key=value>", "a context value for a new chat; may be repeated", contextValue)
    .does(chat);
}

function withTurnFlags(command: Command): Command {
  const general = withOutFlag(withSpaceFlag(command));
  general.option("--chat <name>", "go on with this chat, or start it");
  return withModelFlags(general.option("--staged <target>", "try this overlay's staged release in the chat"));
}

export function withModelFlags(command: Command): Command {
  return command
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
  const { quiet, file = [], space: _space, out: _out, ...options } = flags;
  const given = words.join(" ");
  if (given === "-" && file.includes("-")) cli.refuse("the message and a file cannot both be standard input");
  const text = given === "-" ? await readText(cli, "-") : given;
  const files = await readFiles(cli, file);
  cli.needsThread = true;
  const workspace = await workspaceOf(cli);
  const view = new TurnView(cli, { quiet });
  const listeners = { signal: cli.signal, onEvent: view.show.bind(view) };
  const result = await workspace.ask(text, { ...options, files, ...listeners }).finally(() => view.pause());
  view.end(result);
  await saveFiles(cli, workspace, filesOfTurn(result));
  if (cli.json) cli.printJson(result);
  return exitOf(result);
}

async function chat(cli: Invocation, { continue: goesOn, out: _, ...flags }: ChatFlags): Promise<ExitStatus> {
  const [{ ChatLoop }, { latestChats }, { withTerminal }] = await Promise.all([
    import("../chat/loop.ts"),
    import("../chat/transcript.ts"),
    import("../terminal/open.ts"),
  ]);
  cli.needsThread = true;
  // A wrong name is better told now than after the first message is typed.
  const [runtime, workspace] = [await cli.runtime(), await workspaceOf(cli)];
  const space = flags.space ?? (await ownSpace(runtime));
  // Only the owner may read a definition.
  if (flags.agent !== undefined && flags.staged === undefined)
    await runtime.agents.get(flags.agent).catch(ignoring("forbidden"));
  const [latest] = goesOn ? await latestChats(workspace) : [];
  if (goesOn && !latest)
    throw new AnyrtError("unknown_chat", 'There is no chat yet. Start one with "anyrt chat".');
  const settings = { ...flags, space, chat: flags.chat ?? latest?.name ?? randomId("chat") };
  return withTerminal(cli.io, (terminal) => new ChatLoop(cli, terminal, workspace, settings).run());
}
