import { z } from "zod";
import { methodsOf } from "../../agents/agent.ts";
import { overlaysView } from "../../agents/authority.ts";
import { givenContext, resolveContext } from "../../agents/context.ts";
import { agentName } from "../../agents/names.ts";
import { revisionOf } from "../../agents/revisions.ts";
import { type AgentReport, MAX_DEFINITION_BYTES, removeAgent, saveAgent } from "../../agents/save.ts";
import { storedScope } from "../../agents/scope.ts";
import { listStored } from "../../agents/stored.ts";
import { appsOf } from "../../agents/tools/app.ts";
import { inputsOf, setupSchemaOf } from "../../agents/tools/app-inputs.ts";
import { faultsOf } from "../../agents/tools/faults.ts";
import { AnyrtError } from "../../base/errors.ts";
import { choices, shown, strict } from "../../base/strict.ts";
import { programsIn } from "../../catalog/view.ts";
import { secretsOf } from "../../effects/secrets.ts";
import { firstLineOf } from "../../language/listing.ts";
import { principalFor } from "../access.ts";
import { givenZone } from "../arguments.ts";
import { defineOperation } from "../operation.ts";
import { baseRevision, blob, faultSchema, jsonObject, resultSchema, waitMs } from "../schemas.ts";

const summarySchema = z.object({
  name: z.string(),
  description: z.string(),
  tools: z.array(z.string()).describe("The names of its entries under `tools`."),
});

const reportSchema: z.ZodType<AgentReport> = z.object({
  name: z.string(),
  change: z.enum(["added", "updated", "unchanged"]),
  revision: z.int(),
  warnings: z.array(faultSchema),
});

function summaryOf(definition: { name: string }): z.output<typeof summarySchema> {
  const { description = "", tools } = definition as { description?: string; tools?: { name: string }[] };
  return { name: definition.name, description, tools: (tools ?? []).map((tool) => tool.name) };
}

export const list = defineOperation({
  name: "agents.list",
  summary: "List the agents",
  http: "GET /agents",
  access: "read",
  output: z.array(summarySchema),
  run: async (_, { system }) =>
    (await listStored(system.store.db)).map(({ definition }) => summaryOf(definition)),
});

export const add = defineOperation({
  name: "agents.add",
  summary: "Add the agent that the body defines, in YAML or JSON, or replace the one of its name",
  http: "POST /agents",
  access: "owner",
  isInner: true,
  takes: "application/yaml",
  maxBodyBytes: MAX_DEFINITION_BYTES,
  local: ["folder"],
  input: strict({
    content: blob,
    file: z.string().max(1000).default("agent").describe("What faults call the definition."),
    folder: z.string().optional().describe("Where the files that it names are."),
    baseRevision,
  }),
  output: reportSchema,
  run: async ({ content, ...terms }, { system }) =>
    saveAgent(system.agents, new Uint8Array(await content.arrayBuffer()), terms),
});

export const get = defineOperation({
  name: "agents.get",
  summary: "Get an agent's definition",
  // The slash of TEAM/NAME may be encoded or not.
  http: "GET /agents/:name{.+}",
  // A definition holds the setup of its apps.
  access: "owner",
  args: ["name"],
  input: strict({ name: agentName }),
  output: summarySchema.extend({
    source: z.string().describe("The definition as it was written."),
    definition: jsonObject,
    revision: z.int(),
  }),
  async run({ name }, { system: { agents, store } }) {
    const stored = await agents.stored(name);
    return { ...summaryOf(stored.definition), ...stored, revision: await revisionOf(store.db, stored) };
  },
});

export const remove = defineOperation({
  name: "agents.remove",
  summary: "Remove an agent. Its chats stay, and its runs fail at their next effect",
  http: "DELETE /agents/:name{.+}",
  access: "owner",
  args: ["name"],
  input: strict({ name: agentName }),
  run: ({ name }, { system }) => removeAgent(system.agents, name),
});

