// A save that names the revision it was made to never undoes a later one.

import { join } from "node:path";
import { expect, test } from "vitest";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { served } from "./served.ts";

const CONFLICT = { code: "conflict", status: 409 };
const program = (word: string) => `/** Say. */\nexport const main = () => "${word}";\n`;
const agent = (more: object, description = "") => ({
  name: "a",
  description,
  tools: [{ name: "pay", type: "client", ...more }],
});

test("an agent is not saved from an older revision, so an approval that was added meanwhile stays", async () => {
  const { client, runtime } = await served();
  expect(await client.agents.add(agent({}), { baseRevision: 0 })).toMatchObject({ revision: 1 });
  const { revision: baseRevision } = await client.agents.get("a");
  const guarded = agent({ require_approval: true });
  for (const change of ["updated", "unchanged"])
    expect(await client.agents.add(guarded, { baseRevision })).toMatchObject({ change, revision: 2 });

  const stale = agent({}, "Pays.");
  await expect(client.agents.add(stale, { baseRevision })).rejects.toMatchObject(CONFLICT);
  await expect(runtime.agents.add(stale, { baseRevision })).rejects.toThrow("Make your change to revision 2");
  await expect(client.agents.add(stale, { baseRevision: 0 })).rejects.toThrow("already");
  expect(await runtime.agents.get("a")).toMatchObject({ revision: 2, definition: guarded });

  await client.agents.remove("a");
  await expect(client.agents.add(stale, { baseRevision: 2 })).rejects.toMatchObject(CONFLICT);
  expect(await client.agents.add(stale)).toMatchObject({ change: "added", revision: 3 });
});

test("of two saves from one revision at once, one is refused", async () => {
  const { client } = await served();
  await client.agents.add(agent({}));
  await client.programs.save("say@v1", program("one"));
  const saves = [
    (word: string) => client.agents.add(agent({}, word), { baseRevision: 1 }),
    (word: string) => client.programs.save("say@v1", program(word), { baseRevision: 1 }),
  ];
  for (const save of saves) {
    const outcomes = await Promise.allSettled([save("two"), save("three")]);
    expect(outcomes.filter(({ status }) => status === "rejected")).toMatchObject([{ reason: CONFLICT }]);
  }
});

test("a program is neither saved nor restored from an older revision, and a repeated save is harmless", async () => {
  const { client, cell } = await served();
  const save = (word: string, baseRevision?: number) =>
    client.programs.save("say@v1", program(word), { baseRevision });
  await save("one", 0);
  for (const _ of [1, 2]) expect(await save("two", 1)).toMatchObject({ revision: 2 });
  for (const base of [0, 1]) await expect(save("three", base)).rejects.toMatchObject(CONFLICT);
  await expect(client.programs.restore("say@v1", 1, { baseRevision: 0 })).rejects.toMatchObject(CONFLICT);
  const update = `await use("programs@v1").update_program(space, "say@v1", ${JSON.stringify(program("x"))}, 1)`;
  expect((await cell(update)).error.thrownCode).toBe("conflict");
  expect(await client.run("say@v1")).toMatchObject({ value: "two" });

  await client.programs.remove("say@v1");
  await expect(save("three", 2)).rejects.toMatchObject(CONFLICT);
  await client.programs.restore("say@v1", undefined, { baseRevision: 0 });
  expect(await save("three")).toMatchObject({ revision: 3 });
});

test("anyrt agent show tells the revision, and add refuses a file that was made from an older one", async () => {
  const home = tempFolder();
  const files = tempFolder({ "one.yaml": "name: a\n", "two.yaml": "name: a\ndescription: Two\n" });
  const add = (file: string, ...flags: string[]) =>
    cli(["agent", "add", join(files, file), ...flags], { home });
  await add("one.yaml");
  const shown = await cli(["agent", "show", "a"], { home });
  expect([shown.stdout, shown.stderr]).toEqual(["name: a\n", expect.stringContaining("--base-revision 1")]);
  expect((await add("two.yaml", "--base-revision", "1")).stdout).toContain("updated");
  expect((await add("one.yaml", "--base-revision", "1")).stderr).toContain("has changed since revision 1");
});
