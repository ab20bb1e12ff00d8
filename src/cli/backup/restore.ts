import { databaseUrlOf } from "../../base/home.ts";
import { openSystem } from "../../runtime.ts";
import type { KeyFile } from "../../store/backup/key.ts";
import { restoreBackup } from "../../store/backup/restore.ts";
import type { Invocation } from "../invocation.ts";
import { settingAgain } from "../secret-command.ts";
import { counted, shellWord } from "../text.ts";
import { type RestoredRuns, settleRuns } from "./restored-runs.ts";
import { type RestoredSecrets, settleSecrets } from "./restored-secrets.ts";

export interface RestoreFlags {
  key?: string;
  replace?: boolean;
  resume?: boolean;
}

export async function restore(
  cli: Invocation,
  home: string,
  file: string,
  { key, replace = false, resume = false }: RestoreFlags,
): Promise<void> {
  // Opening the home also migrates it, and refuses one from a newer release.
  async function prepare(staged: string, keys: KeyFile[]): Promise<RestoredSecrets & RestoredRuns> {
    const system = await openSystem({ home: staged, resume: false, env: {} });
    try {
      const secrets = await settleSecrets(system.store, keys, cli.io.env);
      return { ...secrets, ...(await settleRuns(system, resume)) };
    } finally {
      await system.close();
    }
  }
  const keyFile = key === undefined ? undefined : cli.path(key);
  const options = { keyFile, replace, prepare, signal: cli.signal };
  const { prepared, ...report } = await restoreBackup(cli.path(file), home, options);
  const { cancelled, waiting, wrongKeys } = prepared;
  const lostSecrets = prepared.lost.map((secret) => ({
    name: secret.name,
    space: secret.space,
    command: `${settingAgain(secret)} --home ${shellWord(home)}`,
  }));
  if (cli.json)
    return cli.printJson({
      home,
      ...report,
      cancelled,
      waiting,
      key: prepared.key?.file,
      wrongKeys,
      lostSecrets,
    });

  if (report.previous) cli.log(`What the home held before is in ${report.previous}.`);
  if (cancelled.length > 0) cli.log(`Cancelled, so that no write is repeated: ${cancelled.join(", ")}.`);
  if (waiting.length > 0)
    cli.log(
      `Unfinished: ${waiting.join(", ")}. End with "anyrt cancel" those that went on after the backup.`,
    );
  tellOfKey(cli, prepared);
  for (const { command } of lostSecrets) cli.log(`  ${command}`);
  if (databaseUrlOf(undefined, home, cli.io.env)) {
    const first = lostSecrets.length > 0 ? " Set the secrets first, without ANYRT_DATABASE_URL." : "";
    cli.log(`PostgreSQL is as it was. "anyrt migrate --to URL" moves the restored home there.${first}`);
  }
  cli.print(`Restored ${report.files.join(", ")} into ${home}.`);
}

function tellOfKey(cli: Invocation, { key, wrongKeys, lost, isKeyOverridden }: RestoredSecrets): void {
  for (const file of wrongKeys) cli.log(`The key in ${file} is not this backup's.`);
  if (key) cli.log(`The home has the key from ${key.file}.`);
  if (lost.length === 0) return;
  const secrets = counted(lost.length, "secret");
  cli.log(
    isKeyOverridden
      ? `ANYRT_SECRET_KEY takes its place, and does not open ${secrets}. Unset it, or set each again:`
      : `No key here opens ${secrets}. Restore with --key FILE or the backup's ANYRT_SECRET_KEY, or set each again:`,
  );
}
