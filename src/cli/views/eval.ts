import { grouped } from "../../base/measure.ts";
import type { EvalAttempt, EvalCase, EvalReport } from "../../evals/reports/report.ts";
import { counted, indented, oneLine, table } from "../text.ts";

const MAX_ANSWER_CHARS = 300;
const COSTS = ["steps", "failedCells", "tokens"] as const;

type Cost = (typeof COSTS)[number];

/** `hasCells`: every run that failed is shown with its whole chat. Else only each case's first, with its last answer. */
export function renderReport(report: EvalReport, { hasCells }: { hasCells: boolean }): string {
  const { cases, status, done, total } = report;
  if (status === "running") return `${report.id} is running: ${done} of ${total} runs have ended.`;
  const rows = cases.map((each) => [
    ...[each.name, each.passed ? "pass" : "FAIL", `${each.passes}/${each.runs}`],
    ...COSTS.map((key) => costOf([each], key)),
    changeOf(each),
  ]);
  const failures = cases.flatMap(({ name, attempts }) => {
    const failed = attempts.filter(({ passed }) => !passed).slice(0, hasCells ? undefined : 1);
    return failed.map((attempt) => `${name}\n${indented(renderAttempt(attempt, hasCells), "  ")}`);
  });
  const headings = ["CASE", "RESULT", "PASSES", "STEPS", "FAILED CELLS", "TOKENS", "CHANGE"];
  const totals = [
    "all",
    "",
    `${sum(cases, ({ passes }) => passes)}/${done}`,
    ...COSTS.map((key) => costOf(cases, key)),
  ];
  const lines = [headings, ...rows, ...(cases.length > 1 ? [totals] : [])];
  return [...failures, table(lines), conclusionOf(report)].join("\n\n");
}

export function renderAttempt({ failures, turns }: EvalAttempt, hasCells: boolean): string {
  const faults = failures.map(({ file, line, message }) => `${file}:${line}: ${message}`);
  const last = turns.at(-1)?.answer;
  if (!hasCells)
    return [...faults, ...(last ? [`Answer: ${oneLine(last, MAX_ANSWER_CHARS)}`] : [])].join("\n");
  const chat = turns.flatMap(({ ask, answer, cells }) => [
    `User: ${ask}`,
    ...cells.flatMap(({ code, digest }) => [indented(code, "  > "), indented(digest, "    ")]),
    `Answer: ${answer}`,
  ]);
  return [...faults, ...chat].join("\n");
}

function sum(cases: EvalCase[], countOf: (each: EvalCase) => number): number {
  return Math.round(10 * cases.reduce((total, each) => total + countOf(each), 0)) / 10;
}

/** With the change, to which a new case adds nothing. */
function costOf(cases: EvalCase[], key: Cost): string {
  const shown = (count: number): string => (Number.isInteger(count) ? grouped(count) : `${count}`);
  const change = sum(cases, (each) => each[key] - (each.before ?? each)[key]);
  const sign = change > 0 ? "+" : "-";
  return (
    shown(sum(cases, (each) => each[key])) + (change === 0 ? "" : ` (${sign}${shown(Math.abs(change))})`)
  );
}

export function changeOf({ change, before }: EvalCase): string {
  return before && change !== "same" ? `${change} (was ${before.passes}/${before.runs})` : change;
}

function conclusionOf({ id, passed, failed, better, worse, total, repeat, ...report }: EvalReport): string {
  const { model, target, release, lastRun } = report;
  const version = release === undefined ? "the folder as" : `release ${release} of`;
  const terms = [model && `, with ${model}`, target && `, and ${version} "${target}"`]
    .filter(Boolean)
    .join("");
  const other = lastRun?.model && lastRun.model !== model ? `, with ${lastRun.model}` : "";
  return [
    `${passed} of ${counted(total / repeat, "case")} passed${terms}.`,
    lastRun &&
      `Since the last run (${lastRun.startedAt.replace(/\.\d+/, "")}${other}): ${better} better, ${worse} worse.`,
    failed > 0 && `To see the cells: anyrt eval show ${id}`,
  ]
    .filter(Boolean)
    .join("\n");
}
