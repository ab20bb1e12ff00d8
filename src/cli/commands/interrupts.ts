import type { RunResult } from "../../runs/results/result.ts";
import type { Command } from "../command.ts";
import { parseJson } from "../flags.ts";
import type { Invocation } from "../invocation.ts";
import type { ExitStatus } from "../output.ts";
import { goOn } from "./runs.ts";

interface Flags {
  always?: boolean;
  value?: { value: unknown };
  refuse?: boolean;
  reason?: string;
}

export function addInterrupts(program: Command): void {
  const interrupts = program.command("interrupts").description("see and answer what runs wait for");
  interrupts.command("ls").description("list the open interrupts").does(list);
  interrupts
    .command("resolve")
    .description("approve interrupts, and go on with their runs")
    .argument("<id...>")
    .option("--always", "approve this tool for the rest of the chat")
    .option("--value <json>", "the answers to a form, or the result of a client's tool", parseJson)
    .option("--refuse", "refuse instead: the call fails, and the cell can catch that")
    .option("--reason <text>", "told to the cell with a refusal")
    .does(resolve);
}

async function list(cli: Invocation): Promise<void> {
  const runtime = await cli.runtime();
  cli.printList(
    await runtime.interrupts(),
    ["ID", "KIND", "RUN", "CALL"],
    ({ id, kind, runId, tool, input }) => [id, kind, runId, `${tool}(${JSON.stringify(input)})`],
    "Nothing waits for an answer.",
  );
}

async function resolve(cli: Invocation, ids: string[], flags: Flags): Promise<ExitStatus> {
  const { refuse, value, ...answer } = flags;
  if (answer.reason !== undefined && !refuse) cli.refuse("--reason goes with --refuse");
  if (refuse && (answer.always || value)) cli.refuse("--refuse takes only --reason");
  const answers = ids.map((id) => ({ id, approved: !refuse, ...answer, ...value }));
  const runtime = await cli.runtime();
  return goOn(cli, async (options) => {
    const results = await runtime.resolveAll(answers, options);
    for (const { runId, status } of results.slice(0, -1)) cli.log(`${runId}  ${status}`);
    return results.at(-1) as RunResult;
  });
}
