import type { TriggerSummary } from "../../triggers/listing.ts";
import type { Command } from "../command.ts";
import { contextValue, parseJson, wholeNumber } from "../flags.ts";
import type { Invocation } from "../invocation.ts";
import type { ExitStatus } from "../output.ts";
import { existingWorkspace } from "../spaces.ts";
import { indented, oneLine } from "../text.ts";
import { goOn } from "./runs.ts";

const MAX_SHOWN_FIRINGS = 20;
const MAX_CELL_CHARS = 50;

/** The other flags are fields of the trigger as they are. */
interface NewFlags {
  space: string;
  agent?: string;
  context?: Record<string, string>;
  args?: { value: unknown };
  on?: { value: unknown };
  signature?: string;
  secret?: string;
  catchUp: boolean;
}

export function addTriggers(program: Command): void {
  const group = program
    .command("triggers")
    .description("see and control what runs on a schedule or an event");
  const add = (usage: string, description: string): Command =>
    group.command(usage).description(description).option("--space <name>", "the working space", "home");
  add("ls", "list the triggers").does(list);
  add("add <name>", "create one: give --cron, --at or --on, and --program or --prompt")
    .option("--cron <schedule>", 'minute, hour, day, month and weekday, as in "30 9 * * MON-FRI"')
    .option("--at <time>", "once, as in 2030-03-01T09:00")
    .option("--on <event>", `webhook, or changes to objects, as in '{"type": "page"}'`, parseEvent)
    .option(
      "--signature <scheme>",
      "check a webhook's signature: standard (Standard Webhooks), github or stripe",
    )
    .option("--secret <name>", "the stored secret with the sender's key")
    .option("--timezone <zone>", "of its times and its firings (default: timezone, else the machine's)")
    .option("--no-catch-up", "skip a time that was missed")
    .option("--program <spec>", "run this program's main")
    .option("--args <json>", "for the program", parseJson)
    .option("--prompt <text>", "send this to an agent")
    .option("--chat <name>", "where the prompt goes, and where failures are told")
    .option("--agent <name>", "fire with this agent's authority")
    .option("--context <key=value>", "a context value of the agent; may be repeated", contextValue)
    .option("--fuel <n>", "the most fuel that a firing may burn", wholeNumber)
    .option("--replace", "take the place of a different trigger of this name")
    .does(create);
  add("show <name>", "show one, with its latest firings").does(show);
  add("run <name>", "fire one now, and wait for its result").does(fire);
  add("pause <name>", "stop one from firing").does(pause);
  add("resume <name>", "turn on one that is paused or disabled").does(resume);
  add("rm <name>", "delete one").does(remove);
  add("url <name>", "make a secret path for a webhook's sender, in place of any earlier one").does(newPath);
  add("unread", "print what was posted into chats, and mark it as read").does(printUnread);
}

async function list(cli: Invocation): Promise<void> {
  const { triggers } = await existingWorkspace(cli);
  const all = await triggers.list();
  const none = "No triggers. Ask the agent for one, or call create_trigger of any@v1.";
  cli.printList(all, ["NAME", "STATE", "WHEN", "RUNS", "NEXT", "LAST"], rowOf, none);
  for (const { name, reason } of all) if (reason && !cli.json) cli.log(`"${name}" is disabled. ${reason}`);
  await warnIfUnserved(cli, all);
}

async function create(cli: Invocation, name: string, flags: NewFlags): Promise<void> {
  const { triggers } = await existingWorkspace(cli);
  const { requestSchema } = await import("../../triggers/definition.ts");
  const { parseArgument } = await import("../../base/arguments.ts");
  const { space: _, agent, context, args, on, catchUp, signature: scheme, secret, ...rest } = flags;
  const signature = (scheme ?? secret) === undefined ? undefined : { scheme, secret };
  const given = { ...rest, name, args: args?.value, on: on?.value, signature, ...(!catchUp && { catchUp }) };
  const request = parseArgument("trigger", requestSchema, given);
  await printState(cli, await triggers.create({ ...request, agent, context }));
}

