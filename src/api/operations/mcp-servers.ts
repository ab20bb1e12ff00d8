// No operation gives a server's settings, which hold keys, or takes them, which would start a command.

import { z } from "zod";
import { mcpServerName } from "../../base/mcp-config.ts";
import { strict } from "../../base/strict.ts";
import type { McpTool } from "../../effects/mcp/lists.ts";
import type { McpServerSummary } from "../../effects/mcp/servers.ts";
import { defineOperation } from "../operation.ts";
import { jsonObject } from "../schemas.ts";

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
