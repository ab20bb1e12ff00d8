import type { Command } from "commander";
import type { DeployOptions, DeployReport } from "../../catalog/deploy-report.ts";
import { withRuntime } from "../invocation.ts";
import { EXIT, log, print, printFailure, printJson } from "../output.ts";

export function addDeploy(program: Command): void {
  program
    .command("deploy")
    .description("publish a folder's programs/, skills/ and README.md")
    .requiredOption("--source <dir>", "the folder")
    .requiredOption("--target <name>", '"home", or an overlay\'s alias; a new name becomes an overlay')
    .option("--dry-run", "validate and report, and write nothing")
    .option("--prune", "remove from the target what the folder no longer has")
    .option("--watch", "deploy again whenever a file changes")
    .action(deploy);
}

function deploy({ watch, ...options }: DeployOptions & { watch?: boolean }, command: Command): Promise<void> {
  return withRuntime(command, async ({ runtime, json, signal }) => {
    const once = async (): Promise<void> => {
      const report = await runtime.deploy(options);
      if (json) printJson(report);
      else printReport(report);
    };
    if (watch) {
      const { watchSource } = await import("../authoring/watch.ts");
      await watchSource(options.source, signal, () =>
        once().catch((error: unknown) => printFailure(error, json)),
      );
    } else await once();
    return EXIT.done;
  });
}

function printReport({ target, dryRun, added, updated, removed, unchanged, warnings }: DeployReport): void {
  for (const warning of warnings) log(`Warning: ${warning}`);
  for (const [verb, names] of Object.entries({ added, updated, removed })) {
    for (const name of names) print(`${verb.padEnd(7)}  ${name}`);
  }
  const changed = added.length + updated.length + removed.length;
  const counts = `${changed} changed, ${unchanged.length} unchanged`;
  print(
    dryRun
      ? `Dry run for "${target}": ${counts}. Nothing was written.`
      : `Deployed to "${target}": ${counts}.`,
  );
}
