import { createInterface } from "node:readline/promises";
import type { Client } from "../../client/client.ts";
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
  const { client, system } = await cli.open();
  const spaces = await ((client && spacesOn(client)) ??
    system.store.db.selectFrom("spaces").select(["id", "name", "role"]).orderBy("position").execute());
  cli.printList(spaces, ["NAME", "ROLE", "ID"], ({ id, name, role }) => [name, role, id]);
}

/** The token's own, and the other working spaces that it reaches. */
async function spacesOn(client: Client): Promise<Awaited<ReturnType<Client["workspaces"]>>> {
  const [own, working] = await Promise.all([client.spaces.list(), client.workspaces()]);
  const named = own.map((space) =>
    space.role === "data" ? { ...space, name: `${own[0]?.name}/${space.name}` } : space,
  );
  return [...named, ...working.filter(({ id }) => id !== own[0]?.id)];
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
