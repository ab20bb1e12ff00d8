import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { cli, spawnedCli } from "../support/cli.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { program } from "./kit.ts";

const ROOT = resolve(fileURLToPath(new URL("../..", import.meta.url)));
const home = ":memory:";

test("check passes on the shipped programs", async () => {
  expect(await spawnedCli(["check", ROOT], { home })).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^Checked \d+ programs: 0 faults/),
  });
});

test("check types use() and packages, reports a deploy's faults too, and writes nothing", async () => {
  const stored = tempFolder();
  const { deploy } = await open({ home: stored });
  await deploy({ "programs/far@v1.ts": program("export function far(n: number) { return n; }") });
  const lines = [
    'import { twice } from "doubler";',
    'use("near@v1").near(1);',
    'use("team:far@v1").far("a");',
    'use("agent:llm@v1").chat(1);',
    'twice("a");',
    "process.exit();",
    'import fs from "node:fs";',
  ];
  const folder = tempFolder({
    "programs/a@v1.ts": `\ufeff${program(lines.join("\n")).replaceAll("\n", "\r\n")}`,
    "programs/near@v1/program.ts": "export function near(text: string) {}",
    "programs/torn@v1.ts": program("const a = ;"),
    "node_modules/doubler/index.js": "export const twice = (n) => n * 2;",
    "node_modules/doubler/index.d.ts":
      '/// <reference types="node" />\nexport function twice(n: number): number;',
    "node_modules/@types/node/index.d.ts": "declare const process: any;",
  });
  const { status, stdout } = await cli(["check", folder, "--json"], { home: stored });
  const faults = JSON.parse(stdout).faults.map((f: any) => `${f.file}:${f.line}:${f.column} ${f.message}`);
  const expected = [
    "a@v1.ts:3:21 Argument of type 'number'",
    "a@v1.ts:4:24 Argument of type 'string'",
    "a@v1.ts:5:26 Argument of type '",
    "a@v1.ts:6:7 Argument of type 'string'",
    "a@v1.ts:7:1 Cannot find name 'process'",
    'a@v1.ts:8:16 "node:fs" is a Node built-in',
    "near@v1/program.ts:1:1 The program has no docstring",
    "torn@v1.ts:2:11 Syntax error",
  ];
  expect(faults).toEqual(expected.map((text) => expect.stringContaining(`programs/${text}`)));
  expect(status).toBe(1);
  expect(readdirSync(folder)).toEqual(["node_modules", "programs"]);
});

test("check and init name a folder that will not do", async () => {
  const folder = tempFolder({ file: "" });
  expect(await cli(["check", folder], { home })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no programs/"),
  });
  const { status, stderr } = await cli(["init", join(folder, "file")], { home });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^Cannot write/)]);
});

test("init keeps what is there, and starts an overlay whose test passes and whose editor knows use()", async () => {
  const cwd = tempFolder({ "README.md": "Mine." });
  const { stdout } = await cli(["init", ".", "--json"], { home, cwd });
  expect(JSON.parse(stdout).kept).toEqual(["README.md"]);
  expect(readFileSync(join(cwd, "README.md"), "utf8")).toBe("Mine.");
  expect(JSON.parse(readFileSync(join(cwd, "package.json"), "utf8")).devDependencies.anyrt).toBe(
    `file:${ROOT}`,
  );

  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(ROOT, join(cwd, "node_modules/anyrt"), "junction");
  const node = (...args: string[]) => execFileSync(process.execPath, args, { cwd, encoding: "utf8" });
  expect(node("--test")).toMatch(/pass 2\b/);

  const wrong = ['use("rates@v1").convert("8")', 'use("agent:llm@v1").chat(1)', 'use("b@v1").missing'];
  const text = wrong.map((code) => `// @ts-expect-error\n${code};`).join("\n");
  writeFiles(cwd, { "programs/b@v1.ts": program(text) });
  expect((await cli(["check"], { home, cwd })).stdout).toBe("Checked 2 programs: 0 faults.\n");
  expect(node(join(ROOT, "node_modules/typescript/bin/tsc"))).toBe("");
});

test("check warns of a use() that an overlay could not load", async () => {
  const specs = ["any@v1", "naer@v1", "near@v1", "team:near@v1", "agent:any@v1", "tools@v1"];
  const calls = specs.map((spec) => `use("${spec}");`).join("\n");
  const folder = tempFolder({ "programs/near@v1.ts": program(`${calls} // use("gone@v1")`) });
  const { status, stdout } = await cli(["check", folder, "--json"], { home });
  expect([status, ...JSON.parse(stdout).warnings]).toEqual([
    0,
    expect.stringMatching(/^programs\/near@v1.ts:2:5: .*Write use\("agent:any@v1"\)/),
    expect.stringMatching(/:3:5: No program "naer@v1". Nearest: near@v1/),
  ]);
});
