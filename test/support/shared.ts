// What is costly to make and the same for every runtime. Each of Vitest's workers makes it once.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sql } from "kysely";
import { runtimeOf } from "../../src/api/runtime.ts";
import { openCatalog } from "../../src/catalog/catalog.ts";
import { loadEngine } from "../../src/kernel/engine.ts";
import { openSystem, type RuntimeOptions, type Seams } from "../../src/runtime.ts";
import { openSqlite } from "../../src/store/sqlite/open.ts";
import type { Store } from "../../src/store/store.ts";

type Shared = Required<Pick<Seams, "engine" | "compilers" | "database">>;

let shared: Promise<Shared> | undefined;

/** A home on disk or in PostgreSQL does not start from `database`, and is made as a user's is. */
export async function openShared(options: RuntimeOptions, seams: Seams = {}) {
  shared ??= makeSeams();
  const { engine, database, compilers } = await shared;
  // A test may replace a method of its checker.
  const own = { ...compilers, checker: { ...compilers.checker } };
  const system = await openSystem(options, { engine, database, compilers: own, ...seams });
  return { system, runtime: runtimeOf(system) };
}

async function makeSeams(): Promise<Shared> {
  const store = await openSqlite(":memory:");
  const { compile, checker } = await openCatalog(store, { overlayOrder: [] });
  const database = await bytesOf(store);
  await store.close();
  return { engine: await loadEngine(), compilers: { compile, checker }, database };
}

async function bytesOf({ db }: Store): Promise<Buffer> {
  const folder = mkdtempSync(join(tmpdir(), "anyrt-test-"));
  try {
    const file = join(folder, "anyrt.db");
    await sql`vacuum into ${file}`.execute(db);
    return readFileSync(file);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
