// Behind `progress@v1` and `status@v1`. Each call states the whole of what is shown, so it is harmless to repeat.
// That makes them reads, and keeps them out of the writes that a digest lists.

import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { shown, strict } from "../../base/strict.ts";
import { readableSpace, shortName } from "../../spaces/access.ts";
import type { Db } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import { defineEffect, type Effect, type EffectContext } from "../effect.ts";
import { spaceRef } from "../spaces/writes.ts";
import {
  type BarKey,
  type BarRow,
  barOf,
  findBar,
  makeRoomForBar,
  putBar,
  putStatus,
  removeBar,
} from "./stored.ts";

const STATUS_LIFE_MS = 90_000;
const MAX_READ_CHARS = 20_000;

/** It is only shown, so text that is too long is cut and does not fail the job. */
function phrase(maxChars: number): z.ZodType<string> {
  return z.string().transform((text) => {
    const start = text.trimStart().slice(0, MAX_READ_CHARS);
    const line = start.replace(/[\s\p{Cc}]+/gu, " ").trim();
    return (line.length > maxChars ? `${line.slice(0, maxChars - 1)}…` : line).toWellFormed();
  });
}

const amount = z.number().min(0);
const job = {
  space: spaceRef,
  job: z.string().regex(/^[^\p{Cc}]{1,200}$/u, "expected 1 to 200 characters, on one line"),
};
const caption = { label: phrase(200).optional(), total: amount.optional() };
const change = strict({ ...job, ...caption, done: amount.optional(), error: phrase(500).optional() });

type Change = z.output<typeof change>;

export function activityEffects(store: Store): Effect[] {
  async function keyOf(given: Change, { space }: EffectContext): Promise<BarKey> {
    return { space, job_space: shortName(await readableSpace(store.db, space, given.space)), job: given.job };
  }

  async function update(given: Change, context: EffectContext, state: BarRow["state"]): Promise<void> {
    const key = await keyOf(given, context);
    const row = await store.writeUnflushed(
      async (tx) => {
        const next = { ...changed(await startedBar(tx, key), given, context), state };
        await putBar(tx, next);
        return next;
      },
      [`space ${context.space}`],
    );
    context.emit({ type: "progress", ...barOf(row) });
  }

  return [
    defineEffect({
      name: "progress.start",
      class: "read",
      cost: "fixed",
      input: strict({ ...job, ...caption }),
      async run(given, context) {
        const key = await keyOf(given, context);
        const fresh = { ...key, label: null, done: 0, total: null, started_at: Date.now() };
        const row = changed(fresh, given, context);
        await store.writeUnflushed(
          async (tx) => {
            await removeBar(tx, key);
            await makeRoomForBar(tx, key.space);
            await putBar(tx, row);
          },
          [`space ${context.space}`],
        );
        context.emit({ type: "progress", ...barOf(row) });
        return countOf(row);
      },
    }),
    defineEffect({
      name: "progress.get",
      class: "read",
      cost: "fixed",
      input: strict(job),
      run: async (given, context) => countOf(await startedBar(store.db, await keyOf(given, context))),
    }),
    defineEffect({
      name: "progress.set",
      class: "read",
      cost: "fixed",
      input: change,
      run: (given, context) => update(given, context, "running"),
    }),
    defineEffect({
      name: "progress.fail",
      class: "read",
      cost: "fixed",
      input: change,
      run: (given, context) => update(given, context, "failed"),
    }),
    defineEffect({
      name: "progress.done",
      class: "read",
      cost: "fixed",
      input: change,
      async run(given, context) {
        const key = await keyOf(given, context);
        const row = await findBar(store.db, key);
        if (!row) return;
        await store.writeUnflushed((tx) => removeBar(tx, key), [`space ${context.space}`]);
        context.emit({ type: "progress", ...barOf(changed(row, given, context)), state: "done" });
      },
    }),
    defineEffect({
      name: "status.set",
      class: "read",
      cost: "fixed",
      input: strict({ line: phrase(200) }),
      async run({ line }, context) {
        const expires_at = Date.now() + STATUS_LIFE_MS;
        await store.writeUnflushed(
          (tx) => putStatus(tx, { space: context.space, ...origin(context), line, expires_at }),
          [`space ${context.space}`],
        );
        context.emit({ type: "status", line, expiresAt: new Date(expires_at).toISOString() });
      },
    }),
  ];
}

async function startedBar(db: Db, key: BarKey): Promise<BarRow> {
  const row = await findBar(db, key);
  if (row) return row;
  throw new AnyrtError(
    "unknown_job",
    `The space ${shown(key.job_space)} has no bar for ${shown(key.job)}. Call start(space, job) first.`,
  );
}

function changed(
  row: BarKey & Pick<BarRow, "label" | "done" | "total" | "started_at">,
  { label, done, total, error }: Change,
  context: EffectContext,
): BarRow {
  return {
    ...row,
    ...origin(context),
    label: label ?? row.label,
    done: done ?? row.done,
    total: total ?? row.total,
    state: "running",
    error: error ?? null,
    updated_at: Date.now(),
  };
}

function countOf({ label, done, total }: BarRow): object {
  return { label: label ?? undefined, done, total: total ?? undefined };
}

function origin({ runId, scope: { chat } }: EffectContext): Pick<BarRow, "run_id" | "chat"> {
  return { run_id: runId, chat: typeof chat === "string" ? chat : "" };
}
