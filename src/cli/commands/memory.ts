import { InvalidArgumentError } from "commander";
import type { Api } from "../../api/portable/api.ts";
import type { Inputs } from "../../api/portable/generated.ts";
import { AnyrtError } from "../../base/errors.ts";
import { localDay } from "../../base/local-time.ts";
import { machineTimeZone } from "../../base/time-zone.ts";
import type { Memory } from "../../memory/types.ts";
import type { Command } from "../command.ts";
import { repeated, wholeNumber } from "../flags.ts";
import type { Invocation } from "../invocation.ts";
import { givenSpace, isMissing, SEE_THE_LIST } from "../spaces.ts";
import { oneLine } from "../text.ts";

const MAX_CELL_CHARS = 100;

type MemoryChanges = Omit<Inputs["memories.update"], "id" | "space">;

interface Flags extends Omit<MemoryChanges, "tags"> {
  tag?: string[];
  superseded?: boolean;
  limit?: number;
}

export function addMemory(program: Command): void {
  const group = program.command("memory").description("see, correct and forget what the agent remembers");
  const add = (usage: string, description: string): Command =>
    group
      .command(usage)
      .description(description)
      .option("--space <name>", "a working space, or WORKING/NAME", "home");
  add("ls [words...]", "list the memories, the newest first, or the best matches of some words")
    .option("--superseded", "include those that were corrected")
    .option("--limit <n>", "the most to list (default: 100)", wholeNumber)
    .does(list);
  add("show <id>", "show one, with the turns that it came from").does(show);
  withFields(add("add <text>", "add one")).does(create);
  withFields(add("edit <id> [text]", "change one; a new text supersedes the old, which is kept")).does(edit);
  add("forget <id...>", "erase them, with their earlier versions").does(forget);
}

function withFields(command: Command): Command {
  return command
    .option("--category <name>", "such as preference, decision, lesson or fact")
    .option("--tag <tag>", "in place of its tags; repeat it for several", repeated)
    .option("--importance <n>", "from 0 to 1; from 0.9, it is recalled in every chat", share)
    .option("--confidence <n>", "from 0 to 1", share);
}

function share(text: string): number {
  const number = Number(text.trim().replace(",", ".") || Number.NaN);
  if (number >= 0 && number <= 1) return number;
  throw new InvalidArgumentError("Expected a number from 0 to 1.");
}

function fieldsOf({ category, tag, importance, confidence }: Flags): MemoryChanges {
  return { category, tags: tag, importance, confidence };
}

async function memoriesOf(
  cli: Invocation,
): Promise<{ memories: Api["memories"]; place: { space?: string } }> {
  const [runtime, name] = [await cli.runtime(), givenSpace(cli)];
  if (name === undefined) return { memories: runtime.memories, place: {} };
  if (await isMissing(cli, name, ["working", "data"]))
    throw new AnyrtError("invalid_argument", `No space "${name}". ${SEE_THE_LIST}`);
  const [working = "", space] = name.split("/");
  return { memories: runtime.workspace(working).memories, place: { space } };
}

async function list(cli: Invocation, words: string[], { superseded, limit = 100 }: Flags): Promise<void> {
  const { memories, place } = await memoriesOf(cli);
  const listed: Memory[] = [];
  let cursor: string | undefined;
  do {
    const size = Math.min(limit - listed.length, 1000);
    const page = await memories.list({ ...place, query: words.join(" "), superseded, limit: size, cursor });
    listed.push(...page.memories);
    if (page.notice) cli.log(page.notice);
    cursor = page.cursor;
  } while (cursor && listed.length < limit);

  const timezone = cli.url ? machineTimeZone() : (await cli.system()).config.timezone;
  cli.printList(
    listed,
    ["ID", "STATED", "CATEGORY", "TEXT"],
    ({ id, statedAt, category, supersededBy, text }) => [
      id,
      localDay(Date.parse(statedAt), timezone),
      supersededBy ? "superseded" : category,
      oneLine(text, MAX_CELL_CHARS),
    ],
    words.length > 0 ? "No memory matches." : 'No memories. "anyrt memory add TEXT" adds one.',
  );
  if (cursor) cli.log("There are more. Raise --limit.");
}

async function show(cli: Invocation, id: string): Promise<void> {
  const { memories, place } = await memoriesOf(cli);
  const memory = await memories.get(id, place);
  cli.answer(memory, (await import("yaml")).stringify(memory));
}

async function create(cli: Invocation, text: string, flags: Flags): Promise<void> {
  const { memories, place } = await memoriesOf(cli);
  const memory = await memories.add({ ...fieldsOf(flags), text }, place);
  cli.answer(memory, memory.id);
}

async function edit(cli: Invocation, id: string, text: string | undefined, flags: Flags): Promise<void> {
  const { memories, place } = await memoriesOf(cli);
  const changes = { ...fieldsOf(flags), text };
  if (Object.values(changes).every((value) => value === undefined))
    throw new AnyrtError("invalid_argument", "Give a new text, or a flag such as --importance.");
  const memory = await memories.update(id, changes, place);
  cli.answer(memory, memory.id);
  if (memory.id !== id)
    cli.log(`It supersedes ${id}, which is kept. "anyrt memory forget ${id}" erases that.`);
}

async function forget(cli: Invocation, ids: string[]): Promise<void> {
  const { memories, place } = await memoriesOf(cli);
  // A wrong id stops the command before anything is erased.
  for (const id of ids) await memories.get(id, place);
  const forgotten: string[] = [];
  const holding = new Set<string>();
  for (const id of ids) {
    if (forgotten.includes(id)) continue;
    const report = await memories.forget(id, place);
    forgotten.push(...report.forgotten);
    for (const chat of report.chats) holding.add(chat);
  }
  const chats = [...holding];
  const held = ` These chats still hold the words: ${chats.join(", ")}. "anyrt chats rm NAME" erases one.`;
  cli.confirm({ forgotten, chats }, `Forgot ${forgotten.join(", ")}.${chats.length > 0 ? held : ""}`);
}
