// What a line that starts with a slash does in `anyrt chat`.

import { chatName } from "../../agents/names.ts";
import type { AskOptions } from "../../agents/turn.ts";
import type { Api } from "../../api/portable/api.ts";
import { parseArgument } from "../../base/arguments.ts";
import { AnyrtError } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import { splitModelName } from "../../effects/llm/choice.ts";
import type { Usage } from "../../effects/llm/messages.ts";
import type { Terminal } from "../terminal/open.ts";
import { table } from "../text.ts";
import { tokensText } from "../views/turn.ts";
import { latestChats } from "./transcript.ts";

const HELP = [
  ["/new", "start another chat"],
  ["/chat [NAME]", "go on with a chat, or list the latest"],
  ["/model [PROVIDER/NAME [URL]]", "use another model, or the configured one again"],
  ["/usage", "the tokens used since this command started"],
  ["/exit", "leave, as Ctrl-D does"],
  ["Alt-Enter, or \\ and Enter", "a new line"],
  ["Enter during a turn", "the message joins the turn at its next step"],
];

export type ChatSettings = Pick<
  AskOptions,
  "model" | "baseUrl" | "contextWindow" | "agent" | "context" | "staged"
> & {
  chat: string;
  space: string;
};

interface ChatControls extends Terminal {
  workspace: Api;
  settings: ChatSettings;
  used: Usage;
  enter(chat: string): Promise<void>;
}

const COMMANDS: Record<string, (argument: string, controls: ChatControls) => unknown> = {
  help: (_, { screen }) => screen.log(table(HELP)),
  new: (_, { enter }) => enter(randomId("chat")),
  async chat(name, { workspace, screen, enter }) {
    if (name) return enter(parseArgument("name of a chat", chatName, name));
    const rows = (await latestChats(workspace)).map((chat) => [
      chat.name,
      new Date(chat.updatedAt).toLocaleString(),
    ]);
    screen.log(table(rows) || "There is no chat yet.");
  },
  model(argument, { screen, settings }) {
    const [model, baseUrl] = argument ? argument.split(/\s+/) : [];
    const provider = model && splitModelName(model).provider;
    // Another provider's key must not go to the server that was named for this one.
    const isSameProvider = provider && settings.model?.startsWith(`${provider}/`);
    const server = baseUrl ?? (isSameProvider ? settings.baseUrl : undefined);
    Object.assign(settings, { model, baseUrl: server, contextWindow: undefined });
    screen.log(`The next turn uses ${model ?? "the configured model"}.`, "dim");
  },
  usage: (_, { screen, used }) => screen.log(`${tokensText(used)}.`),
  exit: (_, { input }) => input.end(),
};

/** Returns whether the text was a command. A path such as /etc/hosts is not. */
export async function runChatCommand(text: string, controls: ChatControls): Promise<boolean> {
  const [, name, argument = ""] = /^\/([a-z]+)(?: (.*))?$/.exec(text) ?? [];
  if (name === undefined) return false;
  if (!Object.hasOwn(COMMANDS, name)) {
    const message = `No command /${name}. /help lists them. To send this as a message, start it with a space.`;
    throw new AnyrtError("invalid_argument", message);
  }
  await COMMANDS[name]?.(argument.trim(), controls);
  return true;
}
