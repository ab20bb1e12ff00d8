import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { tempFolder } from "./support/folders.ts";

test("the quickstart deploys, lists, calls, stops a runaway and keeps its variables", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["examples/quickstart/run.mjs"], {
    env: {},
  });
  expect(stdout).toMatch(/units@v1.*convert\(value.*\[getter\].*26\.22.*out_of_fuel.*survived.*26\.22/s);
});

test("a cell that one request parks is finished by another, and a repeat of that refunds nothing more", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["examples/serverless/demo.mjs"]);
  expect(stdout).toMatch(/approval of refund.*cents: 4600, refundsMade: 1.*again:.*refundsMade: 1\b/s);
});

test("the analyst joins six kinds of file into a workbook and a chart, and the turn replays without them", async () => {
  const out = tempFolder();
  const { stdout } = await promisify(execFile)(process.execPath, ["examples/analyst/demo.mjs", out]);
  expect(stdout).toContain("North: 13679.5 of 12000, South: 4150.25 of 6000, West: 7900 of 7500");
  expect(stdout).toContain("to the same result: true");
  expect(readdirSync(out)).toEqual(["regions.png", "regions.xlsx"]);
});
