// An MCP server on stdio that tells which key and which process it has.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

serveStdio(() => {
  const server = new McpServer({ name: "keyed", version: "1" });
  const about = { key: process.env.KEY, ending: process.env.KEY.slice(-2), pid: process.pid };
  server.registerTool("about", {}, () => ({ content: [{ type: "text", text: JSON.stringify(about) }] }));
  return server;
});
