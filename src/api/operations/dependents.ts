import { z } from "zod";
import { strict } from "../../base/strict.ts";
import { DEPENDENT_KINDS, ofAgent, ofMcpServer, ofSecret } from "../dependents.ts";
import { defineOperation } from "../operation.ts";

const FINDERS = { agent: ofAgent, secret: ofSecret, mcpServer: ofMcpServer };

export const dependents = defineOperation({
  name: "dependents",
  summary: "List what names an agent, a secret or an MCP server, and would fail without it",
  http: "GET /dependents",
  access: "owner",
  args: ["kind", "name"],
  input: strict({ kind: z.enum(["agent", "secret", "mcpServer"]), name: z.string().max(200) }),
  output: z.array(
    z.object({
      kind: z.enum(DEPENDENT_KINDS),
      name: z.string(),
      tool: z.string().optional().describe("Of an agent: the entry that names it."),
      space: z.string().optional().describe("Of a trigger or a program: the space that holds it."),
    }),
  ),
  run: ({ kind, name }, { system, caller }) => FINDERS[kind](system, name, caller.only),
});
