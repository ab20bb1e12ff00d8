import { Option } from "commander";
import { MiB } from "../../base/limits.ts";
import { grouped } from "../../base/measure.ts";
import type { System } from "../../runtime.ts";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { table } from "../text.ts";
import { workingSpaceNamed } from "../working-space.ts";

export function addUsage(program: Command): void {
  program
    .command("usage")
    .description("show what a working space or an agent has used of its quota")
    .option("--space <name>", "the working space", "home")
    .addOption(new Option("--agent <name>", "an agent, over all working spaces").conflicts("space"))
    .does(usage);
}

type Report = Awaited<ReturnType<System["quotas"]["report"]>>;

async function reportOf(system: System, space: string, agent: string | undefined): Promise<Report> {
  if (agent !== undefined) await system.agents.load(agent);
  else await workingSpaceNamed(system, space);
  return system.quotas.report(agent ? { kind: "agent", name: agent } : { kind: "space", name: space });
}

async function usage(cli: Invocation, { agent }: { agent?: string }): Promise<void> {
  const { client, system } = await cli.open();
  const space = await cli.spaceName();
  const query = agent === undefined ? { workspace: space } : { agent };
  const report = await (client?.request<Report>("GET", "/usage", { query }) ??
    reportOf(system, space, agent));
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
