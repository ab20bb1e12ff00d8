import type { Command } from "commander";
import { homeOf } from "../../base/home.ts";
import { grouped } from "../../base/measure.ts";
import { stopSignal } from "../invocation.ts";
import { log, print, printJson } from "../output.ts";

export function addMigrate(program: Command): void {
  program
    .command("migrate")
    .description("move the home from SQLite to PostgreSQL")
    .requiredOption("--to <url>", "postgres://USER:PASSWORD@HOST:5432/DATABASE")
    .action(migrate);
}

async function migrate({ to }: { to: string }, command: Command): Promise<void> {
  const { home: given, json } = command.optsWithGlobals<{ home?: string; json?: boolean }>();
  const home = homeOf(given, process.env);
  const report = await (await import("../backup/postgres.ts")).migrateHome(home, to, stopSignal());
  if (json) return printJson(report);
  const count = Object.values(report.rows).reduce((sum, rows) => sum + rows, 0);
  print(`Copied ${grouped(count)} rows to ${report.to}.`);
  log("From now on, set ANYRT_DATABASE_URL for every command, and give every machine the same anyrt.yaml.");
  if (report.rows.secrets) {
    log(`The secrets need ANYRT_SECRET_KEY: the one that you had, or else the text of ${home}/secret.key.`);
  }
  log(`${home}/anyrt.db no longer opens. Remove it once all is well.`);
}
