import { z } from "zod";
import { encode } from "../base/codec.ts";
import { closedError } from "../base/errors.ts";
import { FileReference, storedFileSchema } from "../base/file-reference.ts";
import { WORKING_SPACE } from "../catalog/entries.ts";
import { joinParts } from "../catalog/prompt.ts";
import { readActivity } from "../effects/activity/stored.ts";
import type { RunResult } from "../runs/results/result.ts";
import type { Listeners } from "../runs/runs.ts";
import { findRun, unknownRun } from "../runs/table.ts";
import { listRuns, readTrace } from "../runs/trace/read.ts";
import { findWait, requireAnswerable, suspensionOf, unknownInterrupt } from "../runs/waiting/waits.ts";
import type { System } from "../runtime.ts";
import {
  type Guard,
  interruptAnswers,
  parseArgument,
  parseResumeOptions,
  parseRunOptions,
  runsQuery,
} from "./arguments.ts";
import { kernelHandle } from "./kernel.ts";
import { memoriesIn } from "./memories.ts";
import { promptPartsIn } from "./prompt.ts";
import type { ResumeOptions, Workspace } from "./types.ts";

export interface WorkspaceTerms extends Pick<Listeners, "isBackground"> {
  /** Nothing of another working space can be seen. Absent: new runs are in "home", and all runs can be seen. */
  only?: string;
}

/** Makes a method refuse once the runtime is closed, and always by rejecting. */
export function whileOpen(system: System): Guard {
  return (method) =>
    async (...given) => {
      if (system.isClosed()) throw closedError();
      return method(...given);
    };
}

export function text(what: string, given: unknown): string {
  return parseArgument(what, z.string(), given);
}

export function workspaceOf(system: System, { only, isBackground }: WorkspaceTerms = {}): Workspace {
  const { store, runs, turns, config, files } = system;
  const { db } = store;
  const space = only ?? WORKING_SPACE;
  const open = whileOpen(system);

  /** Another space's run is answered as one that does not exist. */
  async function own(given: unknown): Promise<string> {
    const id = text("run id", given);
    if (only === undefined || (await findRun(db, id))?.space === only) return id;
    throw unknownRun(id);
  }

  async function resolveAll(given: unknown, options?: ResumeOptions): Promise<RunResult[]> {
    const answers = parseArgument("answer", interruptAnswers, given);
    const listeners = { ...parseResumeOptions(options), isBackground };
    const stored = [];
    for (const { id, value, ...verdict } of answers) {
      const wait = await findWait(db, id);
      const run = await findRun(db, wait?.run_id ?? "");
      if (!run || (only !== undefined && run.space !== only)) throw unknownInterrupt(id);
      requireAnswerable(wait, verdict.approved, only);
      const { valueBytes } = config.limits;
      const kept = await files.keepAllIn(run.space, value, valueBytes);
      stored.push({ id, ...verdict, value: encode(kept, valueBytes) });
    }
    return runs.resolveAll(stored, listeners);
  }

  return {
    kernel: open((name) => kernelHandle(runs, { space, isBackground }, name)),
    run: open(async (spec, given, options) => {
      const args = await files.keepAllIn(space, given, config.limits.valueBytes);
      const task = { kind: "program", spec: text("spec", spec), args } as const;
      return runs.start({ task, space, isBackground, ...parseRunOptions(options) });
    }),
    ask: open((question, options) => turns.ask(space, { ...options, text: question }, { isBackground })),
    activity: open((chat) => readActivity(db, space, chat === undefined ? chat : text("chat", chat))),
    file: open((stored) =>
      files.load(space, new FileReference(parseArgument("file", storedFileSchema, stored))),
    ),
    systemPrompt: open(async (options = {}) => joinParts(await promptPartsIn(system, space, options))),
    memories: memoriesIn(system, space, open),
    importChat: open(async (given) => {
      const { importChat, importSchema } = await import("../memory/import.ts");
      const work = system.work.begin(space);
      return importChat(system, space, parseArgument("chat", importSchema, given), work);
    }),

    runs: open(async (given = {}) => {
      const query = parseArgument("query", runsQuery, given);
      if (query.before !== undefined) await own(query.before);
      return listRuns(db, { ...query, space: only });
    }),
    trace: open(async (runId) => readTrace(db, await own(runId))),
    interrupts: open(async () => (await suspensionOf(db, undefined, only)).interrupts),
    resolve: open(
      async (id, answer, options) => (await resolveAll([{ ...answer, id }], options))[0] as RunResult,
    ),
    resolveAll: open(resolveAll),
    cancel: open(async (runId) => runs.cancel(await own(runId))),
    resume: open(async (runId, options) =>
      runs.resume(await own(runId), { ...parseResumeOptions(options), isBackground }),
    ),

    replay: open(async (run, options) =>
      (await import("./replay.ts")).replay(system, typeof run === "string" ? await own(run) : run, options),
    ),
    exportRun: open(async (runId) =>
      (await import("../runs/trace/export.ts")).exportRun(db, runs.history, await own(runId)),
    ),
  };
}
