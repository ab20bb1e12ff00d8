import { z } from "zod";
import { chatName } from "../../agents/names.ts";
import { encode } from "../../base/codec.ts";
import { strict } from "../../base/strict.ts";
import { getRun } from "../../runs/table.ts";
import { claimCall } from "../../runs/waiting/call-claims.ts";
import { answerInterrupts, suspensionOf } from "../../runs/waiting/waits.ts";
import { mayAnswer, ownRun, ownWait } from "../access.ts";
import { latestTurn } from "../chat-pages.ts";
import { type Call, defineOperation } from "../operation.ts";
import type { Outcome } from "../portable/link.ts";
import { interruptSchema, resultSchema, waitMs } from "../schemas.ts";

const CLAIM_MS = 30_000;

const answerSchema = strict({
  id: z.string(),
  approved: z.boolean(),
  reason: z.string().max(10_000).optional().describe("Told to the cell when it is refused."),
  value: z.unknown().optional().describe("For a form, its answers. For a client tool, its result."),
  always: z
    .union([z.boolean(), z.literal("space")])
    .optional()
    .describe(
      'Approves this tool or host for the rest of the chat. "space": the host, in the whole working space.',
    ),
  by: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .describe("Who answered. The trace has it beside the token's name."),
});

/** Returns the roots of the trees that can go on. */
async function storeAnswers(
  answers: z.output<typeof answerSchema>[],
  { system, caller }: Call,
): Promise<string[]> {
  const { store, files, config } = system;
  const { valueBytes } = config.limits;
  const encoded = [];
  for (const answer of answers) {
    const { space } = await getRun(store.db, (await ownWait(store.db, caller, answer)).root_id);
    encoded.push({
      ...answer,
      by: { token: caller.token.name, name: answer.by },
      value: encode(await files.keepAllIn(space, answer.value, valueBytes), valueBytes),
    });
  }
  return answerInterrupts(store, encoded);
}

export const list = defineOperation({
  name: "interrupts",
  summary: "List what waits for an answer",
  http: "GET /interrupts",
  access: "read",
  isForChats: true,
  input: strict({
    chat: chatName.optional().describe("Only those of this chat's turn."),
    runId: z.string().optional().describe("Only those of this run's tree."),
  }).refine(({ chat, runId }) => chat === undefined || runId === undefined, "give chat or runId, not both"),
  output: z.array(interruptSchema),
  async run({ chat, runId }, { system, caller, space }) {
    const { db } = system.store;
    let rootId = runId === undefined ? undefined : (await ownRun(db, caller, runId)).root_id;
    if (chat !== undefined) rootId = (await latestTurn(db, { space, name: chat }))?.root_id ?? "";
    const { interrupts } = await suspensionOf(db, rootId, caller.only);
    return interrupts.filter((interrupt) => mayAnswer(caller, interrupt));
  },
});

export const resolve = defineOperation({
  name: "resolve",
  summary: "Answer an interrupt, once, and get the next result of its tree",
  http: "POST /interrupts/:id/resolve",
  access: "run",
  isForChats: true,
  waits: "resume",
  hasValues: true,
  args: ["id"],
  input: strict({ ...answerSchema.shape, waitMs }),
  output: resultSchema,
  run: async ({ waitMs, ...answer }, call) =>
    (await call.driver.resume(() => storeAnswers([answer], call), waitMs))[0] as Outcome,
});

export const resolveAll = defineOperation({
  name: "resolveAll",
  summary: "Answer several interrupts, all or none, and get the next result of each of their trees",
  http: "POST /interrupts/resolve",
  access: "run",
  isForChats: true,
  waits: "resume",
  hasValues: true,
  args: ["answers"],
  input: strict({
    answers: z.array(answerSchema).min(1).max(1000),
    waitMs: waitMs.unwrap().default(0).describe("A run with no result after this long is given as running."),
  }),
  output: z.array(resultSchema),
  run: ({ answers, waitMs }, call) => call.driver.resume(() => storeAnswers(answers, call), waitMs),
});

export const claim = defineOperation({
  name: "claim",
  summary: "Ask to be the one client that runs a call of a client tool, or renew that claim",
  http: "POST /interrupts/:id/claim",
  access: "run",
  isForChats: true,
  isInner: true,
  input: strict({
    id: z.string(),
    claimant: z.string().min(1).max(200).describe("Random, and the same in each renewal."),
    holdMs: z.int().min(0).max(CLAIM_MS).default(CLAIM_MS).describe("Until the claim lapses."),
  }),
  output: z.object({ isGranted: z.boolean() }),
  async run({ id, claimant, holdMs }, { system: { store }, caller, background }) {
    const { root_id } = await ownWait(store.db, caller, { id });
    const claiming = await claimCall(store, id, claimant, holdMs);
    if (claiming === "abandoned") await background.resume(async () => [root_id], 0);
    return { isGranted: claiming === "granted" };
  },
});
