// Starts an eval, which goes on in this process while its row in the store says how far it is.

import pLimit from "p-limit";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { orderedId } from "../../base/ids.ts";
import { splitModelName } from "../../effects/llm/choice.ts";
import type { System } from "../../runtime.ts";
import type { Case } from "../cases/case.ts";
import type { Suite } from "../cases/suite.ts";
import type { EvalAttempt, EvalSummary } from "../reports/report.ts";
import { casesOf, totalsOf } from "../reports/scores.ts";
import { earlierScores, finishReport, openReport, renewReport } from "../reports/stored.ts";
import { copyCatalog, copyCredentials, listMissingTools } from "../sandbox/copy.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import type { Version } from "../sandbox/version.ts";
import { type AttemptTerms, attempt } from "./attempt.ts";

/** How soon a cancel from any process is heeded. */
const RENEW_EVERY_MS = 500;

export interface EvalRequest extends Suite, Pick<AttemptTerms, "model"> {
  /** Reports of one name are compared. */
  suite: string;
  /** Absent: only what ships with anyrt, and nothing of the home's. */
  version?: Version;
  repeat: number;
  concurrency: number;
}

/** Rejects, and stores nothing, if the version cannot be installed. */
export function startEval(home: System, request: EvalRequest): Promise<EvalSummary> {
  const { suite, cases, version, repeat, model } = request;
  if (model.model !== undefined) splitModelName(model.model);
  return home.beforeClose(async () => {
    const template = await Sandbox.open(home, { isBare: !version });
    try {
      await copyCredentials(home, template.system);
      if (version) await copyCatalog(home, template.system);
      const { warnings = [], target, release } = (await version?.(template.system)) ?? {};
      const agents = [...new Set(cases.flatMap(({ agent }) => agent ?? []))];
      const unlisted = await listMissingTools(home, template.system, agents);
      const summary: EvalSummary = {
        ...{ id: orderedId("eval"), suite, status: "running", target, release },
        ...{ startedAt: new Date().toISOString(), repeat, total: cases.length * repeat, ...totalsOf([]) },
        warnings: [...request.warnings, ...warnings, ...unlisted],
      };
      await openReport(home.store, summary);
      home
        .beforeClose(() =>
          runCases({ home, template, model }, request, summary).finally(() => template.close()),
        )
        .catch((error: unknown) =>
          process.emitWarning(`${summary.id} failed: ${messageOf(error)}`, "AnyrtWarning"),
        );
      return summary;
    } catch (error) {
      await template.close();
      throw error;
    }
  });
}

async function runCases(
  terms: Omit<AttemptTerms, "signal">,
  request: EvalRequest,
  begun: EvalSummary,
): Promise<void> {
  const { store, closing } = terms.home;
  const stopper = new AbortController();
  const signal = AbortSignal.any([stopper.signal, closing]);
  const stop = (reason: unknown): void => stopper.abort(reason);
  const earlier = await earlierScores(store.db, begun.suite);
  const attempts = new Map(request.cases.map(({ name }): [string, EvalAttempt[]] => [name, []]));
  const summaryNow = (): EvalSummary => ({
    ...begun,
    ...totalsOf(casesOf(attempts, earlier.scores)),
    model: [...attempts.values()].flat().find(({ model }) => model)?.model,
    lastRun: earlier.lastRun,
  });
  // A store that is away for a moment is no reason to throw away what has been paid for.
  const renew = async (): Promise<void> => {
    const isWanted = await renewReport(store, summaryNow()).catch(() => true);
    if (!isWanted) stop(new AnyrtError("cancelled", "The eval was cancelled."));
  };

  const renewing = setInterval(renew, RENEW_EVERY_MS);
  const rounds = Array.from({ length: request.repeat }, () => request.cases).flat();
  const run = async (subject: Case): Promise<void> => {
    if (signal.aborted) return;
    await attempt(subject, { ...terms, signal }).then((done) => attempts.get(subject.name)?.push(done), stop);
    await renew();
  };
  const limit = pLimit(request.concurrency);
  await Promise.all(rounds.map((subject) => limit(run, subject)));
  clearInterval(renewing);

  const summary = { ...summaryNow(), endedAt: new Date().toISOString() };
  const cause = closing.aborted
    ? "Its process closed the home before it had ended."
    : messageOf(signal.reason);
  const ending: Partial<EvalSummary> =
    summary.done < summary.total
      ? { status: "stopped", error: cause }
      : { status: summary.failed === 0 ? "passed" : "failed" };
  await finishReport(store, { ...summary, ...ending, cases: casesOf(attempts, earlier.scores) });
}
