import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { notingTools, T } from "../runs/tools.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { emulator, KEYS, pasted } from "./emulator.ts";

async function replIn(size = {}) {
  const home = tempFolder();
  const opened = await open({ home, tools: notingTools().tools });
  const terminal = emulator(opened, size);
  const start = () => terminal.run("cell", "--fuel", "1e13");
  const ended = start();
  await terminal.sees(/>$/);
  return { ...terminal, home, start, ended };
}

test("a cell of several lines comes back whole in the next REPL, where any line can be changed", async () => {
  const { type, sees, ended, start, home } = await replIn();
  type("[\r1,\r2,\r].join()\r 'private'\r");
  await sees("1,2\n>  'private'\nprivate");
  type(KEYS.ctrlD);
  expect(await ended).toBe(0);

  appendFileSync(join(home, "cell-history.jsonl"), '"cut sho');
  void start();
  await sees(/leaves\.\n>$/);
  type(`${KEYS.up.repeat(3)}${KEYS.left}0\r`);
  await sees(/> \[\n {2}10,\n {2}2,\n {2}\]\.join\(\)\n10,2\n>$/);
});

test("a paste is one cell, though its first line would be one already", async () => {
  const { type, sees } = await replIn();
  type(`${pasted("[1, 2]\r  .map((n) => n * 2)\r  .join()")}\r`);
  await sees(/join\(\)\n2,4\n>$/);
});

test("the cursor counts wide and joined characters, and a backspace takes one whole", async () => {
  const { type, sees, cursorColumn } = await replIn();
  type(`"日本e\u0301👍🏽\x7f"${KEYS.left}`);
  await sees(/> "日本(e\u0301|é)"$/);
  expect(cursorColumn()).toBe(8);
});

test("text taller than the window leaves no copy of itself", async () => {
  const { type, sees, text } = await replIn({ columns: 40, rows: 6 });
  type(pasted(`[\n${Array.from({ length: 20 }, (_, n) => `"item ${n}",`).join("\n")}\n]`));
  await sees(/"item 19",\n {2}\]$/);
  type(".length\r");
  await sees(/\n20\n>$/);
  expect(text().match(/item/g)).toHaveLength(20);
});

test("Ctrl-C stops a cell and keeps the variables, and else clears the line", async () => {
  const { type, sees } = await replIn();
  type('let n = 7\rawait use("status@v1").set("Spinning"); n = 0; for (;;) {}\r');
  await sees(/. Spinning$/);
  type(KEYS.ctrlC);
  await sees(/cancelled[\s\S]*>$/);
  type(`oops(${KEYS.ctrlC}n\r`);
  await sees(/> n\n7\n>$/);
});

test("it asks for an approval, and offers no always", async () => {
  const { type, sees } = await replIn();
  type(`${T} await t.pay({ to: "a\\u202eb" })\r`);
  await sees(/"a\\u\{202e\}b"\}\nAllow\? \[y\]es, \[n\]o REASON:$/);
  type("y\r");
  await sees("paid a");
});

test("a pipe gets progress as plain lines, apart from the result", async () => {
  const code = `const p = use("progress@v1");
    await p.start(space, "a", { label: "Mail", total: 2 }); await p.tick(space, "a");
    await p.fail(space, "a", "No route"); 5`;
  expect(await cli(["cell", "-e", code], { home: tempFolder() })).toEqual({
    status: 0,
    stdout: "5\n",
    stderr: expect.stringMatching(/^Mail: 0\/2\n(.*\n)?Mail: failed at 1\/2: No route\n$/),
  });
});
