import type { DeployOptions, DeployReport } from "../../catalog/deploy-report.ts";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";

export function addDeploy(program: Command): void {
  program
    .command("deploy")
    .description("publish a folder's programs/, skills/ and README.md")
    .requiredOption("--source <dir>", "the folder")
    .requiredOption("--target <name>", '"home", or an overlay\'s alias; a new name becomes an overlay')
    .option("--dry-run", "validate and report, and write nothing")
    .option("--prune", "remove from the target what the folder no longer has")
    .option("--watch", "deploy again whenever a file changes")
    .does(deploy);
}

async function deploy(
  cli: Invocation,
  { watch, ...flags }: DeployOptions & { watch?: boolean },
): Promise<void> {
  const runtime = await cli.runtime();
  const source = cli.path(flags.source);
  async function once(): Promise<void> {
    const report = await runtime.deploy({ ...flags, source });
    if (cli.json) cli.printJson(report);
    else printReport(cli, report);
  }
  if (!watch) return once();
  const { watchSource } = await import("../authoring/watch.ts");
  await watchSource(cli, source, () => once().catch((error: unknown) => cli.printFailure(error)));
}

function printReport(cli: Invocation, report: DeployReport): void {
  const { target, dryRun, added, updated, removed, unchanged, warnings } = report;
  for (const warning of warnings) cli.log(`Warning: ${warning}`);
  for (const [verb, names] of Object.entries({ added, updated, removed })) {
    for (const name of names) cli.print(`${verb.padEnd(7)}  ${name}`);
  }
  const counts = `${added.length + updated.length + removed.length} changed, ${unchanged.length} unchanged`;
  if (dryRun) cli.print(`Dry run for "${target}": ${counts}. Nothing was written.`);
  else cli.print(`Deployed to "${target}": ${counts}.`);
}
