import { z } from "zod";
import { agentName } from "../../agents/names.ts";
import { strict } from "../../base/strict.ts";
import { requireAllSpaces } from "../access.ts";
import { defineOperation } from "../operation.ts";

const lineSchema = z.object({
  day: z.iso.date(),
  space: z.string(),
  agent: z.string().optional().describe("Absent: the default agent."),
  model: z.string().optional().describe("Absent in the line that has the fuel."),
  fuel: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number().describe("Of the input."),
});

const quotaSchema = z.object({
  fuelPerDay: z.number(),
  tokensPerDay: z.number(),
  storageMiB: z.number(),
  triggers: z.number(),
  firingsPerDay: z.number(),
});

export const usage = defineOperation({
  name: "usage",
  summary: "Get what the working space, or an agent, has used today, and by day, space, agent and model",
  http: "GET /usage",
  access: "read",
  input: strict({
    agent: agentName.optional(),
    days: z.int().min(1).max(400).default(1).describe("How many days `lines` covers, up to today in UTC."),
  }),
  output: z.object({
    kind: z.enum(["space", "agent"]),
    name: z.string(),
    fuel: z.number(),
    tokens: z.number(),
    firings: z.number().describe("Of the triggers that bound tokens have made."),
    storedBytes: z.number(),
    quota: quotaSchema.partial().describe("Of a space that has a bound token: what holds for that token."),
    lines: z.array(lineSchema),
  }),
  async run({ agent, days }, { system, caller, space }) {
    if (agent === undefined) return system.quotas.report({ kind: "space", name: space }, days);
    requireAllSpaces(caller);
    await system.agents.load(agent);
    return system.quotas.report({ kind: "agent", name: agent }, days);
  },
});
