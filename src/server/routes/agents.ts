import { z } from "zod";
import { givenContext, resolveContext } from "../../agents/context.ts";
import { agentName } from "../../agents/names.ts";
import { type AgentReport, MAX_DEFINITION_BYTES } from "../../agents/save.ts";
import { storedScope } from "../../agents/scope.ts";
import { agentsOf } from "../../api/agents.ts";
import type { AgentSummary } from "../../api/types.ts";
import { AnyrtError } from "../../base/errors.ts";
import { choices, shown, strict } from "../../base/strict.ts";
import { bytesOf } from "../input.ts";
import { waitMs } from "../launches.ts";
import { defineRoute, type Route, type Service } from "../route.ts";
import { faultSchema, resultSchema, whole } from "../schemas.ts";
import { givenZone, wireValue } from "../values.ts";

/** The slash of TEAM/NAME may be encoded or not. */
const AGENT = "/agents/:name{.+}";
const byName = z.object({ name: agentName });

const summarySchema = z.object({
  name: z.string(),
  description: z.string(),
  tools: z.array(z.string()),
}) satisfies z.ZodType<AgentSummary>;

const reportSchema = z.object({
  name: z.string(),
  change: z.enum(["added", "updated", "unchanged"]),
  revision: z.int(),
  warnings: z.array(faultSchema),
}) satisfies z.ZodType<AgentReport>;

export function agentRoutes({ system, launches }: Service): Route[] {
  const agents = agentsOf(system);

  return [
    defineRoute({
      method: "GET",
      path: "/agents",
      summary: "List the agents",
      access: "read",
      reply: z.array(summarySchema),
      handle: () => agents.list(),
    }),
    defineRoute({
      method: "POST",
      path: "/agents",
      summary: "Add the agent that the body defines, in YAML or JSON, or replace the one of its name",
      access: "owner",
      query: strict({
        file: z.string().max(1000).optional().describe("What faults call the body."),
        baseRevision: whole(0)
          .optional()
          .describe(
            "The revision that was read, or 0 for none. If the agent is at another, the answer is 409.",
          ),
      }),
      takes: "application/yaml",
      maxBodyBytes: MAX_DEFINITION_BYTES,
      reply: reportSchema,
      handle: async ({ context, query }) => agents.add(await bytesOf(context), query),
    }),
    defineRoute({
      method: "GET",
      path: AGENT,
      summary: "Get an agent's definition",
      // It holds the setup of its apps.
      access: "owner",
      params: byName,
      reply: summarySchema.extend({
        source: z.string(),
        definition: z.record(z.string(), z.unknown()),
        revision: z.int(),
      }),
      handle: ({ params }) => agents.get(params.name),
    }),
    defineRoute({
      method: "DELETE",
      path: AGENT,
      summary: "Remove an agent, and leave its chats",
      access: "owner",
      params: byName,
      handle: ({ params }) => agents.remove(params.name),
    }),
    defineRoute({
      method: "POST",
      path: "/tool-calls",
      summary: "Try one tool of an agent, with no model and outside any chat",
      access: "owner",
      body: strict({
        agent: agentName,
        tool: z.string().max(200),
        input: wireValue,
        context: givenContext.default({}),
        timezone: givenZone,
        waitMs,
      }),
      takesKey: true,
      reply: resultSchema,
      mayAccept: true,
      async handle(call) {
        const { agent: name, tool, input = {}, context, timezone, waitMs } = call.body;
        const agent = await system.agents.load(name);
        const { context: fields, approve_writes: approveWrites, limits } = agent.definition;
        const cell = { fuel: limits.cell_fuel, timeoutMs: limits.cell_timeout_ms };
        const scope = { agent: name, context: resolveContext(name, fields, context), approveWrites, cell };
        requireTool(name, tool, (await agent.authorityOf(scope)).effects.keys());
        const task = {
          kind: "program",
          spec: "tools@v1",
          method: tool,
          args: { values: [{ value: input }] },
        } as const;
        const request = { task, title: `${name}: ${tool}`, space: call.space, scope: storedScope(scope) };
        return launches.start(call, waitMs, (fixed) => system.runs.start({ ...request, timezone, ...fixed }));
      },
    }),
  ];
}

function requireTool(agent: string, tool: string, effects: Iterable<string>): void {
  const tools = [...effects].flatMap((name) => /^tools\.(.+)/.exec(name)?.[1] ?? []);
  if (tools.includes(tool)) return;
  throw new AnyrtError(
    "unknown_tool",
    `${agent} has no tool ${shown(tool)}. It has: ${choices(tool, tools)}.`,
  );
}
