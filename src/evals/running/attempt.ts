// Runs one case once, in a sandbox of its own.

import type { AskOptions, TurnResult } from "../../agents/turn.ts";
import { AnyrtError, type Fault } from "../../base/errors.ts";
import { cutMiddle } from "../../base/measure.ts";
import { WORKING_SPACE } from "../../catalog/entries.ts";
import { choose } from "../../effects/llm/choice.ts";
import { usageOf } from "../../effects/llm/usage.ts";
import type { RunResult } from "../../runs/results/result.ts";
import { storedResult } from "../../runs/stored/results.ts";
import type { System } from "../../runtime.ts";
import { type Call, kindOf, plainName } from "../cases/calls.ts";
import type { Case, Expectations, Turn } from "../cases/case.ts";
import { type Traced, treeOf } from "../cases/tree.ts";
import type { EvalAttempt } from "../reports/report.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { fileOf } from "../sandbox/stand-ins.ts";
import { describe, type Evidence, type Examiner, unmetOf } from "./expectations.ts";
import { prepare, sandboxFor } from "./preparation.ts";

const CHAT = "eval";
const KEPT = { answerChars: 8000, cellChars: 2000, cells: 40, unanswered: 20 };
/** These say nothing of a case, and every other would end in the same way. */
const STOPS_ALL = ["no_model", "missing_key", "key_refused"];

export interface AttemptTerms {
  home: System;
  template: Sandbox;
  model: Pick<AskOptions, "model" | "baseUrl" | "contextWindow">;
  signal: AbortSignal;
}

/** Rejects only if the whole eval must stop. */
export async function attempt(subject: Case, terms: AttemptTerms): Promise<EvalAttempt> {
  const { home, template } = terms;
  await home.quotas.left({ space: WORKING_SPACE }, "tokens");
  const sandbox = await sandboxFor(template, subject);
  try {
    return await new Attempt(subject, sandbox, terms).run();
  } finally {
    await chargeTo(home, sandbox.system).finally(() => sandbox.close());
  }
}

/** The tokens were paid for. They count for no agent, whose quota is for its users. */
async function chargeTo({ store, quotas }: System, sandbox: System): Promise<void> {
  const rows = await sandbox.store.db.selectFrom("usage").selectAll().where("model", "!=", "").execute();
  for (const { space: _space, day: _day, agent: _agent, shard: _shard, ...use } of rows)
    await store.writeUnflushed((tx) => quotas.spend(tx, { space: WORKING_SPACE }, use), []);
}

class Attempt {
  private readonly subject: Case;
  private readonly terms: AttemptTerms;
  private readonly examiner: Examiner;
  private readonly whole: Evidence = { chat: [], calls: [], files: [] };
  private readonly failures: Fault[] = [];
  private readonly facts: Omit<EvalAttempt, "passed" | "failures" | "unanswered" | "durationMs"> = {
    ...{ steps: 0, failedCells: 0, tokens: 0 },
    turns: [],
  };

  constructor(subject: Case, sandbox: Sandbox, terms: AttemptTerms) {
    this.subject = subject;
    this.terms = terms;
    const { timezone } = subject;
    const { signal } = terms;
    const runCell: Examiner["runCell"] = async (code, given, scope) =>
      this.unlessStopped(
        await sandbox.runCell(code, { given, scope: { chat: CHAT, ...scope }, timezone, signal }),
      );
    this.examiner = { sandbox, runCell, judgeModel: undefined };
  }

  async run(): Promise<EvalAttempt> {
    const { subject, failures, examiner } = this;
    const startedAt = performance.now();
    try {
      failures.push(...(await prepare(subject, examiner)));
      let goesOn = failures.length === 0;
      for (const turn of subject.turns) goesOn &&= await this.take(turn);
      if (goesOn) await this.check(subject.expect, [], this.whole);
    } catch (error) {
      if (!(error instanceof AnyrtError) || STOPS_ALL.includes(error.code)) throw error;
      failures.push(subject.faultAt(error.code === "unknown_agent" ? ["agent"] : [], error.message));
    }
    this.terms.signal.throwIfAborted();
    const distinct = new Map(
      examiner.sandbox.standIns.unanswered.map((call) => [JSON.stringify(call), call]),
    );
    const unanswered = [...distinct.values()].slice(0, KEPT.unanswered);
    const unmet = unanswered.map((call) =>
      subject.faultAt(["answers"], `Nothing answers ${describe(call)}.`),
    );
    return {
      passed: failures.length + unmet.length === 0,
      failures: [...unmet, ...failures],
      unanswered,
      durationMs: Math.round(performance.now() - startedAt),
      ...this.facts,
    };
  }

