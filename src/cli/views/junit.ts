import type { EvalCase, EvalReport } from "../../evals/reports/report.ts";
import { changeOf, renderAttempt } from "./eval.ts";

/** XML 1.0 has no way to write these. */
const NOT_XML = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

/** One test for each case. An eval that did not come to its end has one more, with an error, so that CI sees no pass. */
export function junitOf(report: EvalReport): string {
  const { suite, cases, status, startedAt, endedAt = startedAt, error = "It has not ended." } = report;
  const errors = status === "passed" || status === "failed" ? [] : [element("error", { message: error })];
  const counts = {
    ...{ name: suite, tests: cases.length + errors.length, errors: errors.length },
    failures: cases.filter(({ passed }) => !passed).length,
    time: (Date.parse(endedAt) - Date.parse(startedAt)) / 1000,
  };
  const tests = [
    ...cases.map((each) => testOf(suite, each)),
    ...errors.map((each) =>
      element("testcase", { classname: suite, name: "the eval came to its end" }, [each]),
    ),
  ];
  const whole = element("testsuite", { ...counts, timestamp: startedAt.slice(0, 19) }, tests);
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element("testsuites", counts, [whole])}\n`;
}

function testOf(suite: string, each: EvalCase): string {
  const { name, attempts, passes, runs, steps, failedCells, tokens } = each;
  const facts = Object.entries({ passes, runs, steps, failedCells, tokens, change: changeOf(each) });
  const properties = facts.map(([key, value]) => element("property", { name: key, value }));
  const failed = attempts.filter(({ passed }) => !passed);
  const details = escaped(failed.map((attempt) => renderAttempt(attempt, true)).join("\n\n"));
  const message = failed[0]?.failures[0]?.message.split("\n")[0];
  const time = attempts.reduce((sum, { durationMs }) => sum + durationMs, 0) / 1000;
  return element("testcase", { classname: suite, name, time }, [
    element("properties", {}, properties),
    ...(message === undefined ? [] : [element("failure", { message }, [details])]),
  ]);
}

function element(tag: string, attributes: Record<string, string | number>, children: string[] = []): string {
  const opening = [
    tag,
    ...Object.entries(attributes).map(([key, value]) => `${key}="${escaped(`${value}`)}"`),
  ];
  return children.length === 0
    ? `<${opening.join(" ")}/>`
    : [`<${opening.join(" ")}>`, ...children, `</${tag}>`].join("\n");
}

function escaped(text: string): string {
  return text.replace(NOT_XML, "\ufffd").replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
