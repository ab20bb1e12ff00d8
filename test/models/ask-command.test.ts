import { once } from "node:events";
import { expect, test } from "vitest";
import { cli, spawnedCli, startCli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { lastText } from "./chat.ts";

test("--chat carries messages and variables from one process to the next", async () => {
  const model = await scriptedModel([runCell("const n = 6"), "Set.", runCell("n * 7"), "42"]);
  const home = tempFolder({ "anyrt.yaml": JSON.stringify(model.config) });
  const first = await spawnedCli(["ask", "Remember", "six", "--chat", "sums", "--quiet"], { home });
  expect(first).toEqual({ status: 0, stdout: "Set.\n", stderr: "" });

  const second = await spawnedCli(["ask", "-", "--chat", "sums", "--json"], {
    home,
    input: "Times seven?\n",
  });
  expect(JSON.parse(second.stdout)).toMatchObject({ status: "ok", value: { text: "42", chat: "sums" } });
  expect(second.stderr).toContain("> n * 7");
  expect(model.requests[3]?.messages[1]?.content).toContain("Remember six");
  expect(lastText(model.requests[3])).toContain("42");
});

test("a chat goes on after Ctrl-C in a cell, which is rolled back", async () => {
  const model = await scriptedModel([runCell("let n = 42", "n = 0; for (;;) {}"), runCell("n"), "Back."]);
  const args = ["ask", "Go", "--chat", "c", ...model.flags];
  const home = tempFolder();
  const child = startCli(args, { home });
  child.stderr.on("data", (data) => String(data).includes("> n = 0") && child.kill("SIGINT"));
  expect(await once(child, "close")).toEqual([1, null]);

  expect(await cli(args, { home })).toMatchObject({ status: 0, stdout: "Back.\n" });
  expect(model.toolResults().slice(1)).toEqual([
    expect.stringContaining("interrupted"),
    expect.stringContaining("42"),
  ]);
});

test("the turn of a process that was killed is finished by the next, and no cell runs twice", async () => {
  const kill = () => {
    child.kill("SIGKILL");
    return { breaks: "hang" } as const;
  };
  const count = "globalThis.runs = (globalThis.runs ?? 0) + 1";
  const model = await scriptedModel([runCell(count), kill, "Old answer.", runCell("runs"), "New answer."]);
  const args = ["ask", "Go", "--chat", "c", ...model.flags];
  const home = tempFolder();
  const child = startCli(args, { home });
  await once(child, "close");

  expect(await cli(args, { home })).toMatchObject({ status: 0, stdout: "New answer.\n" });
  expect(model.requests[2]).toEqual(model.requests[1]);
  expect(model.toolResults()[1]).toMatch(/\b1$/);
});

test("with no model, it says how to set one up", async () => {
  const run = await cli(["ask", "Hi"], { home: tempFolder() });
  expect(run).toMatchObject({ status: 1, stdout: "" });
  expect(run.stderr).toMatch(/ANTHROPIC_API_KEY.*--base-url/);
});

test("a turn that ends at a limit prints its answer and names the setting", async () => {
  const model = await scriptedModel(["Nothing yet."]);
  const home = tempFolder({ "anyrt.yaml": "turn: { steps: 1 }" });
  const run = await cli(["ask", "Hi", "-q", ...model.flags], { home });
  expect(run).toEqual({ status: 0, stdout: "Nothing yet.\n", stderr: expect.stringContaining("turn.steps") });
});
