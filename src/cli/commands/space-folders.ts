import { realpathSync } from "node:fs";
import { AnyrtError, type Fault } from "../../base/errors.ts";
import { IN_MEMORY } from "../../base/home.ts";
import { grouped } from "../../base/measure.ts";
import type { System } from "../../runtime.ts";
import type { Report, TransferOptions } from "../../spaces/folder/transfer.ts";
import type { Space } from "../../spaces/spaces.ts";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { EXIT, type ExitStatus } from "../output.ts";

const MAX_LISTED = 20;

type Flags = Pick<TransferOptions, "dryRun" | "prune" | "overwrite"> & { space: string };

export function addSpaceFolders(space: Command): void {
  space
    .command("import")
    .description("read a folder of markdown notes and attachments, such as an Obsidian vault")
    .argument("<dir>", "the folder")
    .option("--space <name>", "the space; a new name becomes a space of the agent's", "home")
    .option("--dry-run", "report, and write nothing")
    .option("--prune", "delete the objects whose files are gone")
    .option("--overwrite", "let the files win over changes made in the space")
    .does(transfer);
  space
    .command("export")
    .description("write a space as a folder of markdown notes and attachments")
    .argument("<dir>", "the folder")
    .option("--space <name>", "the space", "home")
    .option("--dry-run", "report, and write nothing")
    .option("--prune", "remove the files whose objects are deleted")
    .option("--overwrite", "let the space win over changes made in the files")
    .does(transfer);
}

async function transfer(cli: Invocation, dir: string, { space, ...flags }: Flags): Promise<ExitStatus> {
  const system = await cli.system();
  const isImport = cli.command.name() === "import";
  const { timezone } = system.config;
  const home = system.home === IN_MEMORY ? system.home : realpathSync(system.home);
  const options = { ...flags, folder: cli.path(dir), home, timezone, signal: cli.signal };
  const report = await (isImport ? importing : exporting)(system, space, options);
  if (cli.json) cli.printJson({ space, dryRun: flags.dryRun === true, ...report });
  else printReport(cli, report, isImport, flags.dryRun);
  return report.faults.length > 0 ? EXIT.failed : EXIT.done;
}

async function importing(system: System, name: string, options: TransferOptions): Promise<Report> {
  const { existingFolder, importFolder } = await import("../../spaces/folder/import.ts");
  const { createSpace, ownedName } = await import("../../spaces/access.ts");
  const { spaceId } = await import("../../spaces/spaces.ts");
  existingFolder(options.folder);
  const space =
    (await spaceNamed(system, name)) ??
    (options.dryRun
      ? ({
          id: spaceId(ownedName("home", name)),
          name: ownedName("home", name),
          role: "data",
          created_at: 0,
        } as Space)
      : await system.store.write((tx) => createSpace(tx, "home", name)));
  if (space.role !== "overlay") return importFolder(system, space, options);
  throw new AnyrtError("read_only", `The overlay "${name}" is read-only. Give another --space.`);
}

async function exporting(system: System, name: string, options: TransferOptions): Promise<Report> {
  const { exportFolder } = await import("../../spaces/folder/export.ts");
  const space = await spaceNamed(system, name);
  if (space) return exportFolder(system.store, space, options);
  throw new AnyrtError("space_not_found", `No space "${name}". "anyrt space ls" lists them.`);
}

async function spaceNamed({ store }: System, name: string): Promise<Space | undefined> {
  const { findSpace } = await import("../../spaces/spaces.ts");
  return (await findSpace(store.db, name)) ?? findSpace(store.db, `home/${name}`);
}

function printReport(cli: Invocation, report: Report, isImport: boolean, dryRun = false): void {
  const { added, updated, removed, kept, unchanged, warnings, faults } = report;
  for (const [verb, paths] of Object.entries({ added, updated, removed, kept })) {
    for (const path of paths.slice(0, MAX_LISTED)) cli.print(`${verb.padEnd(7)}  ${path}`);
    if (paths.length > MAX_LISTED)
      cli.print(`${verb.padEnd(7)}  and ${grouped(paths.length - MAX_LISTED)} more`);
  }
  for (const line of linesOf(warnings)) cli.log(`Warning: ${line}`);
  for (const line of linesOf(faults)) cli.log(`Not ${isImport ? "imported" : "exported"}: ${line}`);
  if (kept.length > 0) {
    const [side, verb] = isImport ? ["space", "export"] : ["folder", "import"];
    cli.log(`What is kept has changed only in the ${side}. "anyrt space ${verb}" carries that over.`);
  }
  const counts = Object.entries({ added, updated, removed, kept, failed: faults })
    .filter(([, list]) => list.length > 0)
    .map(([verb, list]) => `${grouped(list.length)} ${verb}`);
  cli.print(
    `${[...counts, `${grouped(unchanged)} unchanged`].join(", ")}.${dryRun ? " Nothing was written." : ""}`,
  );
}

/** The same message for thousands of notes would bury the others. */
function linesOf(faults: Fault[]): string[] {
  const counts = new Map<string, number>();
  const lines = faults.flatMap(({ file, line, message }) => {
    counts.set(message, (counts.get(message) ?? 0) + 1);
    return (counts.get(message) as number) <= MAX_LISTED ? [`${file}:${line}: ${message}`] : [];
  });
  const more = [...counts].filter(([, count]) => count > MAX_LISTED);
  return [
    ...lines,
    ...more.map(([message, count]) => `${grouped(count - MAX_LISTED)} more files (see --json): ${message}`),
  ];
}
