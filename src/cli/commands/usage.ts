import { Option } from "commander";
import { MiB } from "../../base/limits.ts";
import { grouped } from "../../base/measure.ts";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { existingWorkspace } from "../spaces.ts";
import { table } from "../text.ts";

export function addUsage(program: Command): void {
  program
    .command("usage")
    .description("show what a working space or an agent has used of its quota")
    .option("--space <name>", "the working space", "home")
    .addOption(new Option("--agent <name>", "an agent, over all working spaces").conflicts("space"))
    .does(usage);
}

async function usage(cli: Invocation, { agent }: { agent?: string }): Promise<void> {
  const workspace = await existingWorkspace(cli);
  const report = await workspace.usage({ agent });
  const { fuel, tokens, storedBytes, quota } = report;
  const isCounted = Object.keys(quota).length > 0;
  const most = (amount: number | undefined): string => (amount === undefined ? "none" : grouped(amount));
  const rows = [
    ["", "USED", "QUOTA"],
    ["fuel today", isCounted ? grouped(fuel) : "not counted", most(quota.fuelPerDay)],
    ["tokens today", isCounted ? grouped(tokens) : "not counted", most(quota.tokensPerDay)],
    ["storage, MiB", (storedBytes / MiB).toFixed(1), String(quota.storageMiB ?? "none")],
  ];
  cli.answer(report, table(rows));
}
