import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openKernels } from "../../src/adapters/ai-sdk.ts";
import { openRuntime, runtimeOf } from "../../src/api/runtime.ts";
import { openSystem } from "../../src/runtime.ts";
import { notingTools, T } from "../runs/tools.ts";
import { embeddingMock } from "../search/embedding-mock.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue } from "../support/open.ts";
import { databaseUrl, hasPostgres } from "../support/postgres.ts";

/** Whatever store the suite runs on, these name their own. */
const ON_SQLITE = { ANYRT_DATABASE_URL: "", ANYRT_SECRET_KEY: "" };

test("a runtime whose databaseUrl is unset does not open as one that keeps nothing", async () => {
  const options = { databaseUrl: undefined, home: ":memory:" };
  const refusal = { code: "invalid_argument", message: expect.stringContaining("databaseUrl is undefined") };
  await expect(openRuntime(options)).rejects.toMatchObject(refusal);
  await expect(openKernels(options)).rejects.toMatchObject(refusal);
});

describe.skipIf(!hasPostgres)("migrate", () => {
  test("a home goes on in PostgreSQL, and again in SQLite after a backup", async () => {
    const [home, url, { tools, calls }, mock] = [
      tempFolder(),
      databaseUrl(),
      notingTools(),
      await embeddingMock(),
    ];
    const api = new URL("https://api.example.com");
    async function opened(where: object) {
      const system = await openSystem({ env: {}, tools, config: mock.config, ...where });
      const runtime = runtimeOf(system);
      const cell = async (code: string, name = "k"): Promise<any> =>
        (await runtime.kernel(name)).runCell(code);
      return { system, runtime, cell };
    }
    const FIND = '[(await any.search(space, "KX417"))[0].name, (await any.search(space, "puppy"))[0].name]';

    const before = await opened({ home });
    okValue(
      await before.cell(`const any = use("any@v1");
      const rex = await any.create_object(space, { name: "Rex", markdown: "The dog\\0 needs a vet." });
      await any.create_object(space, { name: "Office", markdown: "Invoice KX417 is due." }); ${FIND}`),
    );
    await before.runtime.secrets.set("key", "sk-123456", { hosts: [api.host] });
    const parked = await before.cell(`${T} [await t.pay({ to: "x" }), await t.pay({ to: "y" })]`, "paying");
    const busy = await cli(["migrate", "--to", url], { home, env: ON_SQLITE });
    expect(busy).toMatchObject({ status: 1, stderr: expect.stringContaining("has this home open") });
    await before.system.events.flush();
    const head = await before.system.events.head();
    await before.system.store.write((tx) => tx.deleteFrom("events").execute());
    await before.runtime.close();

    const moved = await cli(["migrate", "--to", url], { home, env: ON_SQLITE });
    expect(moved).toMatchObject({ status: 0, stderr: expect.stringContaining("ANYRT_SECRET_KEY") });
    await expect(opened({ home })).rejects.toMatchObject({ code: "home_moved" });
    const again = await cli(["migrate", "--to", url], { home, env: ON_SQLITE });
    expect(again).toMatchObject({ status: 1, stderr: expect.stringContaining("holds a home already") });

    const env = { ANYRT_SECRET_KEY: readFileSync(join(home, "secret.key"), "utf8") };
    async function goOn(where: object, interrupt: string) {
      const { system, runtime, cell } = await opened({ ...where, env });
      const embedded = mock.requests.length;
      expect(okValue(await cell(FIND))).toEqual(["Office", "Rex"]);
      expect(mock.requests.slice(embedded).flatMap(({ body }) => body.input)).toEqual(["KX417", "puppy"]);
      expect(okValue(await cell("await any.get_markdown(space, rex.id)"))).toBe("The dog\0 needs a vet.");
      okValue(await cell('await any.create_object(space, { name: "" })'));
      expect(await system.secrets.reveal("key", api)).toBe("sk-123456");
      const result: any = await runtime.resolve(interrupt, { approved: true });
      await system.events.flush();
      const events = await system.store.db.selectFrom("events").select("seq").orderBy("seq").execute();
      expect(events[0]?.seq).toBeGreaterThan(head);
      await runtime.close();
      return result;
    }
    const next = await goOn({ home: ":memory:", databaseUrl: url }, parked.interrupts[0].id);

    const [file, copy] = [join(tempFolder(), "backup.tar.gz"), tempFolder()];
    const nowhere = join(tempFolder(), "none");
    expect(await cli(["backup", file], { home: nowhere, env: { ANYRT_DATABASE_URL: url } })).toMatchObject({
      status: 0,
    });
    expect(await cli(["restore", file], { home: copy, env: ON_SQLITE })).toMatchObject({ status: 0 });
    expect(okValue(await goOn({ home: copy }, next.interrupts[0].id))).toEqual(["paid x", "paid y"]);
    expect(calls).toEqual(["pay x", "pay y"]);
  });

  test("a folder or a schema that holds no home is refused", async () => {
    const [home, url] = [tempFolder(), databaseUrl()];
    expect((await cli(["migrate", "--to", url], { home })).stderr).toContain("has no anyrt.db");
    expect((await cli(["backup", home], { home, env: { ANYRT_DATABASE_URL: url } })).stderr).toContain(
      "holds no home",
    );
  });
});
