import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished, vi } from "vitest";
import type { HostTool } from "../../src/index.ts";

export const T = 'const t = use("tools@v1");';

/** Tools that note each call. */
export function notingTools() {
  const calls: string[] = [];
  const noted = (name: string, tool: HostTool): HostTool => ({
    ...tool,
    execute(input, options) {
      calls.push(`${name} ${Object.values(input).join()}`.trim());
      return tool.execute?.(input, options);
    },
  });
  const tools = {
    look: noted("look", {
      readOnly: true,
      execute: async ({ ms = 0, at }) => sleep(ms, at ?? Math.random()),
    }),
    save: noted("save", { execute: async ({ ms = 0, what }) => sleep(ms, `saved ${what}`) }),
    pay: noted("pay", { needsApproval: true, execute: ({ to }) => `paid ${to}` }),
    key: noted("key", {
      needsApproval: ({ ask }) => ask,
      execute: (_, { idempotencyKey }) => idempotencyKey,
    }),
    fail: noted("fail", { execute: () => Promise.reject(new Error("sold out")) }),
  };
  return { calls, tools };
}

export function tool(doc: string, body: string) {
  return `/** ${doc} */\nexport const __any_tool__ = true;\n${body}`;
}

export function daysPass(days: number) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + days * 86_400_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}
