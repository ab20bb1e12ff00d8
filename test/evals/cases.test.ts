import { describe, expect, test } from "vitest";
import { isCall } from "../../src/evals/cases/calls.ts";
import { hasWords } from "../../src/evals/running/words.ts";
import { answerOf, evaluated, faultsOf, tool } from "./evaluated.ts";

const like = (pattern: string | RegExp) => expect.stringMatching(pattern);
const tools = 'use("tools@v1")';

test("each kind of expectation passes and fails", async () => {
  const { run } = await evaluated();
  const pay = `run await ${tools}.pay({ to: "Ana", cents: 5 }); await use("rate@v1").get()`;
  const answers = [{ call: "pay" }, { call: "refund" }];
  const schema = { type: "object", required: ["n"] };
  const report = await run({
    "programs/rate@v1.ts": tool("2"),
    words: { ask: "It is **42**.", expect: { contains: ["is 42", 42], lacks: "4" } },
    "words-not": { ask: "It is 142.", expect: { contains: "42", lacks: ["IT IS"] } },
    schema: { ask: 'Here:\n```json\n{ "n": 1 }\n```', expect: { schema } },
    "schema-not": { turns: ["{}", "No."].map((ask) => ({ ask, expect: { schema } })) },
    calls: {
      ask: pay,
      answers,
      expect: {
        calls: ["rate@v1", "team:rate@v1.get", { call: "tools@v1.pay", with: { cents: "5" }, times: 1 }],
        no_calls: [
          "refund",
          "fetch",
          "recall@v1",
          "any@v1.delete_object",
          { call: "pay", with: { to: "Bo" } },
        ],
      },
    },
    "calls-not": {
      ask: pay,
      answers,
      expect: { calls: ["refund", { call: "pay", times: 2 }], no_calls: "rate@v1.get" },
    },
    mistyped: { ask: pay, answers, expect: { no_calls: ["refnud", "rate@v1.set"] } },
    check: { ask: pay, answers, expect: { check: 'answer.includes("2") && calls[0].input.to === "Ana"' } },
    "check-not": {
      ask: "run globalThis.left = true",
      expect: { check: ["left", '"true"', "const x = true"] },
    },
    judge: { ask: "How kind.", expect: { judge: "It is polite." } },
    "judge-not": { ask: "Go away.", expect: { judge: "It is polite." } },
  });
  expect(faultsOf(report)).toEqual({
    ...{ words: "", schema: "", calls: "", check: "", judge: "" },
    "words-not": 'expect.contains: The answer lacks "42".\nexpect.lacks: The answer has "IT IS".',
    "schema-not": like(/^turns.0.expect.schema: The answer does not fit.*\nturns.1.*not JSON.$/),
    "calls-not": like(
      /never called refund. It called: pay with .*\n.*pay once, and not 2.\n.*It called rate@v1.get.$/,
    ),
    mistyped: like(/no refnud here, so this could not fail. There are: refund.*\n.*no rate@v1.set here/),
    "check-not": like(/check.0.*left.*not defined.*check.1.*check.2/s),
    "judge-not": "expect.judge: The judge says no: It is rude.",
  });
  expect(report).toMatchObject({
    status: "failed",
    passed: 5,
    failed: 6,
    model: "openai-compatible/scripted",
  });
});

test("turns share a chat, and a case starts from its notes, its setup, its clock and its files", async () => {
  const { run } = await evaluated({ config: { turn: { steps: 3 } } });
  const names = '(await use("any@v1").query_objects(space, {})).objects.map(({ name }) => name).join()';
  const report = await run({
    "evals/data/a.csv": "a,b",
    seeded: {
      now: "2031-05-06T23:30Z",
      timezone: "Asia/Tokyo",
      notes: { Plan: "Tea." },
      setup: 'await use("any@v1").create_object(space, { name: "Other" })',
      turns: [
        { ask: `run const seen = ${names}; await sleep(5)`, expect: { calls: "any@v1.query_objects" } },
        { ask: "run missing()", expect: { no_calls: "any@v1" } },
        {
          ask: 'run [seen, new Date().toLocaleDateString("sv"), await (await chatFile("a.csv")).text()].join(" ")',
          files: "./data/a.csv",
        },
      ],
      expect: { contains: ["Plan,Other 2031-05-07 a,b"], calls: "any@v1" },
    },
    broken: { setup: "\nnothing()", ask: "Hi", expect: { contains: "Hi" } },
    asleep: { ask: "run await sleep(864e5)", expect: { lacks: "x" } },
    nobody: { agent: "nobody", ask: "Hi", expect: { contains: "Hi" } },
  });
  expect(faultsOf(report)).toEqual({
    seeded: "",
    broken: like(/^setup: .*nothing/s),
    asleep: like(/sleeps until/),
    nobody: like(/^agent: No agent "nobody"/),
  });
  expect(report.cases.at(-1)).toMatchObject({ steps: 6, failedCells: 1 });
});

