import { type Command, InvalidArgumentError } from "commander";
import { AnyrtError } from "../../base/errors.ts";
import { localDay } from "../../base/local-time.ts";
import { machineTimeZone } from "../../base/time-zone.ts";
import type { Memories, Memory, MemoryChanges, MemoryPlace } from "../../memory/types.ts";
import { repeated, spaceOf, wholeNumber, withRuntime } from "../invocation.ts";
import { EXIT, log, oneLine, print, printJson, table } from "../output.ts";

const MAX_CELL_CHARS = 100;

interface Flags extends Omit<MemoryChanges, "tags"> {
  space: string;
  tag?: string[];
  superseded?: boolean;
  limit?: number;
}

interface Call {
  memories: Memories;
  place: MemoryPlace;
  args: string[];
  flags: Flags;
  json: boolean;
  timezone: string;
}

export function addMemory(program: Command): void {
  const group = program.command("memory").description("see, correct and forget what the agent remembers");
  const add = (usage: string, description: string, work: (call: Call) => Promise<void>): Command => {
    const command = group.command(usage).description(description);
    return command.option("--space <name>", "a working space, or WORKING/NAME", "home").action(() =>
      withRuntime(command, async ({ runtime, client, system, json }) => {
        const flags = command.opts<Flags>();
        const name = await spaceOf({ client }, command);
        const { findSpace } = await import("../../spaces/spaces.ts");
        if (!client && ((await findSpace(system.store.db, name))?.role ?? "overlay") === "overlay")
          throw new AnyrtError("invalid_argument", `No space "${name}". "anyrt space ls" lists them.`);
        const [working = "", space] = name.split("/");
        const { memories } = await runtime.workspace(working);
        const timezone = client ? machineTimeZone() : system.config.timezone;
        await work({ memories, place: { space }, args: command.args, flags, json, timezone });
        return EXIT.done;
      }),
    );
  };
  add("ls [words...]", "list the memories, the newest first, or the best matches of some words", list)
    .option("--superseded", "include those that were corrected")
    .option("--limit <n>", "the most to list (default: 100)", wholeNumber);
  add("show <id>", "show one, with the turns that it came from", show);
  withFields(add("add <text>", "add one", create));
  withFields(add("edit <id> [text]", "change one; a new text supersedes the old, which is kept", edit));
  add("forget <id...>", "erase them, with their earlier versions", forget);
}

function withFields(command: Command): void {
  command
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

async function list({
  timezone,
  memories,
  place,
  args,
  flags: { superseded, limit = 100 },
  json,
}: Call): Promise<void> {
  const listed: Memory[] = [];
  let cursor: string | undefined;
  do {
    const size = Math.min(limit - listed.length, 1000);
    const page = await memories.list({ ...place, query: args.join(" "), superseded, limit: size, cursor });
    listed.push(...page.memories);
    if (page.notice) log(page.notice);
    cursor = page.cursor;
  } while (cursor && listed.length < limit);

  const rows = listed.map(({ id, statedAt, category, supersededBy, text }) => [
    id,
    localDay(Date.parse(statedAt), timezone),
    supersededBy ? "superseded" : category,
    oneLine(text, MAX_CELL_CHARS),
  ]);
  if (json) printJson(listed);
  else if (rows.length > 0) print(table([["ID", "STATED", "CATEGORY", "TEXT"], ...rows]));
  else log(args.length > 0 ? "No memory matches." : 'No memories. "anyrt memory add TEXT" adds one.');
  if (cursor) log("There are more. Raise --limit.");
}

async function show({ memories, place, args: [id = ""], json }: Call): Promise<void> {
  const memory = await memories.get(id, place);
  if (json) printJson(memory);
  else print((await import("yaml")).stringify(memory));
}

async function create({ memories, place, args: [text = ""], flags, json }: Call): Promise<void> {
  const memory = await memories.add({ ...fieldsOf(flags), text }, place);
  if (json) printJson(memory);
  else print(memory.id);
}

async function edit({ memories, place, args: [id = "", text], flags, json }: Call): Promise<void> {
  const changes = { ...fieldsOf(flags), text };
  if (Object.values(changes).every((value) => value === undefined))
    throw new AnyrtError("invalid_argument", "Give a new text, or a flag such as --importance.");
  const memory = await memories.update(id, changes, place);
  if (json) printJson(memory);
  else print(memory.id);
  if (memory.id !== id) log(`It supersedes ${id}, which is kept. "anyrt memory forget ${id}" erases that.`);
}

async function forget({ memories, place, args, json }: Call): Promise<void> {
  // A wrong id stops the command before anything is erased.
  for (const id of args) await memories.get(id, place);
  const forgotten: string[] = [];
  for (const id of args) {
    if (!forgotten.includes(id)) forgotten.push(...(await memories.forget(id, place)).forgotten);
  }
  if (json) printJson({ forgotten });
  else log(`Forgot ${forgotten.join(", ")}.`);
}
