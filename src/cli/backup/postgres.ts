// Takes a home from SQLite to PostgreSQL, and a copy of it back.

import { join } from "node:path";
import { AnyrtError } from "../../base/errors.ts";
import { refillMatcher } from "../../spaces/search/listing.ts";
import { DATABASE } from "../../store/backup/archive.ts";
import { requireDatabase } from "../../store/backup/create.ts";
import { isSound } from "../../store/backup/restore.ts";
import { copyTables, isEmpty } from "../../store/copy.ts";
import { markMoved } from "../../store/moved.ts";
import { addressOf } from "../../store/postgres/address.ts";
import { openPostgres } from "../../store/postgres/open.ts";
import { openSqlite } from "../../store/sqlite/open.ts";
import type { Store } from "../../store/store.ts";

interface MigrationReport {
  /** The database and the schema, without the password. */
  to: string;
  /** By table. */
  rows: Record<string, number>;
}

/** One transaction, so the database gets all of the home or none of it. The home's data stays as it is. */
export async function migrateHome(home: string, url: string, signal: AbortSignal): Promise<MigrationReport> {
  const { shown } = addressOf(url);
  const file = join(home, DATABASE);
  requireDatabase(home);
  if (!isSound(file, "whole", "Stop it: what it wrote from now on would be left behind.")) {
    throw new AnyrtError("store_damaged", `${file} is damaged. Restore a backup, and migrate that.`);
  }
  const rows = await using(openSqlite(file), (source) =>
    using(openPostgres(url), (target) =>
      source.write((from) =>
        target.write(async (to) => {
          if (!(await isEmpty(to, from))) {
            const fix = "Name a new schema with ?schema=NAME in the URL, or drop that one.";
            throw new AnyrtError("home_exists", `PostgreSQL at ${shown} holds a home already. ${fix}`);
          }
          const counts = await copyTables(from, to, signal);
          await refillMatcher(to, target.matcher);
          // Before the commit, so that no crash leaves two homes open.
          await markMoved(file, shown);
          return counts;
        }),
      ),
    ),
  );
  return { to: shown, rows };
}

/** Writes the database, as one instant had it, to a new SQLite file. Returns whether it has secrets. */
export function snapshotPostgres(url: string, file: string, signal: AbortSignal): Promise<boolean> {
  return using(openPostgres(url, undefined, { mayMigrate: false }), (source) =>
    using(openSqlite(file), (target) =>
      target.write(async (to) => {
        const instant = source.db
          .transaction()
          .setIsolationLevel("repeatable read")
          .setAccessMode("read only");
        const rows = await instant.execute((from) => copyTables(from, to, signal));
        await refillMatcher(to, target.matcher);
        return "secrets" in rows;
      }),
    ),
  );
}

async function using<Result>(
  opening: Promise<Store>,
  work: (store: Store) => Promise<Result>,
): Promise<Result> {
  const store = await opening;
  return work(store).finally(() => store.close());
}