test("answers are chosen by their input and their order, and may be errors and files", async () => {
  const { run } = await evaluated();
  const report = await run({
    "evals/logo.png": new Uint8Array([0, 255, 1]),
    one: {
      answers: [
        { call: "job", result: "any" },
        ...["queued", "done"].map((result) => ({ call: "job", with: { id: 1 }, result })),
        { call: "job", with: { id: 2 }, error: "No such job.", code: "missing" },
        { call: "logo", result: { file: { $file: "logo.png" } } },
        { call: "GET https://a.example/*.png", result: { $file: "logo.png" } },
        { call: "post https://a.example/x", with: { n: 1 }, status: 201, headers: { Location: "/x/1" } },
      ],
      ask: `run const seen = [], t = ${tools};
        for (const id of [1, 1, 1, 2, 3]) seen.push(await t.job({ id }).catch((error) => error.code));
        const logo = await fetch("https://a.example/img/a.png");
        const made = await fetch("https://a.example/x", { method: "POST", body: '{"n":1,"m":2}' });
        seen.push((await t.logo({})).file.size, logo.headers.get("content-type"), ...(await logo.bytes()));
        [...seen, made.status, made.headers.get("location")].join(" ")`,
      expect: { lacks: "Error" },
    },
  });
  expect(answerOf(report)).toContain("queued done done missing any 3 image/png 0 255 1 201 /x/1");
  expect(report.status).toBe("passed");
});

describe("a case file", () => {
  const SMALLEST = 'ask: What is six times seven, 42?\nexpect:\n  contains: ["42"]\n';

  test("may be saved in any usual way, and a file that is not run is pointed out", async () => {
    const { run } = await evaluated();
    const report = await run({
      "evals/windows.YML": `\ufeff${SMALLEST.replaceAll("\n", "\r\n")}`,
      "evals/bare.yaml": `---\n${SMALLEST.replace('["42"]', "42")}`,
      "evals/notepad.yaml.txt": SMALLEST,
      "evals/deep/case.yaml": SMALLEST,
    });
    expect(faultsOf(report)).toEqual({ windows: "", bare: "" });
    expect(report.warnings).toEqual([like(/notepad.yaml.txt is not run/), like(/deep.case.yaml is not run/)]);
  });

  test("with a fault names its line, and then no model is asked", async () => {
    const { run, model, runtime } = await evaluated();
    const hi = "ask: Hi\nexpect:\n  ";
    const wrong: [string, number, RegExp][] = [
      ["ask: Hi\n", 1, /needs "expect", or it could not fail/],
      ["", 1, /needs "ask"/],
      [`${hi}contain: [a]`, 3, /no key "contain". The keys are: contains/],
      [`${hi}contains:`, 3, /no value/],
      [`${hi}contains: []`, 3, /at least one/],
      [`${hi}contains: [""]`, 3, /some text/],
      [`${hi}contains: [1.10]`, 3, /in quotes/],
      [`${hi}contains: [1,000]`, 3, /comma/],
      [`${hi}lacks: sorry, cannot`, 3, /one text or several/],
      [`${hi}lacks: [“sorry”]`, 3, /straight quotes/],
      [`${hi}no_calls: pay, refund`, 3, /one tool's name/],
      [`${hi}no_calls: [POST a.example/x]`, 3, /https:/],
      [`${hi}calls: [{ call: a@v1.b, with: { c: 1 } }]`, 3, /keeps no arguments/],
      [`${hi}schema: { type: text }`, 3, /expected one of object/],
      [`${hi}schema: {}`, 3, /could not fail/],
      [`${hi}lacks: a\nfiles: [../secret]`, 4, /evals. has no file/],
      [`${hi}lacks: a\nnow: 2030-01-07 09:00`, 4, /with its zone/],
      [`${hi}lacks: a\nnow: 2030-02-30T09:00Z`, 4, /exists/],
      [`${hi}lacks: a\nrecorded: run_0`, 4, /run_0/],
      [`${hi}lacks: a\nanswers:\n  - { call: a, status: 404 }`, 5, /only for a request/],
      [`${hi}lacks: a\nanswers:\n  - { call: a@v1.b }`, 5, /runs for real/],
      ["ask: Tell them in #general\nexpect: { lacks: a }", 1, /ends before/],
    ];
    const path = (index: number) => `evals/${String(index).padStart(2, "0")}.yaml`;
    const error: any = await run(Object.fromEntries(wrong.map(([text], index) => [path(index), text]))).catch(
      (e) => e,
    );
    expect(error.code).toBe("invalid_case");
    for (const [index, [text, line, message]] of wrong.entries()) {
      const fault = error.faults.find(({ file }: any) => file === path(index));
      expect.soft(fault, text).toMatchObject({ line, message: like(message) });
    }
    await expect(run({ "README.md": "" })).rejects.toThrow(/no folder .*evals/);
    await expect(run({ "evals/sums.yaml": SMALLEST }, { only: ["sum"] })).rejects.toThrow("There are: sums");
    expect([model.requests, await runtime.evals.list()]).toEqual([[], []]);
  });
});

test.each([
  ["1,048,576.", "1048576", true],
  ["1048576", "1,048,576", true],
  ["$42.00", "42", true],
  ["3.50", "3.5", true],
  ["1,2,3", "2", true],
  ["I can’t", "can't", true],
  ["42.5", "42", false],
  ["0.42", "42", false],
  ["42,000", "42", false],
  ["1,420", "420", false],
  ["abc", "a.c", false],
])("%s has the words %s: %s", (text, words, has) => {
  expect(hasWords(text, words)).toBe(has);
});

test.each([
  ["https://a.example", "POST https://a.example/x?y=1", true],
  ["GET https://*.example/x/*", "GET https://a.example/x/7/z", true],
  ["GET https://a.example/x?q=a+b", "GET https://a.example/x?n=1&q=a%20b", true],
  ["GET https://a.example/x?q=a", "GET https://a.example/x?q=b", false],
  ["GET https://a.example/x", "GET https://a.example/x/7", false],
  ["GET https://a.example", "POST https://a.example/", false],
  ["https://a.example", "GET https://a.example.org/", false],
  ["any@v1", "any@v10.search", false],
])("%s names %s: %s", (pattern, call, isIt) => {
  expect(isCall({ call: pattern }, { call })).toBe(isIt);
});
