import { z } from "zod";
import { AnyrtError } from "../base/errors.ts";
import { grouped } from "../base/measure.ts";
import { strict } from "../base/strict.ts";
import { untilAborted } from "../base/until-aborted.ts";
import { assertWritable, missing, type Place, placeOf, storedAt } from "../catalog/authoring/place.ts";
import type { History } from "../catalog/authoring/revisions.ts";
import { typeHints } from "../catalog/authoring/type-hints.ts";
import type { Catalog } from "../catalog/catalog.ts";
import type { View } from "../catalog/view.ts";
import { isWaiting } from "../runs/effects/declaration.ts";
import { writingAs } from "../spaces/undo-log.ts";
import type { Tx } from "../store/schema.ts";
import { defineEffect, type Effect, type EffectContext } from "./effect.ts";
import { probe } from "./probe.ts";

const MAX_EDITS = 100;
const MAX_HINT_WAIT_MS = 15_000;
/** Waiting for hints must not be what makes a cell time out. */
const HINT_SHARE_OF_TIMEOUT = 0.25;

const name = z.string().max(1000);
const target = z.object({ space: name, spec: name });
const revision = z.int().positive().optional();
const baseRevision = z.int().min(0).optional();
const edit = strict({ oldText: z.string().min(1), newText: z.string(), file: name.optional() });
const change = z.discriminatedUnion("type", [
  target.extend({ type: z.literal("create"), source: z.string() }),
  target.extend({ type: z.literal("update"), source: z.string(), baseRevision }),
  target.extend({ type: z.literal("edit"), edits: z.array(edit).min(1).max(MAX_EDITS) }),
  target.extend({ type: z.literal("restore"), revision, baseRevision }),
]);

type Target = z.output<typeof target>;
type Write = (tx: Tx) => Promise<unknown>;

const saving = (): Promise<typeof import("../catalog/authoring/save.ts")> =>
  import("../catalog/authoring/save.ts");
const revisions = (): Promise<typeof import("../catalog/authoring/revisions.ts")> =>
  import("../catalog/authoring/revisions.ts");

/** Behind `programs@v1`. Any program can call these, so every rule is kept here. */
export function programEffects(catalog: Catalog): Effect[] {
  async function locate({ space, spec }: Target, context: EffectContext): Promise<[View, Place]> {
    const view = await catalog.view(context.space, context.store.db);
    return [view, placeOf(view, space, spec)];
  }

  async function historyOf(input: Target, context: EffectContext): Promise<History> {
    return (await revisions()).readHistory(...(await locate(input, context)));
  }

  return [
    defineEffect({
      name: "programs.save",
      class: "mutate",
      cost: "metered",
      input: change,
      label: ({ type, spec }) => `${type}_program(${spec})`,
      async prepare(input, context): Promise<Write> {
        const [view, place] = await locate(input, context);
        const { draft, save } = await saving();
        const drafted = await draft(view, place, input, { compile: catalog.compile, work: context.work });
        return async (tx) => save(tx, await catalog.view(context.space, tx), drafted, context.runId);
      },
      commit: (_input, _context, tx, write) => write(tx),
    }),
    defineEffect({
      name: "programs.probe",
      // Its one write notes a fact about a save, and noting it twice is harmless. So a crash may repeat it.
      class: "read",
      cost: "child",
      input: target.extend({ saveId: name }),
      label: ({ spec }) => `probe(${spec})`,
      async run(input, context) {
        const [view, place] = await locate(input, context);
        const { markProven } = await saving();
        const isDue = (await storedAt(view.db, place))?.unproven?.saveId === input.saveId;
        const probed = isDue ? await probe(place.name, context) : undefined;
        if (isWaiting(probed)) return probed;
        if (probed?.ok)
          await context.store.write((tx) => markProven(writingAs(tx, context.runId), place, input.saveId));

        const stored = await storedAt(view.db, place);
        if (!stored) throw await missing(view, place);
        const { unproven, facts } = stored;
        if (unproven && unproven.saveId !== input.saveId) return { laterSaveId: unproven.saveId };
        return { anyTool: facts.isTool, probe: unproven || probed?.ok ? probed : { ok: true } };
      },
    }),
    defineEffect({
      name: "programs.typeHints",
      class: "read",
      cost: "metered",
      input: target,
      async run(input, context) {
        const [view, place] = await locate(input, context);
        const waitMs = Math.min(MAX_HINT_WAIT_MS, context.limits.timeoutMs * HINT_SHARE_OF_TIMEOUT);
        const late = new AbortController();
        const timeout = new AnyrtError(
          "timeout",
          `The check took more than ${grouped(Math.round(waitMs))} ms.`,
        );
        const timer = setTimeout(() => late.abort(timeout), waitMs);
        const signal = AbortSignal.any([context.signal, late.signal]);
        const hints = typeHints(view, place, { checker: catalog.checker, work: context.work, signal });
        return untilAborted(hints, signal).finally(() => clearTimeout(timer));
      },
    }),
    defineEffect({
      name: "programs.delete",
      class: "mutate",
      cost: "metered",
      input: target,
      label: ({ spec }) => `delete_program(${spec})`,
      async prepare(input, context): Promise<Write> {
        const { remove } = await saving();
        return async (tx) => {
          const view = await catalog.view(context.space, tx);
          const place = placeOf(view, input.space, input.spec);
          await assertWritable(view, place);
          await remove(tx, view, place);
          return { objectId: place.address.objectId, spec: place.name };
        };
      },
      commit: (_input, _context, tx, write) => write(tx),
    }),
    defineEffect({
      name: "programs.get",
      class: "read",
      cost: "metered",
      input: target.extend({ revision }),
      run: async (input, context) =>
        (await revisions()).textOf(await historyOf(input, context), input.revision),
    }),
    defineEffect({
      name: "programs.revisions",
      class: "read",
      cost: "metered",
      input: target,
      run: async (input, context) => (await revisions()).summariesOf(await historyOf(input, context)),
    }),
    defineEffect({
      name: "programs.diff",
      class: "read",
      cost: "metered",
      input: target.extend({ from: revision, to: revision }),
      run: async (input, context) =>
        (await revisions()).diffOf(await historyOf(input, context), input, context.work),
    }),
  ];
}
