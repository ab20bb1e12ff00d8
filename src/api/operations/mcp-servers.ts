// No operation gives a setting that may hold a key. Only the library may set a command, so that no token is a shell.

import { z } from "zod";
import { parseArgument } from "../../base/arguments.ts";
import { editConfig } from "../../base/edit-config.ts";
import { AnyrtError } from "../../base/errors.ts";
import {
  MCP_SERVER_KEYS,
  type McpServerConfig,
  mcpServerName,
  mcpServerSchema,
} from "../../base/mcp-config.ts";
import { strict } from "../../base/strict.ts";
import { mcpConnections } from "../../effects/mcp/connections.ts";
import {
  changedSettings,
  refuseVariables,
  serverChangeSchema,
  shownSettings,
} from "../../effects/mcp/editing.ts";
import type { McpTool } from "../../effects/mcp/lists.ts";
import type { McpServerSummary } from "../../effects/mcp/servers.ts";
import type { System } from "../../runtime.ts";
import { defineOperation } from "../operation.ts";
import { jsonObject } from "../schemas.ts";
import { changeSettings } from "../settings-change.ts";

const serverSchema: z.ZodType<McpServerSummary> = z.object({
  name: z.string(),
  transport: z.enum(["stdio", "http", "sse"]),
  hasToken: z.boolean(),
  tools: z.int().optional().describe("How many it had when it was last asked. Absent: it never answered."),
});

const toolSchema: z.ZodType<McpTool> = z.object({
  name: z.string(),
  description: z.string(),
  readOnly: z.boolean(),
  inputSchema: jsonObject,
  outputSchema: jsonObject.optional(),
});

export const list = defineOperation({
  name: "mcpServers.list",
  summary: "List the configured MCP servers, which agents can take tools from",
  http: "GET /mcp-servers",
  access: "owner",
  output: z.array(serverSchema),
  run: (_, { system }) => system.mcp.list(),
});

export const tools = defineOperation({
  name: "mcpServers.tools",
  summary: "Ask an MCP server for its tools, and bring the agents that use it up to date",
  http: "GET /mcp-servers/:name/tools",
  access: "owner",
  args: ["name"],
  input: strict({ name: mcpServerName }),
  output: z.array(toolSchema),
  run: ({ name }, { system }) => system.mcp.tools(name),
});

export const get = defineOperation({
  name: "mcpServers.get",
  summary: "Get those settings of an MCP server that cannot hold a key",
  http: "GET /mcp-servers/:name",
  access: "owner",
  args: ["name"],
  input: strict({ name: mcpServerName }),
  output: z.object({
    url: z.string().optional().describe("Absent if it may hold a key, and for a process."),
    host: z.string().optional().describe("As a secret names it."),
    headers: z.record(z.string(), z.string().nullable()).describe("`null` for a value that is not shown."),
    oauth: MCP_SERVER_KEYS.oauth,
  }),
  run: ({ name }, { system }) => shownSettings(system.mcp.declared(name)),
});

/** `settingsOf` runs in turn with other changes. `undefined` removes the server. */
function storeServer(
  system: System,
  name: string,
  settingsOf: () => McpServerConfig | undefined,
): Promise<void> {
  return changeSettings(system, async (folder) => {
    const settings = settingsOf();
    if (folder) await editConfig(folder, "mcpServers", { [name]: settings });
    await system.settings.setServer(name, settings);
  });
}

export const set = defineOperation({
  name: "mcpServers.set",
  summary: "Add an MCP server, or replace its settings: in anyrt.yaml, and at once in this process",
  http: "PUT /mcp-servers/:name",
  access: "owner",
  args: ["name"],
  local: ["command", "args", "env", "cwd"],
  input: strict({ name: mcpServerName, ...MCP_SERVER_KEYS }),
  run({ name, ...given }, { system }) {
    const settings = parseArgument("settings", mcpServerSchema, given);
    refuseVariables(settings);
    return storeServer(system, name, () => settings);
  },
});

export const update = defineOperation({
  name: "mcpServers.update",
  summary: "Change some settings of an MCP server that has a URL, and keep the others",
  http: "POST /mcp-servers/:name/changes",
  access: "owner",
  args: ["name"],
  input: strict({ name: mcpServerName, ...serverChangeSchema.shape }),
  run: ({ name, ...change }, { system }) =>
    storeServer(system, name, () => changedSettings(system.mcp.declared(name), change)),
});

export const signIn = defineOperation({
  name: "mcpServers.signIn",
  summary: "Begin the home's sign-in to an MCP server. It ends when a browser comes back from the link",
  http: "POST /mcp-servers/:name/sign-in",
  access: "owner",
  args: ["name"],
  input: strict({ name: mcpServerName }),
  output: z.object({ url: z.string().describe("It works once, and replaces any earlier link.") }),
  async run({ name }, { system: { mcp, signIns, config, env }, signal }) {
    mcp.declared(name);
    const connection = mcpConnections(config, env).find((each) => each.name === name);
    if (connection) return { url: await signIns.links.beginForHome(connection, signal) };
    throw new AnyrtError("invalid_argument", `"${name}" is a process, which has no sign-in.`);
  },
});

export const remove = defineOperation({
  name: "mcpServers.remove",
  summary: "Remove an MCP server. Its secrets stay, and the agents' tools that name it fail",
  http: "DELETE /mcp-servers/:name",
  access: "owner",
  args: ["name"],
  input: strict({ name: mcpServerName }),
  run({ name }, { system }) {
    system.mcp.declared(name);
    return storeServer(system, name, () => undefined);
  },
});
