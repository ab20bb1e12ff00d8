import { Option } from "commander";
import { AnyrtError } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import type { ChatSettings } from "../chat/slash-commands.ts";
import type { Command } from "../command.ts";
import { contextValue } from "../flags.ts";
import type { Invocation } from "../invocation.ts";
import { type ExitStatus, ignoring } from "../output.ts";
import { ownSpace, workspaceOf } from "../spaces.ts";
import { withTurnFlags } from "./ask.ts";

type Flags = Partial<ChatSettings> & { continue?: boolean };

export function addChat(program: Command): void {
  withTurnFlags(program.command("chat"))
    .description("talk with a model, turn after turn")
    .addOption(new Option("-c, --continue", "go on with the latest chat").conflicts("chat"))
    .option("--agent <name>", "the agent of a new chat")
    .option("--context <key=value>", "a context value for a new chat; may be repeated", contextValue)
    .does(chat);
}

async function chat(cli: Invocation, { continue: goesOn, ...flags }: Flags): Promise<ExitStatus> {
  const [{ ChatLoop }, { latestChats }, { withTerminal }] = await Promise.all([
    import("../chat/loop.ts"),
    import("../chat/transcript.ts"),
    import("../terminal/open.ts"),
  ]);
  // A wrong name is better told now than after the first message is typed.
  const [runtime, workspace] = [await cli.runtime(), await workspaceOf(cli)];
  const space = flags.space ?? (await ownSpace(runtime));
  // Only the owner may read a definition.
  if (flags.agent !== undefined) await runtime.agents.get(flags.agent).catch(ignoring("forbidden"));
  const [latest] = goesOn ? await latestChats(workspace) : [];
  if (goesOn && !latest)
    throw new AnyrtError("unknown_chat", 'There is no chat yet. Start one with "anyrt chat".');
  const settings = { ...flags, space, chat: flags.chat ?? latest?.name ?? randomId("chat") };
  return withTerminal(cli.io, (terminal) => new ChatLoop(cli, terminal, workspace, settings).run());
}
