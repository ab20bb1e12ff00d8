import type { EvalAttempt, EvalCase, EvalSummary, Score } from "./report.ts";

type Costs = Pick<Score, "steps" | "failedCells" | "tokens">;

/** A case that has not been run yet is left out. */
export function casesOf(byName: Map<string, EvalAttempt[]>, earlier: Map<string, Score>): EvalCase[] {
  return [...byName]
    .filter(([, attempts]) => attempts.length > 0)
    .map(([name, attempts]) => {
      const [passes, runs] = [attempts.filter(({ passed }) => passed).length, attempts.length];
      const score = { passes, runs, ...sumOf(attempts, runs) };
      const before = earlier.get(name);
      return { name, passed: passes === runs, ...score, change: changeOf(score, before), before, attempts };
    });
}

export function totalsOf(
  cases: EvalCase[],
): Costs & Pick<EvalSummary, "done" | "passed" | "failed" | "better" | "worse"> {
  const count = (isCounted: (each: EvalCase) => boolean): number => cases.filter(isCounted).length;
  return {
    done: cases.reduce((sum, { runs }) => sum + runs, 0),
    passed: count(({ passed }) => passed),
    failed: count(({ passed }) => !passed),
    better: count(({ change }) => change === "better"),
    worse: count(({ change }) => change === "worse"),
    ...sumOf(cases),
  };
}

function sumOf(items: Costs[], divisor: number = 1): Costs {
  const of = (key: keyof Costs): number =>
    Math.round((10 * items.reduce((sum, item) => sum + item[key], 0)) / divisor) / 10;
  return { steps: of("steps"), failedCells: of("failedCells"), tokens: Math.round(of("tokens")) };
}

function changeOf(now: Score, before: Score | undefined): EvalCase["change"] {
  if (!before) return "new";
  const gain = now.passes * before.runs - before.passes * now.runs;
  return gain === 0 ? "same" : gain > 0 ? "better" : "worse";
}