  /** Returns whether the turn came to an answer. */
  private async take({ ask, files = [], expect, path }: Turn): Promise<boolean> {
    const { subject, terms, whole } = this;
    const { system, standIns } = this.examiner.sandbox;
    const { agent, context, timezone } = subject;
    const callsBefore = standIns.calls.length;
    const turn = (await system.turns.ask(WORKING_SPACE, {
      ...{ text: ask, chat: CHAT, agent, context, timezone, ...terms.model, signal: terms.signal },
      files: files.map((file) => fileOf(subject.files, file)),
      onEvent: (event) => {
        if (event.type === "step_end") this.facts.model ??= event.model;
      },
    })) as TurnResult;
    this.unlessStopped(turn);
    const tree = await treeOf(system.store.db, turn.runId);
    const { text: answer = "", output, files: given = [] } = turn.value ?? {};
    await this.count(tree, { ask, answer });
    const fault = faultOf(turn);
    if (fault) this.failures.push(subject.faultAt([...path, "ask"], fault));
    if (fault) return false;

    const isConfigured = await choose(
      system.store.db,
      system,
      { space: WORKING_SPACE, scope: {} },
      "codegen",
    );
    if (!isConfigured) this.examiner.judgeModel = tree[0]?.scope.model;
    const calls = [...standIns.calls.slice(callsBefore), ...methodsIn(tree)];
    whole.chat.push({ ask, answer });
    Object.assign(whole, { output, calls: [...whole.calls, ...calls], files: [...whole.files, ...given] });
    await this.check(expect, path, { ...whole, calls, files: given });
    return true;
  }

  private async check(
    expected: Expectations | undefined,
    at: PropertyKey[],
    evidence: Evidence,
  ): Promise<void> {
    for (const { path, message } of expected ? await unmetOf(expected, evidence, this.examiner) : [])
      this.failures.push(this.subject.faultAt([...at, "expect", ...path], message));
  }

  /** The sandbox's traces go with it, so the report keeps what shows why a case failed. */
  private async count(tree: Traced[], { ask, answer }: Evidence["chat"][number]): Promise<void> {
    const { db } = this.examiner.sandbox.system.store;
    const { facts } = this;
    const { inputTokens, outputTokens } = await usageOf(db, tree[0]?.row.id ?? "");
    const steps = tree.flatMap(({ effects }) => effects.filter(({ name }) => name === "llm.step"));
    const written = tree.filter(({ row, scope }) => row.kind === "cell" && scope.callId !== undefined);
    facts.tokens += inputTokens + outputTokens;
    facts.steps += steps.filter(({ outcome }) => outcome && !("error" in outcome)).length;
    facts.failedCells += written.filter(({ row }) => row.status === "error").length;
    const cells = [];
    for (const { row, plan } of written.slice(0, KEPT.cells)) {
      const { status, digest } = await storedResult(db, row);
      const code = plan.task.kind === "cell" ? plan.task.source : "";
      cells.push({
        code: cutMiddle(code, KEPT.cellChars),
        status,
        digest: cutMiddle(digest, KEPT.cellChars),
      });
    }
    facts.turns.push({
      ask: cutMiddle(ask, KEPT.answerChars),
      answer: cutMiddle(answer, KEPT.answerChars),
      cells,
    });
  }

  private unlessStopped(result: RunResult): RunResult {
    this.terms.signal.throwIfAborted();
    const { thrownCode = "", message = "" } = result.status === "error" ? result.error : {};
    if (STOPS_ALL.includes(thrownCode)) throw new AnyrtError(thrownCode, message);
    return result;
  }
}

function faultOf(turn: TurnResult): string | undefined {
  if (turn.status === "error") return `The turn failed: ${turn.error.message}`;
  if (turn.status === "suspended") return `The turn sleeps until ${turn.wakesAt}, and a case does not wait.`;
  return turn.value.stop === "end" ? undefined : `The turn stopped early, with ${turn.value.stop}.`;
}

/** What the loop calls for itself is not the model's doing. */
function methodsIn(tree: Traced[]): Call[] {
  const names = tree.flatMap(({ row, methods }) => (row.kind === "turn" ? [] : methods.map(plainName)));
  return names.filter((name) => kindOf(name) === "method").map((call) => ({ call }));
}
