import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { EXIT, type ExitStatus } from "../output.ts";
import { counted } from "../text.ts";

export function addAuthoring(program: Command): void {
  program
    .command("check")
    .description("validate a folder as a deploy would, and check its programs' types")
    .argument("[dir]", "the folder", ".")
    .does(check);
  program
    .command("init")
    .description("start an overlay, with a tool, a skill and a test")
    .argument("<dir>", "the folder; what it already has is kept")
    .does(init);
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
