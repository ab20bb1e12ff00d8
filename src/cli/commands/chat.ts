import { type Command, Option } from "commander";
import { AnyrtError } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import type { ChatSettings } from "../chat/slash-commands.ts";
import { spaceOf, withRuntime, workspaceOf } from "../invocation.ts";
import { contextValue } from "./agent.ts";
import { withTurnFlags } from "./ask.ts";

type Flags = Partial<ChatSettings> & { continue?: boolean };

export function addChat(program: Command): void {
  withTurnFlags(program.command("chat"))
    .description("talk with a model, turn after turn")
    .addOption(new Option("-c, --continue", "go on with the latest chat").conflicts("chat"))
    .option("--agent <name>", "the agent of a new chat")
    .option("--context <key=value>", "a context value for a new chat; may be repeated", contextValue)
    .action(chat);
}

function chat({ continue: goesOn, ...flags }: Flags, command: Command): Promise<void> {
  return withRuntime(command, async (invocation) => {
    const [{ ChatLoop }, { chatAccess }, { withTerminal }] = await Promise.all([
      import("../chat/loop.ts"),
      import("../chat/access.ts"),
      import("../terminal/open.ts"),
    ]);
    const space = await spaceOf(invocation, command);
    // A wrong name is better told now than after the first message is typed.
    await workspaceOf(invocation, space);
    // On a server, only an owner may read a definition.
    if (flags.agent !== undefined && !invocation.client) await invocation.runtime.agents.get(flags.agent);
    const [latest] = goesOn ? await chatAccess(invocation, space).latest() : [];
    if (goesOn && !latest)
      throw new AnyrtError("unknown_chat", 'There is no chat yet. Start one with "anyrt chat".');
    const settings = { ...flags, space, chat: flags.chat ?? latest?.name ?? randomId("chat") };
    return withTerminal(invocation.signal, (terminal) => new ChatLoop(invocation, terminal, settings).run());
  });
}
