import { z } from "zod";
import { chatName } from "../../agents/names.ts";
import { interruptAnswer } from "../../api/arguments.ts";
import { encode } from "../../base/codec.ts";
import { strict } from "../../base/strict.ts";
import type { Running } from "../../client/types.ts";
import { findRun, type RunRow, unknownRun } from "../../runs/table.ts";
import { claimCall } from "../../runs/waiting/call-claims.ts";
import {
  answerInterrupts,
  findWait,
  requireAnswerable,
  suspensionOf,
  unknownInterrupt,
  type WaitRow,
} from "../../runs/waiting/waits.ts";
import type { Db } from "../../store/schema.ts";
import { latestTurn } from "../chat-pages.ts";
import { MAX_WAIT_MS, waitMs } from "../launches.ts";
import { type Caller, defineRoute, type Route, type Service } from "../route.ts";
import { interruptSchema, resultSchema, runningSchema, whole } from "../schemas.ts";
import { allowedLimits, givenLimits, givenZone, wireValue } from "../values.ts";

export const byId = z.object({ id: z.string() });

const answerSchema = strict({ ...interruptAnswer.shape, ...byId.shape, value: wireValue });

/** What a person in a chat may answer. A webhook's result is not theirs to make up. */
const KINDS_IN_CHATS = ["approval", "form", "client"];

const CLAIM_MS = 30_000;

/** Another working space's run is answered as one that does not exist. So is a child, to an agent's token. */
export async function ownRun(db: Db, { only, token }: Caller, id: string): Promise<RunRow> {
  const row = await findRun(db, id);
  const isHidden = token.agent !== undefined && row?.parent_id !== null;
  if (row && !isHidden && (only === undefined || row.space === only)) return row;
  throw unknownRun(id);
}

function mayAnswer({ token }: Caller, { kind }: { kind: string }): boolean {
  return token.agent === undefined || KINDS_IN_CHATS.includes(kind);
}

export function runRoutes({ system, launches }: Service): Route[] {
  const { store, runs, config } = system;
  const { db } = store;
  const waits = { reply: resultSchema, mayAccept: true };

  async function ownWait(caller: Caller, id: string): Promise<WaitRow> {
    const wait = await findWait(db, id);
    const isOwn = wait && mayAnswer(caller, wait) && (await ownRun(db, caller, wait.root_id).catch(() => {}));
    if (isOwn) return wait;
    throw unknownInterrupt(id);
  }

  /** Returns the roots of the trees that can go on. */
  async function answer(caller: Caller, answers: z.output<typeof answerSchema>[]): Promise<string[]> {
    for (const { id, approved } of answers) {
      requireAnswerable(await ownWait(caller, id), approved, caller.token.workspace);
    }
    const { valueBytes } = config.limits;
    return answerInterrupts(
      store,
      answers.map((each) => ({ ...each, value: encode(each.value, valueBytes) })),
    );
  }

  return [
    defineRoute({
      method: "POST",
      path: "/run",
      summary: "Run a program's main",
      access: "run",
      body: strict({
        spec: z.string().max(1000),
        args: wireValue,
        limits: givenLimits,
        timezone: givenZone,
        waitMs,
      }),
      takesKey: true,
      ...waits,
      handle(call) {
        const { spec, args, limits: given, timezone, waitMs } = call.body;
        const limits = allowedLimits(call, config.limits, given);
        const task = { kind: "program", spec, args } as const;
        return launches.start(call, waitMs, (fixed) =>
          runs.start({ task, space: call.space, limits, timezone, ...fixed }),
        );
      },
    }),
    defineRoute({
      method: "GET",
      path: "/runs/:id/result",
      summary: "Get a run's result, and wait for it if need be",
      access: "read",
      isForChats: true,
      params: byId,
      query: strict({ waitMs: whole(0, MAX_WAIT_MS).default(0) }),
      ...waits,
      handle: async (call) =>
        launches.report(call, (await ownRun(db, call, call.params.id)).id, call.query.waitMs),
    }),
    defineRoute({
      method: "POST",
      path: "/runs/:id/cancel",
      summary: "End a run and its children",
      access: "run",
      isForChats: true,
      params: byId,
      reply: resultSchema,
      handle: async (call) => runs.cancel((await ownRun(db, call, call.params.id)).id),
    }),
    defineRoute({
      method: "POST",
      path: "/runs/:id/resume",
      summary: "Go on with a run if it can, and get the latest result of its tree",
      access: "run",
      isForChats: true,
      params: byId,
      body: strict({ waitMs }),
      ...waits,
      async handle(call) {
        const { root_id } = await ownRun(db, call, call.params.id);
        const [running] = await launches.resume(call, async () => [root_id]);
        return launches.answer(call, running as Running, call.body.waitMs);
      },
    }),
    defineRoute({
      method: "GET",
      path: "/interrupts",
      summary: "List what waits for an answer",
      access: "read",
      isForChats: true,
      query: strict({
        chat: chatName.optional().describe("Only those of this chat's turn."),
        runId: z.string().optional().describe("Only those of this run's tree."),
      }).refine(
        ({ chat, runId }) => chat === undefined || runId === undefined,
        "give chat or runId, not both",
      ),
      reply: z.array(interruptSchema),
      async handle(call) {
        const { chat: name, runId } = call.query;
        let rootId = runId === undefined ? undefined : (await ownRun(db, call, runId)).root_id;
        if (name !== undefined) rootId = (await latestTurn(db, { space: call.space, name }))?.root_id ?? "";
        const { interrupts } = await suspensionOf(db, rootId, call.only);
        return interrupts.filter((interrupt) => mayAnswer(call, interrupt));
      },
    }),
    defineRoute({
      method: "POST",
      path: "/interrupts/:id/claim",
      summary: "Ask to be the one client that runs a call of a client tool, or renew that claim",
      access: "run",
      isForChats: true,
      params: byId,
      body: strict({
        claimant: z.string().min(1).max(200).describe("Random, and the same in each renewal."),
        holdMs: z.int().min(0).max(CLAIM_MS).default(CLAIM_MS).describe("Until the claim lapses."),
      }),
      reply: z.object({ isGranted: z.boolean() }),
      async handle(call) {
        const { id, root_id } = await ownWait(call, call.params.id);
        const claiming = await claimCall(store, id, call.body.claimant, call.body.holdMs);
        if (claiming === "abandoned") await launches.resume(call, async () => [root_id]);
        return { isGranted: claiming === "granted" };
      },
    }),
    defineRoute({
      method: "POST",
      path: "/interrupts/:id/resolve",
      summary: "Answer an interrupt, and get the next result of its tree",
      access: "run",
      isForChats: true,
      params: byId,
      body: strict({ ...interruptAnswer.shape, value: wireValue, waitMs }),
      ...waits,
      async handle(call) {
        const { waitMs, ...given } = call.body;
        const [running] = await launches.resume(call, () => answer(call, [{ ...given, ...call.params }]));
        return launches.answer(call, running as Running, waitMs);
      },
    }),
    defineRoute({
      method: "POST",
      path: "/interrupts/resolve",
      summary: "Answer several interrupts, all or none, and get the runs that go on",
      access: "run",
      isForChats: true,
      body: strict({ answers: z.array(answerSchema).min(1).max(1000) }),
      reply: z.array(runningSchema),
      handle: (call) => launches.resume(call, () => answer(call, call.body.answers)),
    }),
  ];
}
