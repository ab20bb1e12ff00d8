import { z } from "zod";
import { forkChat } from "../../agents/forks/fork.ts";
import { chatName } from "../../agents/names.ts";
import { AnyrtError } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import { shown, strict } from "../../base/strict.ts";
import { kernelId, scratchKernelId } from "../../runs/kernel-id.ts";
import { checkKernel, checkOwnChat } from "../access.ts";
import { kernelName } from "../arguments.ts";
import { defineOperation } from "../operation.ts";
import { fileSchema } from "../schemas.ts";

export const kernel = defineOperation({
  name: "forkKernel",
  summary: "Copy a kernel under a new name, as it is or as it was after an earlier cell",
  http: "POST /forks",
  access: "run",
  stores: true,
  input: strict({
    kernel: kernelName.optional(),
    scratch: kernelName.optional().describe("In place of `kernel`: the key of a scratch kernel."),
    name: kernelName.describe("Of the copy."),
    after: z.string().optional().describe("The id of a cell's run. Absent: the last that has ended."),
  }).refine(
    ({ kernel, scratch }) => (kernel === undefined) !== (scratch === undefined),
    "give kernel or scratch",
  ),
  async run({ kernel, scratch = "", name, after }, { system: { store, runs }, caller, space }) {
    for (const each of [kernel, name]) await checkKernel(store.db, caller, each);
    const parent = kernel === undefined ? scratchKernelId(space, scratch) : kernelId(space, kernel);
    if (await runs.forks.fork(parent, { id: kernelId(space, name), space, name }, after)) return;
    throw new AnyrtError(
      "unknown_kernel",
      `No kernel ${shown(kernel ?? scratch)}. "anyrt kernels ls" lists them.`,
    );
  },
});

export const chat = defineOperation({
  name: "chats.fork",
  summary: "Copy a chat, whole or up to a turn, with its variables as they were",
  http: "POST /chats/:chat/forks",
  access: "run",
  isForChats: true,
  stores: true,
  args: ["chat"],
  input: strict({
    chat: chatName,
    name: chatName.optional().describe("Of the copy. Absent: a new one."),
    before: z.string().optional().describe("The `runId` of the first turn to leave out."),
    after: z.string().optional().describe("The `runId` of the last turn to copy."),
  }).refine(
    ({ before, after }) => before === undefined || after === undefined,
    "give before or after, not both",
  ),
  output: z.object({
    chat: z.string(),
    question: z
      .object({ text: z.string(), files: z.array(fileSchema) })
      .optional()
      .describe("What the user asked in the turn `before`. Send it again, as it is or edited."),
    hasVariables: z.boolean().describe("False if retention has removed what they were made from."),
  }),
  async run({ chat: source, name = randomId("chat"), ...turn }, { system: { store }, caller, space }) {
    await checkOwnChat(store.db, caller, source);
    return store.write((tx) => forkChat(tx, { space, name: source }, name, turn));
  },
});
