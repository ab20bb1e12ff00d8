import type { Command } from "commander";
import type { TriggerSummary } from "../../triggers/listing.ts";
import { type Invocation, spaceOf, wholeNumber, withRuntime } from "../invocation.ts";
import { EXIT, type ExitStatus, indented, log, oneLine, print, printJson, table } from "../output.ts";
import type { TriggerAccess } from "../trigger-access.ts";
import { contextValue } from "./agent.ts";
import { parseJson } from "./run.ts";
import { goOn } from "./runs.ts";

const MAX_SHOWN_UNREAD = 200;
const MAX_CELL_CHARS = 50;

type Work = (
  invocation: Invocation & { triggers: TriggerAccess; command: Command },
  name: string,
) => Promise<ExitStatus>;

export function addTriggers(program: Command): void {
  const group = program
    .command("triggers")
    .description("see and control what runs on a schedule or an event");
  const add = (usage: string, description: string, work: Work): Command => {
    const command = group.command(usage).description(description);
    return command.option("--space <name>", "the working space", "home").action(() =>
      withRuntime(command, async (invocation) => {
        const { triggerAccess } = await import("../trigger-access.ts");
        const triggers = await triggerAccess(invocation, await spaceOf(invocation, command));
        return work({ ...invocation, triggers, command }, command.args[0] ?? "");
      }),
    );
  };
  add("ls", "list the triggers", list);
  add("add <name>", "create one: give --cron, --at or --on, and --program or --prompt", create)
    .option("--cron <schedule>", 'minute, hour, day, month and weekday, as in "30 9 * * MON-FRI"')
    .option("--at <time>", "once, as in 2030-03-01T09:00")
    .option("--on <event>", `webhook, or changes to objects, as in '{"type": "page"}'`, parseEvent)
    .option("--timezone <zone>", "of its times and its firings (default: timezone, else the machine's)")
    .option("--no-catch-up", "skip a time that was missed")
    .option("--program <spec>", "run this program's main")
    .option("--args <json>", "for the program", parseJson)
    .option("--prompt <text>", "send this to an agent")
    .option("--chat <name>", "where the prompt goes, and where failures are told")
    .option("--agent <name>", "fire with this agent's authority")
    .option("--context <key=value>", "a context value of the agent; may be repeated", contextValue)
    .option("--fuel <n>", "the most fuel that a firing may burn", wholeNumber)
    .option("--replace", "take the place of a different trigger of this name");
  add("show <name>", "show one, with its latest firings", show);
  add("run <name>", "fire one now, and wait for its result", (invocation, name) =>
    goOn(invocation, () => invocation.triggers.run(name, invocation.signal)),
  );
  add("pause <name>", "stop one from firing", setState("paused"));
  add("resume <name>", "turn on one that is paused or disabled", setState("active"));
  add("rm <name>", "delete one", async ({ triggers, json }, name) => {
    await triggers.delete(name);
    if (json) printJson({ removed: name });
    else log(`Deleted "${name}".`);
    return EXIT.done;
  });
  add("url <name>", "make a secret path for a webhook's sender, in place of any earlier one", url);
  add("unread", "print what was posted into chats, and mark it as read", unread);
}

const list: Work = async ({ triggers, json }) => {
  const all = await triggers.list();
  const rows = all.map((trigger) => [
    trigger.name,
    trigger.firedBy ? `${trigger.state} elsewhere` : trigger.state,
    whenOf(trigger),
    oneLine("program" in trigger ? String(trigger.program) : `prompt: ${trigger.prompt}`, MAX_CELL_CHARS),
    trigger.nextLocal ?? "-",
    trigger.last?.status ?? "-",
  ]);
  if (json) printJson(all);
  else if (all.length === 0) log("No triggers. Ask the agent for one, or call create_trigger of any@v1.");
  else print(table([["NAME", "STATE", "WHEN", "RUNS", "NEXT", "LAST"], ...rows]));
  for (const { name, reason } of json ? [] : all) if (reason) log(`"${name}" is disabled. ${reason}`);
  if (all.some(({ state, firedBy }) => state === "active" && !firedBy)) await warnIfUnserved(triggers);
  return EXIT.done;
};

const create: Work = async ({ triggers, json, command }, name) => {
  const { space: _, agent, context, args, on, catchUp, ...flags } = command.opts();
  const { requestSchema } = await import("../../triggers/definition.ts");
  const { parseArgument } = await import("../../api/arguments.ts");
  const given = { ...flags, name, args: args?.value, on: on?.value, ...(!catchUp && { catchUp }) };
  const request = parseArgument("trigger", requestSchema, given);
  return printState(triggers, await triggers.create(request, { agent, context }), json);
};

const show: Work = async ({ triggers, json }, name) => {
  const { last: _, firings, ...trigger } = await triggers.show(name);
  if (json) printJson({ ...trigger, firings });
  else {
    print((await import("yaml")).stringify(trigger));
    const rows = firings.map(({ runId, dueAt, status, error = "" }) => [
      runId,
      dueAt,
      status,
      oneLine(error, MAX_CELL_CHARS),
    ]);
    if (rows.length > 0) print(`\n${table([["RUN", "DUE", "STATUS", "ERROR"], ...rows])}`);
  }
  return EXIT.done;
};

function setState(state: "active" | "paused"): Work {
  return async ({ triggers, json }, name) => printState(triggers, await triggers.setState(name, state), json);
}

async function printState(
  triggers: TriggerAccess,
  trigger: TriggerSummary,
  json: boolean,
): Promise<ExitStatus> {
  const { name, state, nextLocal, firedBy } = trigger;
  if (json) printJson(trigger);
  else log(`"${name}" is ${state}.${nextLocal ? ` It is next due at ${nextLocal}.` : ""}`);
  if (state === "active" && !firedBy) await warnIfUnserved(triggers);
  return EXIT.done;
}

const url: Work = async ({ triggers, json }, name) => {
  const path = await triggers.newHookPath(name);
  if (json) printJson({ path });
  else {
    print(path);
    log("POST to this path on the server. It needs no token, so keep it secret. It is not shown again.");
  }
  return EXIT.done;
};

const unread: Work = async ({ triggers, json }) => {
  const posts = await triggers.unread(MAX_SHOWN_UNREAD);
  if (json) printJson(posts);
  else if (posts.length === 0) log("Nothing is unread.");
  else print(posts.map(({ chat, at, text }) => `${chat}, ${at}\n${indented(text, "  ")}`).join("\n\n"));
  const last = posts.at(-1);
  if (last) await triggers.markRead(last.seq);
  if (posts.length === MAX_SHOWN_UNREAD) log("There may be more. Run it again.");
  return EXIT.done;
};

async function warnIfUnserved(triggers: TriggerAccess): Promise<void> {
  if (!(await triggers.isServed())) log((await import("../../triggers/heartbeat.ts")).NO_SERVER);
}

function parseEvent(text: string): { value: unknown } {
  return text.trim().startsWith("{") ? parseJson(text) : { value: text };
}

function whenOf(trigger: TriggerSummary): string {
  if (trigger.kind === "cron") return `${trigger.cron} ${trigger.timezone}`;
  if (trigger.kind === "once") return "once";
  return trigger.on === "webhook" ? "on a webhook" : `on a change to ${trigger.on?.type ?? "any object"}`;
}
