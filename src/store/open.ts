import type { StorageConfig } from "../base/config.ts";
import type { Work } from "../work/work.ts";
import { refuseMoved } from "./moved.ts";
import { openSqlite } from "./sqlite/open.ts";
import type { Store } from "./store.ts";

/** PostgreSQL if there is a URL, whose driver is loaded only then. `file` is as for `openSqlite`. */
export async function openStore(
  { databaseUrl, file }: { databaseUrl?: string; file: string | Buffer },
  settings?: StorageConfig,
  work?: Work,
): Promise<Store> {
  if (databaseUrl !== undefined)
    return (await import("./postgres/open.ts")).openPostgres(databaseUrl, settings, { work });
  if (typeof file === "string") refuseMoved(file);
  return openSqlite(file, settings, work);
}