async function show(cli: Invocation, name: string): Promise<void> {
  const { triggers } = await existingWorkspace(cli);
  const { last: _, firings: latest, ...trigger } = await triggers.get(name);
  const firings = latest.slice(0, MAX_SHOWN_FIRINGS);
  if (cli.json) return cli.printJson({ ...trigger, firings });
  cli.print((await import("yaml")).stringify(trigger));
  if (firings.length === 0) return;
  cli.print("");
  cli.printList(firings, ["RUN", "DUE", "STATUS", "ERROR"], ({ runId, dueAt, status, error = "" }) => [
    runId,
    dueAt,
    status,
    oneLine(error, MAX_CELL_CHARS),
  ]);
}

async function fire(cli: Invocation, name: string): Promise<ExitStatus> {
  const { triggers } = await existingWorkspace(cli);
  return goOn(cli, () => triggers.fire(name, { signal: cli.signal }));
}

async function pause(cli: Invocation, name: string): Promise<void> {
  const { triggers } = await existingWorkspace(cli);
  await printState(cli, await triggers.pause(name));
}

async function resume(cli: Invocation, name: string): Promise<void> {
  const { triggers } = await existingWorkspace(cli);
  await printState(cli, await triggers.resume(name));
}

async function remove(cli: Invocation, name: string): Promise<void> {
  const { triggers } = await existingWorkspace(cli);
  await triggers.remove(name);
  cli.confirm({ removed: name }, `Deleted "${name}".`);
}

async function newPath(cli: Invocation, name: string): Promise<void> {
  const { triggers } = await existingWorkspace(cli);
  const { path } = await triggers.newPath(name);
  cli.answer({ path }, path);
  if (!cli.json)
    cli.log("POST to this path on the server. It needs no token, so keep it secret. It is not shown again.");
}

async function printUnread(cli: Invocation): Promise<void> {
  const { unread } = await existingWorkspace(cli);
  const { posts, counts } = await unread.list();
  const last = posts.at(-1);
  if (!last) return cli.confirm(posts, "Nothing is unread.");
  cli.answer(
    posts,
    posts.map(({ chat, at, text }) => `${chat}, ${at}\n${indented(text, "  ")}`).join("\n\n"),
  );
  await unread.clear({ upTo: last.seq });
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  if (posts.length < total) cli.log("There may be more. Run it again.");
}

async function printState(cli: Invocation, trigger: TriggerSummary): Promise<void> {
  const { name, state, nextLocal } = trigger;
  cli.confirm(trigger, `"${name}" is ${state}.${nextLocal ? ` It is next due at ${nextLocal}.` : ""}`);
  await warnIfUnserved(cli, [trigger]);
}

async function warnIfUnserved(cli: Invocation, shown: TriggerSummary[]): Promise<void> {
  if (!shown.some(({ state, firedBy }) => state === "active" && !firedBy)) return;
  const { triggers } = await cli.runtime();
  if (!(await triggers.isServed())) cli.log((await import("../../triggers/heartbeat.ts")).NO_SERVER);
}

function parseEvent(text: string): { value: unknown } {
  return text.trim().startsWith("{") ? parseJson(text) : { value: text };
}

function rowOf(trigger: TriggerSummary): string[] {
  return [
    trigger.name,
    trigger.firedBy ? `${trigger.state} elsewhere` : trigger.state,
    whenOf(trigger),
    oneLine("program" in trigger ? String(trigger.program) : `prompt: ${trigger.prompt}`, MAX_CELL_CHARS),
    trigger.nextLocal ?? "-",
    trigger.last?.status ?? "-",
  ];
}

function whenOf(trigger: TriggerSummary): string {
  if (trigger.kind === "cron") return `${trigger.cron} ${trigger.timezone}`;
  if (trigger.kind === "once") return "once";
  if (trigger.signature) return `on a webhook, signed (${trigger.signature.scheme})`;
  return trigger.on === "webhook" ? "on a webhook" : `on a change to ${trigger.on?.type ?? "any object"}`;
}
