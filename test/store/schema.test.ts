import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { FORMAT, migrate } from "../../src/store/migrations.ts";
import { addressOf } from "../../src/store/postgres/address.ts";
import * as postgres from "../../src/store/postgres/connections.ts";
import { type Db, TABLES } from "../../src/store/schema.ts";
import { Connection } from "../../src/store/sqlite/connection.ts";
import * as sqlite from "../../src/store/sqlite/driver.ts";
import { storedByFormat11 } from "../releases/released.ts";
import { databaseUrl, hasPostgres } from "../support/postgres.ts";
import { schemaOf } from "./described.ts";

/** What the migrations' own steps make. Each kind of store has its own. */
const UNDECLARED = { tables: /^(migrations$|search_tokens)/, columns: /^bits$/ };

function closedAfterwards(db: Db) {
  onTestFinished(() => db.destroy());
  return db;
}

const sqliteIn = (file: string) => closedAfterwards(sqlite.kyselyOn(new Connection(file)));

async function migrated(db: Db, format?: number) {
  await db.transaction().execute((tx) => migrate(tx, format));
  return db;
}

const STORES = {
  SQLite: {
    empty: async () => ({ db: sqliteIn(":memory:"), schema: undefined }),
    released: () => schemaOf(sqliteIn(join(storedByFormat11().home, "anyrt.db"))),
  },
  PostgreSQL: {
    async empty() {
      const address = addressOf(databaseUrl());
      const db = closedAfterwards(postgres.kyselyOn(postgres.createPool(address, 1), address, 60_000));
      await db.schema.createSchema(address.schema).execute();
      return { db, schema: address.schema };
    },
    // What `schemaOf` read from a database that the release of commit a6df32c had made. The file never changes.
    released: async () =>
      readFileSync(new URL("../releases/format-11.postgres.txt", import.meta.url), "utf8")
        .trim()
        .split("\n"),
  },
};

for (const [kind, { empty, released }] of Object.entries(STORES)) {
  describe.skipIf(kind === "PostgreSQL" && !hasPostgres)(kind, () => {
    test("an upgrade takes the secret of a deployed connector for a sign-in", async () => {
      const db = await migrated((await empty()).db, 20);
      const required = Object.entries(TABLES.objects.columns).filter(([, column]) => !column.isNullable);
      const blank = Object.fromEntries(
        required.map(([name, { kind }]) => [name, kind.endsWith("text") ? "x" : 0]),
      );
      const value = JSON.stringify({ facts: { connection: { name: "crm" } } });
      await db
        .insertInto("objects")
        .values({ ...blank, type: "program", value } as any)
        .execute();
      const row = { hosts: "[]", sealed: Buffer.alloc(1), lease_expires_at: 0, updated_at: 0 };
      const secrets = ["crm", "shop_key"].map((name) => ({ ...row, name }));
      await db.insertInto("secrets").values(secrets).execute();
      await migrated(db);
      expect(await db.selectFrom("secrets").select(["name", "is_sign_in"]).orderBy("name").execute()).toEqual(
        [
          { name: "crm", is_sign_in: 1 },
          { name: "shop_key", is_sign_in: null },
        ],
      );
    });

    test("an upgrade tells a stopped run from a failed one, and marks a turn whose cell failed", async () => {
      const db = await migrated((await empty()).db, 22);
      const required = Object.entries(TABLES.runs.columns).filter(([, column]) => !column.isNullable);
      const blank = Object.fromEntries(
        required.map(([name, { kind }]) => [name, kind.endsWith("text") ? "x" : 0]),
      );
      const ended = (error: object) => ({ status: "error", result: JSON.stringify({ error }) });
      const runs = [
        { id: "a", kind: "turn", status: "ok" },
        {
          id: "b",
          kind: "cell",
          parent_id: "a",
          ...ended({ code: "exception", message: '"code":"cancelled"' }),
        },
        { id: "c", kind: "turn", ...ended({ code: "cancelled" }) },
        { id: "d", kind: "turn", status: "ok" },
      ];
      for (const run of runs)
        await db
          .insertInto("runs")
          .values({ ...blank, kernel_id: run.id, ...run } as any)
          .execute();
      await migrated(db);
      const rows = await db.selectFrom("runs").select("mishap").orderBy("id").execute();
      expect(rows.map(({ mishap }) => mishap)).toEqual(["cell", "failed", "stopped", null]);
    });

    test("a new store has the declared tables and columns, and no others", async () => {
      const { db, schema } = await empty();
      await migrated(db);
      // On PostgreSQL it reads every schema, and fails if another test's migration drops a table meanwhile.
      const real = (await vi.waitFor(() => db.introspection.getTables(), { timeout: 30_000 }))
        .filter((table) => table.schema === schema && !UNDECLARED.tables.test(table.name))
        .flatMap(({ name: table, columns }) =>
          columns
            .filter(({ name }) => !UNDECLARED.columns.test(name))
            // SQLite calls its row id nullable, though it never is null.
            .map(
              ({ name, isNullable, isAutoIncrementing }) =>
                `${table}.${name} ${isNullable && !isAutoIncrementing}`,
            ),
        );
      const declared = Object.entries(TABLES).flatMap(([table, { columns }]) =>
        Object.entries(columns).map(([name, { isNullable = false }]) => `${table}.${name} ${isNullable}`),
      );
      expect(real.sort()).toEqual(declared.sort());
    });

    test("the migrations up to format 11 make what the release made", async () => {
      const { db } = await empty();
      const advice = "Give what is new the next format, and raise FORMAT in src/store/migrations.ts";
      expect(await schemaOf(await migrated(db, 11)), advice).toEqual(await released());
    });
  });
}

test("the released home, once migrated, has the schema of a new one", async () => {
  const old = await migrated(sqliteIn(join(storedByFormat11().home, "anyrt.db")));
  expect(await schemaOf(old)).toEqual(await schemaOf(await migrated(sqliteIn(":memory:"))));
});

test("no table, column or index waits for a format that is never reached", () => {
  const formats = Object.values(TABLES).flatMap(({ since, columns, indexes = [] }) => [
    since,
    ...Object.values(columns).map((column) => column.since ?? since),
    ...indexes.map((index) => index.droppedIn ?? index.since ?? since),
  ]);
  expect(Math.max(...formats)).toBeLessThanOrEqual(FORMAT);
});
