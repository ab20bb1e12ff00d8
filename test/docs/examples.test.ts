import { expect, test } from "vitest";
import { hasPostgres, isSuiteOnPostgres } from "../support/postgres.ts";
import { guide, patternOf, read, stepsOf, withExamples } from "./pages.ts";
import { openReader } from "./reader.ts";
import { scripts } from "./stand-ins.ts";

test("every page of the guide opens with an example that prints something", () => {
  const opensWithOne = (page: string) =>
    stepsOf(read(page).split(/^## /m)[0]!).some((step) => step.kind !== "file" && step.prints !== "");
  expect(guide.filter((page) => !opensWithOne(page))).toEqual([]);
  expect(withExamples).toEqual(expect.arrayContaining(Object.keys(scripts)));
});

test.for(withExamples)(
  "the examples of %s print what they say",
  { timeout: 120_000 },
  async (page, { skip }) => {
    const steps = stepsOf(read(page));
    expect(steps).not.toEqual([]);
    const needsPostgres = steps.some(({ code }) => code.includes("DATABASE_URL"));
    skip(needsPostgres && !hasPostgres, "It needs PostgreSQL.");
    skip(!needsPostgres && isSuiteOnPostgres, "It runs on SQLite, whatever the suite's store.");

    const script = scripts[page] ?? [];
    const { follow, model } = await openReader(steps, script);
    for (const step of steps) {
      const printed = await follow(step);
      if (step.kind !== "file") expect(printed, step.code).toMatch(patternOf(step.prints));
    }
    expect(model.requests).toHaveLength(script.length);
  },
);
