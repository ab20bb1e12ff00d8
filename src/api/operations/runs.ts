import { z } from "zod";
import { givenLimits } from "../../base/arguments.ts";
import { strict } from "../../base/strict.ts";
import { kernelId, scratchKernelId, TURN_KERNEL } from "../../runs/kernel-id.ts";
import { allowedLimits, checkKernel, ownRun, principalFor } from "../access.ts";
import { givenZone, kernelName } from "../arguments.ts";
import { defineOperation } from "../operation.ts";
import type { Outcome } from "../portable/link.ts";
import { resultSchema, time, waitMs } from "../schemas.ts";

const terms = { limits: givenLimits.optional(), timezone: givenZone, waitMs };

export const runCell = defineOperation({
  name: "runCell",
  summary: "Run a cell",
  http: "POST /cells",
  access: "run",
  isInner: true,
  waits: "start",
  input: strict({
    code: z.string(),
    kernel: kernelName
      .optional()
      .describe("A kernel that is kept. With neither this nor scratch: a fresh one."),
    scratch: kernelName
      .optional()
      .describe("A key of the caller's, for a kernel that is kept until it is closed."),
    ...terms,
  }).refine(
    ({ kernel, scratch }) => kernel === undefined || scratch === undefined,
    "give kernel or scratch, not both",
  ),
  output: resultSchema,
  async run(input, { system, caller, space, driver }) {
    const { code: source, kernel: name, scratch, timezone } = input;
    await checkKernel(system.store.db, caller, name);
    const limits = allowedLimits(caller, system.config.limits, input.limits);
    const unnamed = scratch === undefined ? undefined : { id: scratchKernelId(space, scratch) };
    const kernel = name === undefined ? unnamed : { id: kernelId(space, name), name };
    const request = {
      task: { kind: "cell", source },
      kernel,
      space,
      scope: principalFor(caller),
      limits,
      timezone,
    } as const;
    return driver.start((fixed) => system.runs.start({ ...request, ...fixed }), input.waitMs);
  },
});

export const closeScratch = defineOperation({
  name: "closeScratch",
  summary: "Close a scratch kernel, so that retention may remove it",
  http: "DELETE /scratch/:key",
  access: "run",
  isInner: true,
  input: strict({ key: kernelName }),
  run: ({ key }, { system, space }) => system.runs.closeKernel({ id: scratchKernelId(space, key) }),
});

export const listKernels = defineOperation({
  name: "kernels",
  summary: "List the named kernels, the last used first",
  http: "GET /kernels",
  access: "read",
  input: strict({ limit: z.int().min(1).max(10_000).default(100) }),
  output: z.array(z.object({ name: z.string(), cells: z.int(), usedAt: time })),
  async run({ limit }, { system, space }) {
    const rows = await system.store.db
      .selectFrom("kernels")
      .select(["name", "runs", "used_at"])
      .where("space", "=", space)
      // A chat's loop has a name too, and no cell can be run in it.
      .where("name", "not like", `${TURN_KERNEL}%`)
      .$narrowType<{ name: string }>()
      .orderBy("used_at", "desc")
      .limit(limit)
      .execute();
    return rows.map((row) => ({
      name: row.name,
      cells: row.runs,
      usedAt: new Date(row.used_at).toISOString(),
    }));
  },
});

export const runProgram = defineOperation({
  name: "run",
  summary: "Call a program's main in a fresh kernel",
  http: "POST /run",
  access: "run",
  isInner: true,
  waits: "start",
  hasValues: true,
  input: strict({ spec: z.string().max(1000), args: z.unknown().optional(), ...terms }),
  output: resultSchema,
  async run(input, { system, caller, space, driver }) {
    const limits = allowedLimits(caller, system.config.limits, input.limits);
    const args = await system.files.keepAllIn(space, input.args, system.config.limits.valueBytes);
    const task = { kind: "program", spec: input.spec, args } as const;
    const request = { task, space, scope: principalFor(caller), limits, timezone: input.timezone };
    return driver.start((fixed) => system.runs.start({ ...request, ...fixed }), input.waitMs);
  },
});

export const getResult = defineOperation({
  name: "result",
  summary: "Get a run's result, and wait for it if need be",
  http: "GET /runs/:id/result",
  access: "read",
  isForChats: true,
  isInner: true,
  waits: "report",
  input: strict({ id: z.string(), waitMs: waitMs.unwrap().default(0) }),
  output: resultSchema,
  async run({ id, waitMs }, { system, caller, background }) {
    await ownRun(system.store.db, caller, id);
    return background.report(id, waitMs);
  },
});

export const cancel = defineOperation({
  name: "cancel",
  summary: "End a run and its children, in whichever process they are, and get its result",
  http: "POST /runs/:id/cancel",
  access: "run",
  isForChats: true,
  args: ["id"],
  input: strict({ id: z.string() }),
  output: resultSchema,
  async run({ id }, { system, caller }) {
    await ownRun(system.store.db, caller, id);
    return system.runs.cancel(id);
  },
});

export const resume = defineOperation({
  name: "resume",
  summary:
    "Resume a run if it can go on, wait for it if it is running, and get the latest result of its tree",
  http: "POST /runs/:id/resume",
  access: "run",
  isForChats: true,
  waits: "resume",
  args: ["id"],
  input: strict({ id: z.string(), waitMs }),
  output: resultSchema,
  async run({ id, waitMs }, { system, caller, driver }) {
    const { root_id } = await ownRun(system.store.db, caller, id);
    return (await driver.resume(async () => [root_id], waitMs))[0] as Outcome;
  },
});
