import { AnyrtError } from "../../base/errors.ts";
import { databaseUrlOf, IN_MEMORY } from "../../base/home.ts";
import { grouped } from "../../base/measure.ts";
import { choices } from "../../base/strict.ts";
import type { RestoredRuns } from "../backup/restored-runs.ts";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";

export function addBackup(program: Command): void {
  program
    .command("backup")
    .description("copy the whole home into one file, also while it is in use")
    .argument("[file]", "a new .tar.gz, or a folder to put one in", ".")
    .option("--without-key", "leave out secret.key, so that the file does not reveal the secrets")
    .does(backup);
  program
    .command("restore")
    .description("make a home from a backup")
    .argument("<file>", "what backup wrote")
    .option("--replace", "replace a home that exists; its files are kept in a folder inside it")
    .option("--resume", "let the runs that were under way go on, though they may repeat writes")
    .does(restore);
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
  if (report.needsKey) cli.log("Its secrets need secret.key or ANYRT_SECRET_KEY, which it does not hold.");
  cli.log(`Backed up ${report.files.join(", ")} in ${grouped(report.bytes)} bytes.`);
  cli.print(report.file);
}

async function restore(
  cli: Invocation,
  file: string,
  { replace = false, resume = false }: { replace?: boolean; resume?: boolean },
): Promise<void> {
  const home = homeOnDisk(cli);
  const { restoreBackup } = await import("../../store/backup/restore.ts");
  const { settleRuns } = await import("../backup/restored-runs.ts");
  let runs: RestoredRuns = { cancelled: [], waiting: [] };
  const prepare = async (staged: string): Promise<void> => {
    runs = await settleRuns(staged, resume);
  };
  const report = await restoreBackup(cli.path(file), home, { replace, prepare, signal: cli.signal });
  if (cli.json) return cli.printJson({ home, ...report, ...runs });
  const [cancelled, waiting] = [runs.cancelled.join(", "), runs.waiting.join(", ")];
  if (databaseUrlOf(undefined, home, cli.io.env))
    cli.log('PostgreSQL is as it was. "anyrt migrate --to URL" moves the restored home there.');
  if (report.previous) cli.log(`What the home held before is in ${report.previous}.`);
  if (cancelled) cli.log(`Cancelled, so that no write is repeated: ${cancelled}.`);
  if (waiting)
    cli.log(`Unfinished: ${waiting}. End with "anyrt cancel" those that went on after the backup.`);
  cli.print(`Restored ${report.files.join(", ")} into ${home}.`);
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
