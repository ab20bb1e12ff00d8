import type { Command } from "commander";
import type { RunResult } from "../../runs/results/result.ts";
import { withRuntime } from "../invocation.ts";
import { EXIT, log, print, printJson, table } from "../output.ts";
import { parseJson } from "./run.ts";
import { goOn } from "./runs.ts";

export function addInterrupts(program: Command): void {
  const interrupts = program.command("interrupts").description("see and answer what runs wait for");
  interrupts
    .command("ls")
    .description("list the open interrupts")
    .action((_flags: object, command: Command) =>
      withRuntime(command, async ({ runtime, json }) => {
        const open = await runtime.interrupts();
        const rows = open.map(({ id, kind, runId, tool, input }) => [
          id,
          kind,
          runId,
          `${tool}(${JSON.stringify(input)})`,
        ]);
        if (json) printJson(open);
        else if (open.length === 0) log("Nothing waits for an answer.");
        else print(table([["ID", "KIND", "RUN", "CALL"], ...rows]));
        return EXIT.done;
      }),
    );
  interrupts
    .command("resolve")
    .description("approve interrupts, and go on with their runs")
    .argument("<id...>")
    .option("--always", "approve this tool for the rest of the chat")
    .option("--value <json>", "the answers to a form, or the result of a client's tool", parseJson)
    .option("--refuse", "refuse instead: the call fails, and the cell can catch that")
    .option("--reason <text>", "told to the cell with a refusal")
    .action(resolve);
}

interface Flags {
  always?: boolean;
  value?: { value: unknown };
  refuse?: boolean;
  reason?: string;
}

function resolve(ids: string[], { refuse, value, ...answer }: Flags, command: Command): Promise<void> {
  if (answer.reason !== undefined && !refuse) command.error("error: --reason goes with --refuse");
  if (refuse && (answer.always || value)) command.error("error: --refuse takes only --reason");
  const answers = ids.map((id) => ({ id, approved: !refuse, ...answer, ...value }));
  return withRuntime(command, (invocation) =>
    goOn(invocation, async (options) => {
      const results = await invocation.runtime.resolveAll(answers, options);
      for (const { runId, status } of results.slice(0, -1)) log(`${runId}  ${status}`);
      return results.at(-1) as RunResult;
    }),
  );
}
