import type { Command } from "../command.ts";
import { withSpaceFlag } from "../flags.ts";
import type { Invocation } from "../invocation.ts";
import { workspaceOf } from "../spaces.ts";

export function addPrompt(program: Command): void {
  withSpaceFlag(program.command("prompt"))
    .description("print the system prompt")
    .option("--agent <name>", "that of this agent")
    .does(show);
}

async function show(cli: Invocation, { agent }: { agent?: string }): Promise<void> {
  const workspace = await workspaceOf(cli);
  const prompt = await workspace.systemPrompt({ agent });
  cli.answer({ prompt }, prompt);
}
