import type { Command } from "commander";
import { AnyrtError } from "../../base/errors.ts";
import { databaseUrlOf, homeOf, IN_MEMORY } from "../../base/home.ts";
import { grouped } from "../../base/measure.ts";
import { choices } from "../../base/strict.ts";
import type { RestoredRuns } from "../backup/restored-runs.ts";
import { stopSignal } from "../invocation.ts";
import { log, print, printJson } from "../output.ts";

export function addBackup(program: Command): void {
  program
    .command("backup")
    .description("copy the whole home into one file, also while it is in use")
    .argument("[file]", "a new .tar.gz, or a folder to put one in", ".")
    .option("--without-key", "leave out secret.key, so that the file does not reveal the secrets")
    .action(backup);
  program
    .command("restore")
    .description("make a home from a backup")
    .argument("<file>", "what backup wrote")
    .option("--replace", "replace a home that exists; its files are kept in a folder inside it")
    .option("--resume", "let the runs that were under way go on, though they may repeat writes")
    .action(restore);
}

function globalsOf(command: Command): { home: string; json?: boolean } {
  const { home, json } = command.optsWithGlobals<{ home?: string; json?: boolean }>();
  if (homeOf(home, process.env) !== IN_MEMORY) return { home: homeOf(home, process.env), json };
  throw new AnyrtError("invalid_argument", "A home in memory keeps nothing. Give a folder with --home.");
}

async function backup(
  target: string,
  { withoutKey }: { withoutKey?: boolean },
  command: Command,
): Promise<void> {
  const { home, json } = globalsOf(command);
  const { createBackup } = await import("../../store/backup/create.ts");
  const [url, signal] = [databaseUrlOf(undefined, home, process.env), stopSignal()];
  const copyDatabase = url
    ? async (file: string): Promise<boolean> =>
        (await import("../backup/postgres.ts")).snapshotPostgres(url, file, signal)
    : undefined;
  // PostgreSQL's secrets are never under secret.key.
  const report = await createBackup(home, target, { withKey: !withoutKey && !url, signal, copyDatabase });
  if (json) return printJson(report);
  if (report.leftOut.length > 0) log(`Left out: ${choices("", report.leftOut)}.`);
  if (report.needsKey) log("Its secrets need secret.key or ANYRT_SECRET_KEY, which it does not hold.");
  log(`Backed up ${report.files.join(", ")} in ${grouped(report.bytes)} bytes.`);
  print(report.file);
}

async function restore(
  file: string,
  { replace = false, resume = false }: { replace?: boolean; resume?: boolean },
  command: Command,
): Promise<void> {
  const { home, json } = globalsOf(command);
  const { restoreBackup } = await import("../../store/backup/restore.ts");
  const { settleRuns } = await import("../backup/restored-runs.ts");
  let runs: RestoredRuns = { cancelled: [], waiting: [] };
  const prepare = async (staged: string): Promise<void> => {
    runs = await settleRuns(staged, resume);
  };
  const report = await restoreBackup(file, home, { replace, prepare, signal: stopSignal() });
  if (json) return printJson({ home, ...report, ...runs });
  if (databaseUrlOf(undefined, home, process.env))
    log('PostgreSQL is as it was. "anyrt migrate --to URL" moves the restored home there.');
  if (report.previous) log(`What the home held before is in ${report.previous}.`);
  if (runs.cancelled.length > 0)
    log(`Cancelled, so that no write is repeated: ${runs.cancelled.join(", ")}.`);
  if (runs.waiting.length > 0) {
    log(
      `Unfinished: ${runs.waiting.join(", ")}. End with "anyrt cancel" those that went on after the backup.`,
    );
  }
  print(`Restored ${report.files.join(", ")} into ${home}.`);
}
