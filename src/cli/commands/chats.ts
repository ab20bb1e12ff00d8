import type { Command } from "../command.ts";
import { wholeNumber } from "../flags.ts";
import type { Invocation } from "../invocation.ts";
import { existingWorkspace } from "../spaces.ts";
import { oneLine } from "../text.ts";

const MAX_CELL_CHARS = 100;

/** The ids of runs. */
interface Turn {
  before?: string;
  after?: string;
}

export function addChats(program: Command): void {
  const chats = program.command("chats").description("find, rename, fork and delete chats");
  const kernels = program.command("kernels").description("list, fork and delete named kernels");
  const add = (group: Command, usage: string, description: string): Command =>
    group
      .command(usage)
      .description(description)
      .option("--space <name>", "the working space (default: home)");
  const limit = ["--limit <n>", "the most to list", wholeNumber] as const;
  add(chats, "ls", "list the chats, the latest first")
    .option(...limit)
    .does(list);
  add(chats, "search <words...>", "find chats by their titles and by what was said")
    .option(...limit)
    .does(search);
  add(chats, "rename <name> <title>", 'give one a title, or none with ""; its name stays').does(rename);
  add(chats, "fork <name> [copy]", "copy one, with its variables as they were")
    .option("--before <run>", "leave out this turn and the later ones")
    .option("--after <run>", "leave out the turns after this one")
    .does(fork);
  add(chats, "rm <name>", "erase one, with its kernel, traces and files").does(remove);
  add(kernels, "ls", "list them, the last used first")
    .option(...limit)
    .does(listKernels);
  add(kernels, "fork <name> <copy>", "copy one")
    .option("--after <run>", "as it was after this cell")
    .does(forkKernel);
  add(kernels, "rm <name>", "erase one, with its traces and files").does(removeKernel);
}

async function list(cli: Invocation, { limit }: { limit?: number }): Promise<void> {
  cli.printList(
    await (await existingWorkspace(cli)).chats.list({ limit }),
    ["NAME", "UPDATED", "AGENT", "TITLE"],
    ({ name, updatedAt, agent = "", title = "" }) => [name, updatedAt, agent, title],
    'No chats. "anyrt chat" starts one.',
  );
}

async function search(cli: Invocation, words: string[], { limit }: { limit?: number }): Promise<void> {
  const { hits, notice } = await (await existingWorkspace(cli)).chats.search(words.join(" "), { limit });
  if (notice) cli.log(notice);
  cli.printList(
    hits,
    ["NAME", "TITLE", "SAID"],
    ({ name, title = "", snippet = "" }) => [name, title, oneLine(snippet, MAX_CELL_CHARS)],
    "No chat matches.",
  );
}

async function rename(cli: Invocation, name: string, title: string): Promise<void> {
  await (await existingWorkspace(cli)).chats.rename(name, title);
  cli.confirm({ name, title }, `Renamed ${name}.`);
}

async function fork(
  cli: Invocation,
  chat: string,
  name: string | undefined,
  { before, after }: Turn,
): Promise<void> {
  const forked = await (await existingWorkspace(cli)).chats.fork(chat, { name, before, after });
  if (!forked.hasVariables)
    cli.log("Warning: the copy has no variables, since their traces are no longer kept.");
  cli.answer(forked, `Forked ${chat} as ${forked.chat}.`);
}

async function forkKernel(cli: Invocation, kernel: string, name: string, { after }: Turn): Promise<void> {
  await (await existingWorkspace(cli)).forkKernel({ kernel, name, after });
  cli.confirm({ name }, `Forked ${kernel} as ${name}.`);
}

async function remove(cli: Invocation, name: string): Promise<void> {
  const deleted = await (await existingWorkspace(cli)).chats.delete(name);
  const { memories, triggers } = deleted;
  const lines = [`Deleted ${name}.`];
  if (memories.length > 0)
    lines.push('These memories came from it, and stay. "anyrt memory forget ID" erases one.');
  for (const { id, text = "" } of memories) lines.push(`  ${id}  ${oneLine(text, MAX_CELL_CHARS)}`);
  if (triggers.length > 0)
    lines.push(`These triggers speak in it, and will make it again: ${triggers.join(", ")}.`);
  cli.answer(deleted, lines.join("\n"));
}

async function listKernels(cli: Invocation, { limit }: { limit?: number }): Promise<void> {
  cli.printList(
    await (await existingWorkspace(cli)).kernels({ limit }),
    ["NAME", "CELLS", "USED"],
    ({ name, cells, usedAt }) => [name, String(cells), usedAt],
    'No named kernels. "anyrt cell --kernel NAME" makes one.',
  );
}

async function removeKernel(cli: Invocation, name: string): Promise<void> {
  await (await existingWorkspace(cli)).deleteKernel(name);
  cli.confirm({ name }, `Deleted ${name}.`);
}
