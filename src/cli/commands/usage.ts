import { Option } from "commander";
import { MiB } from "../../base/limits.ts";
import { grouped } from "../../base/measure.ts";
import type { Command } from "../command.ts";
import { wholeNumber } from "../flags.ts";
import type { Invocation } from "../invocation.ts";
import { existingWorkspace } from "../spaces.ts";
import { table } from "../text.ts";

export function addUsage(program: Command): void {
  program
    .command("usage")
    .description("show what a working space or an agent has used, by model, and its quota")
    .option("--space <name>", "the working space", "home")
    .addOption(new Option("--agent <name>", "an agent, over all working spaces").conflicts("space"))
    .option("--days <n>", "how many days the lines cover (default: today)", wholeNumber)
    .does(usage);
}

async function usage(cli: Invocation, { agent, days }: { agent?: string; days?: number }): Promise<void> {
  const workspace = await existingWorkspace(cli);
  const report = await workspace.usage({ agent, days });
  const { fuel, tokens, firings, storedBytes, quota } = report;
  const most = (amount: number | undefined): string => (amount === undefined ? "none" : grouped(amount));
  const totals = [
    ["", "USED", "QUOTA"],
    ["fuel today", grouped(fuel), most(quota.fuelPerDay)],
    ["tokens today", grouped(tokens), most(quota.tokensPerDay)],
    ["storage, MiB", (storedBytes / MiB).toFixed(1), String(quota.storageMiB ?? "none")],
  ];
  if (quota.firingsPerDay !== undefined)
    totals.push(["firings today", grouped(firings), most(quota.firingsPerDay)]);
  const lines = report.lines.map((line) => [
    line.day,
    line.space,
    line.agent ?? "(default)",
    line.model ?? "",
    ...[line.fuel, line.inputTokens, line.outputTokens].map((count) => (count > 0 ? grouped(count) : "")),
  ]);
  const headings = ["DAY", "SPACE", "AGENT", "MODEL", "FUEL", "TOKENS IN", "TOKENS OUT"];
  cli.answer(
    report,
    lines.length === 0 ? table(totals) : `${table(totals)}\n\n${table([headings, ...lines])}`,
  );
}
