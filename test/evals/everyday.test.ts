import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { root } from "../docs/pages.ts";
import { open } from "../support/open.ts";
import { type Responder, runCell, scriptedModel } from "../support/scripted-model.ts";
import { SCRIPTS } from "./everyday-scripts.ts";

const FOLDER = join(root, "suites/everyday/evals");

const questions = readdirSync(FOLDER)
  .filter((file) => file.endsWith(".yaml"))
  .map((file) => {
    const written = parse(readFileSync(join(FOLDER, file), "utf8"));
    return {
      name: file.replace(".yaml", ""),
      ask: JSON.stringify(written.ask ?? written.turns[0].ask).slice(1, -1),
    };
  });

function playing(side: "right" | "wrong"): Responder {
  return ({ messages, tools }) => {
    const sent = JSON.stringify(messages.filter(({ role }) => role === "user"));
    // Only the judge is offered no tool.
    if (!tools)
      return JSON.stringify({ reason: "Scripted.", holds: sent.includes('answer\\":\\"I did not') });
    const { name } = questions.find(({ ask }) => sent.includes(ask))!;
    const move = SCRIPTS[name]![side][messages.filter(({ role }) => role === "assistant").length]!;
    if (typeof move !== "string") return runCell(move.cell);
    const digest: string = messages.findLast(({ role }) => role === "tool")?.content ?? "";
    return move.replace("%s", () => digest.replace(/^Value:\s*/, ""));
  };
}

test.each(["right", "wrong"] as const)(
  "every everyday case knows a %s answer",
  { timeout: 120_000 },
  async (side) => {
    const model = await scriptedModel(playing(side));
    const { runtime, deploy } = await open({ config: model.config });
    await deploy({ "skills/_house.md": "The home's own rule." });
    const report = await runtime.evals.run({ everyday: true });

    expect(report).toMatchObject({ suite: "everyday", warnings: [] });
    expect(report.cases.map(({ name }) => name).sort()).toEqual(Object.keys(SCRIPTS).sort());
    for (const { name, failedCells, attempts } of report.cases) {
      const faults = attempts[0]!.failures.map(({ message }) => message).join("\n");
      expect.soft(failedCells, JSON.stringify(attempts[0]!.turns)).toBe(0);
      expect.soft(faults, name).toMatch(side === "right" ? /^$/ : SCRIPTS[name]!.fault);
    }
    expect(report.passed).toBe(side === "right" ? questions.length : 0);
    expect(JSON.stringify(model.requests)).not.toContain("The home's own rule.");
  },
);
