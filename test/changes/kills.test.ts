import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { tempFolder } from "../support/folders.ts";
import { NODE_FLAGS } from "../support/node-flags.ts";
import { okValue, open } from "../support/open.ts";
import { isSuiteOnPostgres } from "../support/postgres.ts";
import { program } from "../sync/homes.ts";

const VICTIM = fileURLToPath(new URL("kill-victim.mjs", import.meta.url));
/** The victim counts the statements of SQLite's driver. */
const onSqlite = test.skipIf(isSuiteOnPostgres);

async function killed(home: string, method: string, argument: unknown, objects: number) {
  const args = [...NODE_FLAGS, VICTIM, home, method, JSON.stringify(argument), String(objects)];
  const [, signal] = await once(spawn(process.execPath, args, { stdio: "inherit" }), "close");
  expect(signal).toBe("SIGKILL");
}

onSqlite("a kill in the middle of a rollback leaves the release that was live", async () => {
  const home = tempFolder();
  const { runtime, value } = await open({ home });
  const deploy = (word: string) => {
    const files = {
      "programs/a@v1.ts": program(word),
      "skills/_b.md": `rule ${word}`,
      "agents/c.yaml": `name: c\ndescription: ${word}`,
    };
    return runtime.deploy({ files, target: "team" });
  };
  const state = async () => [
    await value('use("a@v1").word'),
    /rule (\w+)/.exec(await runtime.skills.get("team", "_b"))?.[1],
    (await runtime.agents.get("c")).description,
    (await runtime.releases.list()).length,
  ];
  await deploy("old");
  await deploy("new");
  for (const objects of [2, 3]) {
    await killed(home, "rollback", { target: "team" }, objects);
    expect(await state()).toEqual(["new", "new", "new", 2]);
  }
  await runtime.rollback({ target: "team" });
  expect(await state()).toEqual(["old", "old", "old", 3]);
});

onSqlite("a kill in the middle of an undo leaves nothing of it, and its run then does all", async () => {
  const home = tempFolder();
  const { runtime, value, cell } = await open({ home, resume: false });
  const { runId } = await cell(`const c = use("any@v1"); await c.create_space("work");
    for (const each of [space, "work"]) await c.create_object(each, { name: "Stray" });
    await use("programs@v1").create_program(space, { name: "own", source: ${JSON.stringify(program("x"))} })`);
  const COUNTS = `[(await c.list_programs(space)).length,
    ...await Promise.all([space, "work"].map(async (each) => (await c.query_objects(each, { type: "page" })).objects.length))]`;
  await killed(home, "undo", runId, 3);
  expect(await value(COUNTS)).toEqual([1, 1, 1]);
  const cutOff = (await runtime.runs()).find(({ title }) => title === `undo ${runId}`)!;
  expect(okValue(await runtime.resume(cutOff.runId)).counts.undone).toBe(3);
  expect(await value(COUNTS)).toEqual([0, 0, 0]);
});
