import { access, constants, stat, statfs } from "node:fs/promises";
import { platform } from "node:os";
import { dirname, join } from "node:path";
import { sql } from "kysely";
import { MiB } from "../../base/limits.ts";
import { grouped } from "../../base/measure.ts";
import { dueRoots } from "../../runs/scheduling/scheduler.ts";
import { suspensionOf } from "../../runs/waiting/waits.ts";
import type { System } from "../../runtime.ts";
import type { Db } from "../../store/schema.ts";
import { settingAgain } from "../secret-command.ts";
import { counted, shellWord } from "../text.ts";
import { type Finding, failure, failureOf, ok, warning } from "./finding.ts";

const LOW_DISK_BYTES = 200 * MiB;
/** What people save in place of anyrt.yaml. */
const UNREAD_SETTINGS = ["anyrt.yml", "anyrt.yaml.txt", "anyrt.json"];
const ELSEWHERE = "name another folder with --home or ANYRT_HOME.";

export function exists(path: string): Promise<boolean> {
  return succeeds(access(path));
}

function succeeds(work: Promise<unknown>): Promise<boolean> {
  return work.then(
    () => true,
    () => false,
  );
}

/** It creates nothing. */
export async function checkFolder(home: string): Promise<Finding[]> {
  let nearest = home;
  while (!(await exists(nearest)) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  const stats = await stat(nearest);
  if (!stats.isDirectory())
    return [failure("home", `${nearest} is a file.`, `Move it away, or ${ELSEWHERE}`)];
  if (!(await succeeds(access(nearest, constants.W_OK | constants.X_OK)))) {
    return [failure("home", `You may not write to ${nearest}.`, `Change its owner or mode, or ${ELSEWHERE}`)];
  }

  const findings = [ok("home", nearest === home ? home : `${home} will be made on first use.`)];
  if (nearest === home && platform() !== "win32" && stats.mode & 0o077) {
    findings.push(
      warning("home", "Other users can enter it, and it holds your chats.", `chmod 700 ${shellWord(home)}`),
    );
  }
  const { bavail, bsize } = await statfs(nearest);
  if (bavail * bsize < LOW_DISK_BYTES) {
    const message = `Its disk has ${grouped(Math.floor((bavail * bsize) / MiB))} MiB left.`;
    findings.push(warning("home", message, 'Free some space. "anyrt gc" removes old traces.'));
  }
  for (const name of UNREAD_SETTINGS) {
    if (!(await exists(join(home, name)))) continue;
    findings.push(
      warning("settings", `${name} is not read.`, `Put its settings in ${join(home, "anyrt.yaml")}.`),
    );
  }
  return findings;
}

export async function checkStore({ store }: System): Promise<Finding[]> {
  try {
    await store.diskSpace.check();
  } catch (error) {
    return [failureOf("store", error, "Check that you may write to the store.")];
  }
  if (store.cluster) return [await checkPostgres(store.db)];
  const damage = await store.damage();
  if (damage.length === 0) return [ok("store", "It is intact.")];
  return [failure("store", `It is damaged: ${damage[0]}`, "Restore a backup into a new home.")];
}

async function checkPostgres(db: Db): Promise<Finding> {
  const { rows } = await sql<{ fsync: string }>`show fsync`.execute(db);
  if (rows[0]?.fsync === "on") return ok("store", "PostgreSQL answers.");
  const message =
    "PostgreSQL answers, but never waits for its disk, so a power cut can lose or repeat writes.";
  return warning("store", message, "Set fsync = on in postgresql.conf.");
}

export async function checkSecrets({ secrets }: System): Promise<Finding[]> {
  try {
    const stored = await secrets.everywhere();
    if (stored.length === 0) return [ok("secrets", "None is stored.")];
    const unreadable = stored.filter(({ isReadable }) => !isReadable);
    if (unreadable.length === 0) return [ok("secrets", `${counted(stored.length, "secret")}, all readable.`)];
    return unreadable.map((secret) => {
      const fix = `Put back secret.key or ANYRT_SECRET_KEY, or run: ${settingAgain(secret)}`;
      return failure("secrets", `"${secret.name}" was stored with another key.`, fix);
    });
  } catch (error) {
    return [failureOf("secrets", error, "Check that you may read secret.key.")];
  }
}

export async function checkRuns({ store }: System): Promise<Finding[]> {
  const [{ interrupts }, due] = [await suspensionOf(store.db), await dueRoots(store.db)];
  const findings: Finding[] = [];
  if (interrupts.length > 0) {
    findings.push(
      warning("runs", `${counted(interrupts.length, "interrupt")} without an answer.`, "anyrt interrupts ls"),
    );
  }
  if (due.length > 0) {
    const fix = '"anyrt resume" goes on with them once, and "anyrt serve" at all times.';
    findings.push(
      warning("runs", `${counted(due.length, "run")} could go on, and no process is at it.`, fix),
    );
  }
  return findings.length > 0 ? findings : [ok("runs", "None needs you.")];
}
