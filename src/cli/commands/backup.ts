import { AnyrtError } from "../../base/errors.ts";
import { databaseUrlOf, IN_MEMORY } from "../../base/home.ts";
import { grouped } from "../../base/measure.ts";
import { choices } from "../../base/strict.ts";
import type { RestoreFlags } from "../backup/restore.ts";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";

export function addBackup(program: Command): void {
  program
    .command("backup")
    .description("copy the whole home into one file, also while it is in use")
    .argument("[file]", "a new .tar.gz, or a folder to put one in", ".")
    .option("--without-key", "do not write the key to the secrets beside it, as FILE.key")
    .does(backup);
  program
    .command("restore")
    .description("make a home from a backup")
    .argument("<file>", "what backup wrote")
    .option("--key <file>", "the key to its secrets (default: FILE.key)")
    .option("--replace", "replace a home that exists; its files are kept in a folder inside it")
    .option("--resume", "let the runs that were under way go on, though they may repeat writes")
    .does(async (cli, file: string, flags: RestoreFlags) => {
      const home = homeOnDisk(cli);
      await (await import("../backup/restore.ts")).restore(cli, home, file, flags);
    });
  program
    .command("migrate")
    .description("move the home from SQLite to PostgreSQL")
    .requiredOption("--to <url>", "postgres://USER:PASSWORD@HOST:5432/DATABASE")
    .does(migrate);
}

function homeOnDisk(cli: Invocation): string {
  cli.refuseServer();
  const home = cli.homeFolder();
  if (home !== IN_MEMORY) return home;
  throw new AnyrtError("invalid_argument", "A home in memory keeps nothing. Give a folder with --home.");
}

async function backup(cli: Invocation, target: string, flags: { withoutKey?: boolean }): Promise<void> {
  const home = homeOnDisk(cli);
  const { createBackup } = await import("../../store/backup/create.ts");
  const [url, signal] = [databaseUrlOf(undefined, home, cli.io.env), cli.signal];
  const copyDatabase = url
    ? async (file: string): Promise<boolean> =>
        (await import("../backup/postgres.ts")).snapshotPostgres(url, file, signal)
    : undefined;
  // PostgreSQL's secrets are never under secret.key.
  const withKey = !flags.withoutKey && !url;
  const report = await createBackup(home, cli.path(target), { withKey, signal, copyDatabase });
  if (cli.json) return cli.printJson(report);
  if (report.leftOut.length > 0) cli.log(`Left out: ${choices("", report.leftOut)}.`);
  if (report.keyFile) cli.log(`The key to its secrets is in ${report.keyFile}. Keep that in another place.`);
  if (url || cli.io.env.ANYRT_SECRET_KEY?.trim())
    cli.log(
      "Secrets that were stored with ANYRT_SECRET_KEY need it. It is written nowhere, so keep it yourself.",
    );
  else if (report.needsKey)
    cli.log("Its secrets need secret.key or ANYRT_SECRET_KEY, which it does not hold.");
  cli.log(`Backed up ${report.files.join(", ")} in ${grouped(report.bytes)} bytes.`);
  cli.print(report.file);
}

async function migrate(cli: Invocation, { to }: { to: string }): Promise<void> {
  cli.refuseServer();
  const home = cli.homeFolder();
  const { migrateHome } = await import("../backup/postgres.ts");
  const report = await migrateHome(home, to, cli.signal);
  if (cli.json) return cli.printJson(report);
  const count = Object.values(report.rows).reduce((sum, rows) => sum + rows, 0);
  cli.print(`Copied ${grouped(count)} rows to ${report.to}.`);
  cli.log(
    "From now on, set ANYRT_DATABASE_URL for every command, and give every machine the same anyrt.yaml.",
  );
  if (report.rows.secrets)
    cli.log(
      `The secrets need ANYRT_SECRET_KEY: the one that you had, or else the text of ${home}/secret.key.`,
    );
  cli.log(`${home}/anyrt.db no longer opens. Remove it once all is well.`);
}
