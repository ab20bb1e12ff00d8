import type { Inputs } from "../../api/portable/generated.ts";
import { version } from "../../base/version.ts";
import type { DeployOptions, DeployReport } from "../../releases/report.ts";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { EXIT, type ExitStatus } from "../output.ts";
import { counted } from "../text.ts";
import { printChanges } from "./releases.ts";

export function addAuthoring(program: Command): void {
  program
    .command("deploy")
    .description("release a folder's programs/, skills/, agents/ and README.md")
    .requiredOption("--source <dir>", "the folder")
    .requiredOption("--target <name>", '"home", or an overlay\'s alias; a new name becomes an overlay')
    .option("--dry-run", "validate and report, and write nothing")
    .option("--prune", "remove from the target what the folder no longer has")
    .option("--stage", "only for the chats and evals that ask for it, until it is promoted")
    .option("--watch", "deploy again whenever a file changes")
    .does(deploy);
  program
    .command("check")
    .description("validate a folder as a deploy would, and check its programs' types")
    .argument("[dir]", "the folder", ".")
    .does(check);
  program
    .command("init")
    .description("start an overlay, with a tool, a skill, a test and an eval")
    .argument("<dir>", "the folder; what it already has is kept")
    .does(init);
}

async function deploy(cli: Invocation, flags: DeployOptions & { watch?: boolean }): Promise<void> {
  const runtime = await cli.runtime();
  const { watch, source: folder, ...terms } = flags;
  const source = cli.path(folder);
  async function once(): Promise<void> {
    const content = cli.url ? { compiled: await compile(source) } : { source };
    const report = await runtime.deploy({ ...terms, ...content });
    if (cli.json) cli.printJson(report);
    else printReport(cli, report, flags.stage);
  }
  if (!watch) return once();
  const { watchSource } = await import("../authoring/watch.ts");
  await watchSource(cli, source, () => once().catch((error: unknown) => cli.printFailure(error)));
}

/** A server gets the folder compiled, because the packages that its programs import are here. */
export async function compile(source: string): Promise<Inputs["deploy"]["compiled"]> {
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

function printReport(cli: Invocation, report: DeployReport, isStaged = false): void {
  const { target, dryRun, release, warnings } = report;
  for (const warning of warnings) cli.log(`Warning: ${warning}`);
  const counts = printChanges(cli, report);
  if (dryRun) cli.print(`Dry run for "${target}": ${counts}. Nothing was written.`);
  else if (isStaged) cli.print(`Staged release ${release} of "${target}": ${counts}.`);
  else cli.print(`Deployed to "${target}": ${counts}. It has release ${release}.`);
}

async function check(cli: Invocation, folder: string): Promise<ExitStatus> {
  const { checkFolder } = await import("../authoring/check.ts");
  const report = await checkFolder(await cli.system(), cli.path(folder));
  const { programs, faults, warnings } = report;
  if (cli.json) cli.printJson(report);
  else {
    for (const warning of warnings) cli.log(`Warning: ${warning}`);
    for (const { file, line, column, message } of faults) cli.print(`${file}:${line}:${column}: ${message}`);
    cli.print(`Checked ${counted(programs.length, "program")}: ${counted(faults.length, "fault")}.`);
  }
  return faults.length > 0 ? EXIT.failed : EXIT.done;
}

async function init(cli: Invocation, folder: string): Promise<void> {
  const { initFolder } = await import("../authoring/init.ts");
  const report = await initFolder(await cli.system(), cli.path(folder));
  if (cli.json) return cli.printJson(report);
  for (const file of report.created) cli.print(`created  ${file}`);
  for (const file of report.kept) cli.print(`kept     ${file}`);
  cli.print([`Next, in ${folder}:`, ...report.next].join("\n  "));
}
