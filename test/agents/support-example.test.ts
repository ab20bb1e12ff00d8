import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

test("the support agent refunds what staff approve, asks them the rest, uses each customer's key, and erases one", async () => {
  const demo = ["examples/support-agent/demo.mjs"];
  const { stdout } = await promisify(execFile)(process.execPath, demo, { env: {} });
  expect(stdout).toContain(
    'approve refund({"order":"A-17","cents":3400,"reason":"damaged","customer":"cus_ada"})',
  );
  expect(stdout).toMatch(
    /A-17 is refunded.*A-18 .*refused: It arrives today.*about cus_ada.*within 30 days/s,
  );
  expect(stdout).toMatch(/has refunded: A-17 \(3400\),B-40 \(8900\)\n.*the model saw: Ada,Ben\n/);
  expect(stdout).toMatch(/spaces left: customer-2,home\nTurns left: The kettle leaks.\n$/);
});
