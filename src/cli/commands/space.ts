import { createInterface } from "node:readline/promises";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { addSpaceFolders } from "./space-folders.ts";
import { addSpaceIndex } from "./space-index.ts";
import { addSpaceSync } from "./space-sync.ts";

export function addSpace(program: Command): void {
  const space = program.command("space").description("list, remove, import, export and sync spaces");
  space.command("ls").description("list the spaces").does(list);
  space
    .command("rm")
    .description(
      "remove a space for good, with its objects, chats, kernels, traces, files, triggers and tokens",
    )
    .argument("<space>", "a working space, an overlay, or OWNER/NAME")
    .option("-y, --yes", "do not ask first, as it does on a terminal")
    .does(remove);
  for (const add of [addSpaceFolders, addSpaceSync, addSpaceIndex]) add(space);
}

async function list(cli: Invocation): Promise<void> {
  const { spaces } = await cli.runtime();
  cli.printList(await spaces.all(), ["NAME", "ROLE", "ID"], ({ id, name, role }) => [name, role, id]);
}

async function remove(cli: Invocation, name: string, { yes }: { yes?: boolean }): Promise<void> {
  if (!yes && cli.io.stdin.isTTY) {
    const terminal = createInterface({ input: cli.io.stdin, output: cli.io.stderr });
    const answer = await terminal
      .question(`Remove "${name}" and all that belongs to it, for good? [y/N] `)
      .catch(() => "");
    terminal.close();
    if (!/^y(es)?$/i.test(answer.trim())) cli.command.error("Nothing was removed.");
  }
  const runtime = await cli.runtime();
  const removed = await runtime.removeSpace(name);
  cli.answer({ removed }, `Removed ${removed.join(", ")}.`);
}
