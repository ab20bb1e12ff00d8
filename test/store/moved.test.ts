import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createBackup } from "../../src/store/backup/create.ts";
import { markMoved } from "../../src/store/moved.ts";
import { openSqlite } from "../../src/store/sqlite/open.ts";
import { tempFolder } from "../support/folders.ts";

test("what a home left behind as it moved to PostgreSQL does not pass for a backup of it", async () => {
  const [home, backups] = [tempFolder(), tempFolder()];
  const file = join(home, "anyrt.db");
  await (await openSqlite(file)).close();
  await markMoved(file, "db.example.com/anyrt");
  const options = { withKey: true, signal: new AbortController().signal };
  await expect(createBackup(home, backups, options)).rejects.toMatchObject({ code: "home_moved" });
  expect(readdirSync(backups)).toEqual([]);
});
