import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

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
