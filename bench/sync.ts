import { deepStrictEqual, ok } from "node:assert";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { openSystem, type System } from "../src/runtime.ts";
import { startServer } from "../src/server/server.ts";
import type { Operation } from "../src/spaces/operations.ts";
import { getRow } from "../src/spaces/read.ts";
import { spaceId } from "../src/spaces/spaces.ts";
import { keyedId } from "../src/spaces/writer.ts";
import { joinSpace } from "../src/sync/membership.ts";
import { type SyncReport, syncSpace } from "../src/sync/round.ts";
import { createToken } from "../src/sync/tokens.ts";
import { writeTo } from "../test/support/writes.ts";
import { median, type Section, timeMs } from "./measure.ts";

const HOME = spaceId("home");
const BATCH = 1000;
const ROUNDS = 9;
const EDIT_CHARS = [10, 1000, 100_000];

type Figures = Map<string, [amount: number, unit: string]>;

function write({ store }: System, operations: Operation[]): Promise<void> {
  return writeTo(store, "home", async (writer) => {
    for (const operation of operations) await writer.apply(operation);
  });
}

function note(index: number): Operation {
  const markdown = `Follows [[Note ${index - 1}]]. ${"Some words about the day. ".repeat(10)}`;
  const properties = { tags: [`tag ${index % 50}`] };
  return { op: "upsert", type: "page", key: String(index), name: `Note ${index}`, markdown, properties };
}

/** Two homes on disk, with HTTP over loopback between them. Bytes are those of the bodies, both ways. */
async function figuresAt(objects: number): Promise<Figures> {
  const folder = await mkdtemp(join(tmpdir(), "anyrt-bench-"));
  const there = await openSystem({ home: join(folder, "there") });
  const here = await openSystem({ home: join(folder, "here") });
  const server = await startServer(there, { ownerToken: folder, log: pino({ enabled: false }), port: 0 });
  for (let start = 0; start < objects; start += BATCH) {
    await write(
      there,
      Array.from({ length: BATCH }, (_, offset) => note(start + offset)),
    );
  }
  const { token } = await createToken(there.store, "home", { access: "write" });
  await joinSpace(here, { url: new URL(`${server.url}/sync/home`), token, alias: "home", access: "write" });

  const figures: Figures = new Map();
  const sync = (): Promise<SyncReport> => syncSpace(here, "home");
  const firstMs = await timeMs(async () => ok((await sync()).received === objects));
  figures.set("the first sync", [firstMs / 1000, "s"]);
  figures.set("nothing changed", [(await sync()).bytes, "bytes"]);

  let edited = 0;
  async function edit(editor: System, chars: number): Promise<{ bytes: number; ms: number }> {
    const id = keyedId("page", String(edited++));
    await write(editor, [{ op: "append_markdown", id, markdown: "x".repeat(chars) }]);
    let bytes = 0;
    const ms = await timeMs(async () => ({ bytes } = await sync()));
    const [ours, theirs] = await Promise.all([here, there].map(({ store }) => getRow(store.db, HOME, id)));
    deepStrictEqual(ours?.markdown, theirs?.markdown);
    return { bytes, ms };
  }
  for (const [verb, editor] of Object.entries({ pull: there, push: here })) {
    for (const chars of EDIT_CHARS) {
      figures.set(`${verb} an edit of ${chars} characters`, [(await edit(editor, chars)).bytes, "bytes"]);
    }
    const times: number[] = [];
    for (let round = 0; round < ROUNDS; round++) times.push((await edit(editor, 10)).ms);
    figures.set(`${verb} a small edit`, [median(times), "ms"]);
  }
  await Promise.all([here.close(), server.close()]);
  await rm(folder, { recursive: true });
  return figures;
}

export async function sync(): Promise<Section> {
  const [small, large] = [await figuresAt(10_000), await figuresAt(100_000)];
  const ratios = [...large].map(([name, [ours, unit]]) => ({
    name,
    ours,
    other: small.get(name)?.[0] ?? NaN,
    unit,
  }));
  return { title: "Sync", columns: ["100,000 objects", "10,000"], ratios };
}