export const apps = defineOperation({
  name: "agents.apps",
  summary: "List the methods of the overlays' programs, each as an app tool would have it",
  http: "GET /apps",
  access: "read",
  output: z.array(
    z.object({
      program: z.string(),
      method: z.string(),
      summary: z.string(),
      setupSchema: jsonObject,
      inputSchema: jsonObject,
    }),
  ),
  async run(_, { system: { catalog } }) {
    const view = await overlaysView(catalog);
    const programs = await Promise.all(view.overlays.map((alias) => programsIn(view, alias)));
    return programs.flat().flatMap(({ space, name, facts }) =>
      appsOf(`${space}:${name}`, facts.methods)
        .filter(({ method }) => method.listed || method.name === "main")
        .map(({ spec, method, setup }) => ({
          program: spec,
          method: method.name,
          summary: method.summary || firstLineOf(facts.doc),
          setupSchema: setupSchemaOf(method, setup),
          inputSchema: inputsOf(method).schema,
        })),
    );
  },
});

export const tools = defineOperation({
  name: "agents.tools",
  summary: "List the tools that an agent declares, with what a cell may give each",
  http: "GET /tools",
  access: "owner",
  args: ["agent"],
  input: strict({ agent: agentName }),
  output: z.array(
    z.object({
      entry: z.string().describe("The name of the entry that declares it. An entry may declare many."),
      name: z.string(),
      description: z.string(),
      inputSchema: jsonObject.describe("Without the arguments that are bound."),
    }),
  ),
  async run({ agent }, { system: { agents } }) {
    const { definition } = await agents.load(agent);
    const lists = definition.tools.map(async (entry) =>
      (await methodsOf(entry, agents.parts)).map(({ facts, inputSchema }) => ({
        entry: entry.name,
        name: facts.name,
        description: facts.doc,
        inputSchema,
      })),
    );
    return (await Promise.all(lists)).flat();
  },
});

export const faults = defineOperation({
  name: "agents.faults",
  summary: "List why tools of an agent would fail now in this working space, without calling them",
  http: "GET /tool-faults",
  access: "owner",
  args: ["agent"],
  input: strict({ agent: agentName }),
  output: z.array(z.object({ entry: z.string(), message: z.string() })),
  async run({ agent }, { system: { agents, secrets }, caller, space }) {
    const own = secretsOf(secrets, { space, scope: principalFor(caller) });
    const lists = (await agents.load(agent)).definition.tools.map(async (entry) =>
      (await faultsOf(entry, agents.parts, own)).map((message) => ({ entry: entry.name, message })),
    );
    return (await Promise.all(lists)).flat();
  },
});

export const callTool = defineOperation({
  name: "agents.callTool",
  summary: "Try one tool of an agent, with no model and outside any chat",
  http: "POST /tool-calls",
  access: "owner",
  waits: "start",
  hasValues: true,
  args: ["agent", "tool", "input"],
  input: strict({
    agent: agentName,
    tool: z.string().max(200),
    input: z.unknown().optional(),
    context: givenContext.default({}),
    timezone: givenZone,
    waitMs,
  }),
  output: resultSchema,
  async run({ agent: name, tool, input = {}, context, timezone, waitMs }, { system, caller, space, driver }) {
    const agent = await system.agents.load(name);
    const { context: fields, approve_writes: approveWrites, limits } = agent.definition;
    const cell = { fuel: limits.cell_fuel, timeoutMs: limits.cell_timeout_ms };
    const scope = {
      agent: name,
      context: resolveContext(name, fields, context),
      approveWrites,
      cell,
      ...principalFor(caller),
    };
    requireTool(name, tool, (await agent.authorityOf(scope, space)).effects.keys());
    const value = await system.files.keepAllIn(space, input, system.config.limits.valueBytes);
    const task = { kind: "program", spec: "tools@v1", method: tool, args: { values: [{ value }] } } as const;
    const request = { task, title: `${name}: ${tool}`, space, scope: storedScope(scope), timezone };
    return driver.start((fixed) => system.runs.start({ ...request, ...fixed }), waitMs);
  },
});

function requireTool(agent: string, tool: string, effects: Iterable<string>): void {
  const tools = [...effects].flatMap((name) => /^tools\.(.+)/.exec(name)?.[1] ?? []);
  if (tools.includes(tool)) return;
  throw new AnyrtError(
    "unknown_tool",
    `${agent} has no tool ${shown(tool)}. It has: ${choices(tool, tools)}.`,
  );
}
