import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { cli, spawnedCli, startCli } from "../support/cli.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { answering } from "./sources.ts";

test("what the command deploys is live in another process, whose kernel holds the old source", async () => {
  const home = tempFolder();
  const { deploy, value, runtime } = await open({ home });
  await deploy({ "programs/a@v1.ts": answering('"old"'), "programs/b@v1.ts": answering("1") });
  expect(await value('use("a@v1").answer()')).toBe("old");

  const source = tempFolder({
    "programs/a@v1.ts": `${answering('"new"')}export const main = (args) => args;`,
  });
  expect(await spawnedCli(["deploy", "--source", source, "--target", "team", "--prune"], { home })).toEqual({
    status: 0,
    stdout: 'updated  a@v1\nremoved  b@v1\nDeployed to "team": 2 changed, 0 unchanged. It has release 2.\n',
    stderr: "",
  });
  expect(await value('use("a@v1").answer()')).toBe("new");
  expect((await spawnedCli(["prompt"], { home })).stdout).toBe(await runtime.systemPrompt());
  const run = await spawnedCli(["run", "team:a@v1", "--args", '{"n":1}', "--json"], { home });
  expect(JSON.parse(run.stdout)).toMatchObject({ status: "ok", value: { n: 1 } });
});

test("--space gives a cell, a run and the prompt their working space, and hides no imported one", async () => {
  const home = tempFolder();
  const { deploy, value, runtime } = await open({ home });
  await deploy({ "programs/where@v1.ts": "/** Where. */\nexport const main = () => space;" });
  await value(
    'await use("any@v1").create_space("notes"); await use("any@v1").create_object("notes", { name: "Boiler" })',
  );
  const skill = 'await use("any@v1").create_object(space, { type: "agent_skill", name: "Refunds" }); space';

  expect((await cli(["cell", "--space", "acme", "-e", skill], { home })).stdout).toContain("acme");
  expect((await cli(["run", "where@v1", "--space", "acme"], { home })).stdout).toContain("acme");
  expect((await cli(["prompt", "--space", "acme"], { home })).stdout).toContain("- Refunds");
  expect(await runtime.systemPrompt()).not.toContain("Refunds");
  expect((await cli(["space", "search", "notes", "boiler"], { home })).stdout).toContain("Boiler");
  expect(await cli(["ask", "Hi", "--space", "notes"], { home })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"notes" belongs to the working space "home"'),
  });
});

test("a file that is not UTF-8 is named with the line of its first such byte", async () => {
  const { deploy } = await open();
  const latin1 = (text: string) => Buffer.from(text, "latin1");
  await expect(deploy({ "skills/a/SKILL.md": latin1("---\r\ndescription: café\r\n---") })).rejects.toThrow(
    "skills/a/SKILL.md:2: The file is not UTF-8",
  );
  const home = tempFolder({ "anyrt.yaml": latin1("timezone: UTC\r\r# Réglages") });
  await expect(open({ home })).rejects.toThrow("anyrt.yaml:3: The file is not UTF-8");
});

test("a dry run, a fault and wrong usage each have their output and status", async () => {
  const home = tempFolder();
  const deploy = (files: Record<string, string>, flag: string) =>
    cli(["deploy", "--source", tempFolder(files), "--target", "team", flag], { home });
  expect(await deploy({ "skills/_a.md": "A." }, "--dry-run")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^added {4}_a\n.*Nothing was written/),
  });
  const refused = await deploy({ "programs/a@v1.py": "" }, "--json");
  expect(refused.status).toBe(1);
  expect(JSON.parse(refused.stdout).error.faults).toMatchObject([{ file: "programs/a@v1.py", line: 1 }]);
  expect(await cli(["run", "a@v1", "--args", "{n:1}"], { home })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Expected JSON"),
  });
});

test("--watch deploys each change, outlasts a fault, and ends on Ctrl-C", async () => {
  const home = tempFolder();
  const { value, cell } = await open({ home });
  const source = tempFolder({ "programs/a@v1.ts": answering("1") });
  const child = startCli(["deploy", "--source", source, "--target", "team", "--watch", "--prune"], {
    home,
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const shows = (text: string) => vi.waitFor(() => expect(output).toContain(text), 50_000);

  await shows("Watching");
  writeFiles(source, { "programs/a@v1.ts": answering("2 +") });
  await shows("programs/a@v1.ts:4: Syntax error");
  expect(await value('use("a@v1").answer()')).toBe(1);
  writeFiles(source, { "programs/a@v1.ts": answering("2") });
  await shows("updated  a@v1");
  expect(await value('use("a@v1").answer()')).toBe(2);
  writeFiles(source, { "programs/b@v1.ts": `${answering("n")}import n from "../lib/n.json";` });
  await shows("There is no lib/n.json");
  writeFiles(source, { "lib/n.json": "3" });
  await shows("added    b@v1");
  writeFiles(source, { "skills/_new.md": "New." });
  await shows("added    _new");
  rmSync(join(source, "programs/a@v1.ts"));
  await shows("removed  a@v1");
  expect((await cell('use("a@v1")')).status).toBe("error");

  child.kill("SIGINT");
  expect(await once(child, "close")).toEqual([0, null]);
});
