import type { Inputs } from "../../api/portable/generated.ts";
import { version } from "../../base/version.ts";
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

async function deploy(cli: Invocation, flags: DeployOptions & { watch?: boolean }): Promise<void> {
  const runtime = await cli.runtime();
  const { watch, source: folder, ...terms } = flags;
  const source = cli.path(folder);
  async function once(): Promise<void> {
    const content = cli.url ? { compiled: await compile(source) } : { source };
    const report = await runtime.deploy({ ...terms, ...content });
    if (cli.json) cli.printJson(report);
    else printReport(cli, report);
  }
  if (!watch) return once();
  const { watchSource } = await import("../authoring/watch.ts");
  await watchSource(cli, source, () => once().catch((error: unknown) => cli.printFailure(error)));
}

/** A server gets the folder compiled, because the packages that its programs import are here. */
async function compile(source: string): Promise<Inputs["deploy"]["compiled"]> {
  const [{ compileSource }, { createCompiler }] = await Promise.all([
    import("../../catalog/source.ts"),
    import("../../language/program/compiler.ts"),
  ]);
  const compiler = createCompiler();
  const compiled = await compileSource(source, compiler.compile, { readme: true }).finally(() =>
    compiler.close(),
  );
  return { ...compiled, source, version };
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
