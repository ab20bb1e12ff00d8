import type { Kysely, Transaction } from "kysely";
import { CHAT_TABLES } from "./tables/chats.ts";
import type { Row } from "./tables/declare.ts";
import { FILE_TABLES } from "./tables/files.ts";
import { HOME_TABLES } from "./tables/home.ts";
import { MEMORY_TABLES } from "./tables/memory.ts";
import { RELEASE_TABLES } from "./tables/releases.ts";
import { RUN_TABLES } from "./tables/runs.ts";
import { SEARCH_TABLES } from "./tables/search.ts";
import { SPACE_TABLES } from "./tables/spaces.ts";
import { SYNC_TABLES } from "./tables/sync.ts";
import { TRIGGER_TABLES } from "./tables/triggers.ts";
import { USAGE_TABLES } from "./tables/usage.ts";

export const TABLES = {
  ...HOME_TABLES,
  ...SPACE_TABLES,
  ...RELEASE_TABLES,
  ...FILE_TABLES,
  ...RUN_TABLES,
  ...CHAT_TABLES,
  ...SEARCH_TABLES,
  ...SYNC_TABLES,
  ...TRIGGER_TABLES,
  ...MEMORY_TABLES,
  ...USAGE_TABLES,
};

export type Tables = { [Name in keyof typeof TABLES]: Row<(typeof TABLES)[Name]["columns"]> };

/** Inside a transaction, query through it alone: SQLite has one connection, so the outer handle would wait. */
export type Db = Kysely<Tables>;
export type Tx = Transaction<Tables>;
