// The cells of an AI SDK conversation whose kernel is in a home.

import type { ModelMessage } from "ai";
import { rememberTyped } from "../agents/hosts/named.ts";
import type { Cells } from "../ai-sdk/cells.ts";
import type { Request } from "../ai-sdk/requests.ts";
import { withPlan } from "../runs/table.ts";
import { scopeOf } from "../runs/trace/records.ts";
import { suspensionOf } from "../runs/waiting/waits.ts";
import type { System } from "../runtime.ts";
import type { Lender, LentKernel, Visit } from "./lender.ts";

export function storedCells({ store }: System, lender: Lender<Request>, kernel: LentKernel): Cells {
  const visitOf = (request: Request): Visit<Request> => ({
    kernel,
    request,
    signal: request.options.abortSignal,
  });
  return {
    async run(request, cell) {
      const { toolCallId, messages } = request.options;
      if (!kernel.reach.only)
        await rememberTyped(store, { space: kernel.space, name: kernel.id }, typedIn(messages));
      return lender.run(visitOf(request), { ...cell, scope: { toolCallId } });
    },
    answer: (request, runId, answers) => lender.answer(visitOf(request), runId, answers),
    base64Of: (file) => lender.base64Of(kernel, file),
    async waiting() {
      const row = await lender.suspended(kernel);
      if (!row) return undefined;
      const { plan } = await withPlan(store.db, row);
      if (plan.task.kind !== "cell") return undefined;
      const { interrupts } = await suspensionOf(store.db, row.id);
      return {
        runId: row.id,
        code: plan.task.source,
        toolCallId: String(scopeOf(plan).toolCallId),
        interrupts,
      };
    },
  };
}

/** The latest first, since only so many hosts are taken. */
function typedIn(messages: ModelMessage[]): string {
  const texts = messages.flatMap(({ role, content }) => {
    if (role !== "user") return [];
    return typeof content === "string"
      ? content
      : content.flatMap((part) => (part.type === "text" ? part.text : []));
  });
  return texts.reverse().join("\n");
}
