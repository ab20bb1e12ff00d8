// An AI SDK conversation on a small kernel, whose state the caller loads and saves.

import type { ToolSet } from "ai";
import { z } from "zod";
import type { Cells } from "../ai-sdk/cells.ts";
import { splitTools } from "../ai-sdk/host-tools.ts";
import type { Request } from "../ai-sdk/requests.ts";
import {
  type ConversationSettings,
  LOOP_OPTIONS,
  type LoopOptions,
  settingsFor,
} from "../ai-sdk/settings.ts";
import { parseArgument } from "../base/arguments.ts";
import { AnyrtError } from "../base/errors.ts";
import { Turnstile } from "../base/turnstile.ts";
import { afterSuspended } from "../runs/results/digest.ts";
import type { RunResult } from "../runs/results/result.ts";
import type { StandaloneKernel } from "./kernel.ts";
import type { Kernel, KernelOptions } from "./types.ts";

export interface ConversationOptions<Own extends ToolSet = ToolSet>
  extends LoopOptions,
    Omit<KernelOptions, "tools"> {
  /** Cells call these. A provider's tool, or one with no `execute`, stays a tool of the model's. */
  tools?: Own;
}

export interface Conversation<Own extends ToolSet = ToolSet> extends Pick<Kernel, "save" | "close"> {
  settings: ConversationSettings<Own>;
}

export async function conversationOn(
  openKernel: (options: KernelOptions) => Promise<Kernel>,
  options: ConversationOptions,
): Promise<Conversation> {
  parseArgument("options", z.looseObject(LOOP_OPTIONS), options);
  const { system, toolApproval, stopWhen, prepareStep, tools = {}, ...ofKernel } = options;
  const driving: { request?: Request } = {};
  const { inCells, direct } = splitTools(tools, async () => driving.request);
  const kernel = (await openKernel({ ...ofKernel, tools: inCells })) as StandaloneKernel;
  const loop = { system, toolApproval, stopWhen, prepareStep };
  return {
    settings: settingsFor(cellsOf(kernel, driving), { prompt: kernel.prompt(), direct }, loop),
    save: () => kernel.save(),
    close: () => kernel.close(),
  };
}

/** `driving` has the request on whose behalf the kernel runs now. */
function cellsOf(kernel: StandaloneKernel, driving: { request?: Request }): Cells {
  const turnstile = new Turnstile();
  /** One answer may end a cell for which the same request has another. */
  let last: RunResult | undefined;

  async function inTurn(
    request: Request,
    work: (signal?: AbortSignal) => Promise<RunResult>,
  ): Promise<RunResult> {
    const signal = request.options.abortSignal;
    const result = await turnstile.pass("", signal, async () => {
      driving.request = request;
      last = await work(signal).finally(() => delete driving.request);
      return last;
    });
    if (result) return result;
    throw new AnyrtError("cancelled", "Not run: the request was cancelled.");
  }

  return {
    run: (request, { code, cancelsSuspended }) =>
      inTurn(request, async (signal) => {
        const earlier = await kernel.resume({ signal });
        if (earlier?.status === "suspended" && !cancelsSuspended)
          throw new AnyrtError("kernel_busy", `Not run, because of an earlier cell. ${earlier.digest}`);
        const ended = earlier?.status === "suspended" ? await kernel.cancel() : earlier;
        return afterSuspended(ended, await kernel.runFor(request.options.toolCallId, code, { signal }));
      }),
    answer: (request, runId, answers) =>
      inTurn(request, async (signal) => {
        let result = kernel.unfinished?.id === runId ? await kernel.resume({ signal }) : last;
        if (result?.runId !== runId)
          throw new AnyrtError(
            "unknown_run",
            "That cell waits no longer. It may have finished at an earlier answer.",
          );
        for (const [id, answer] of answers) {
          const isOpen =
            kernel.unfinished?.id === runId && kernel.interrupts().some((open) => open.id === id);
          if (isOpen) result = await kernel.resolve(id, answer, { signal });
        }
        return result;
      }),
    async waiting() {
      const { id: runId = "", plan, toolCallId } = kernel.unfinished ?? {};
      if (plan?.task.kind !== "cell" || toolCallId === undefined) return undefined;
      return { runId, code: plan.task.source, toolCallId, interrupts: kernel.interrupts() };
    },
    base64Of: () => Promise.reject(new AnyrtError("unknown_file", "A kernel with no home keeps no files.")),
  };
}
