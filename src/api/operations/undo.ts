import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { strict } from "../../base/strict.ts";
import { meteredStore } from "../../store/metered.ts";
import { BUILT_IN_TRIGGERS } from "../../triggers/built-in.ts";
import { undoingOf, undoRequest } from "../../undo/effect.ts";
import { type UndoReport, undoReportSchema } from "../../undo/report.ts";
import { assertUndoable, hasChanges, undoOf } from "../../undo/tree.ts";
import { undoRun } from "../../undo/undo.ts";
import { tankOf } from "../../work/work.ts";
import { checkHistory, ownRun, principalFor } from "../access.ts";
import { defineOperation } from "../operation.ts";

export const undo = defineOperation({
  name: "undo",
  summary: "Take back what a run and its children wrote, all at once. Later edits by others stay",
  http: "POST /runs/:id/undo",
  access: "run",
  countsAsRun: true,
  args: ["id"],
  input: strict({ id: z.string(), dryRun: z.boolean().optional().describe("Report, and change nothing.") }),
  output: undoReportSchema,
  async run({ id, dryRun }, { system, caller, signal }) {
    const { store, config, work, clientIdOf } = system;
    const run = await ownRun(store.db, caller, id);
    const [{ space }, principal] = [run, principalFor(caller)];
    const undoing = await undoingOf(store.db, run);
    if (undoing.chat !== undefined) await checkHistory(store.db, caller, undoing.chat);
    if (dryRun) {
      return undoRun(id, {
        store: meteredStore(store, work.begin(space, signal, tankOf(config.turn.fuel))),
        caller: { space, scope: { ...principal, context: {} } },
        ...{ clientIdOf, now: Date.now(), builtInTriggers: BUILT_IN_TRIGGERS.map(({ name }) => name) },
      });
    }
    // A refusal should leave no failed run.
    await assertUndoable(store.db, run);
    const result = await system.runs.start(undoRequest(config, space, undoing, principal));
    if (result.status === "ok") return { runId: result.runId, ...(result.value as UndoReport) };
    if (result.status === "error")
      throw new AnyrtError(result.error.thrownCode ?? result.error.code, result.error.message);
    throw new AnyrtError(
      "closed",
      `The runtime is closing. Run ${result.runId} goes on with the undo when it is resumed.`,
    );
  },
});

export const state = defineOperation({
  name: "undoState",
  summary: "Tell whether a run has written something that an undo takes back, and whether one has",
  http: "GET /runs/:id/undo",
  access: "read",
  args: ["id"],
  input: strict({ id: z.string() }),
  output: z.object({ hasChanges: z.boolean(), undoneBy: z.string().optional().describe("The undo's run.") }),
  async run({ id }, { system: { store }, caller }) {
    await ownRun(store.db, caller, id);
    return { hasChanges: await hasChanges(store.db, id), undoneBy: await undoOf(store.db, id) };
  },
});
