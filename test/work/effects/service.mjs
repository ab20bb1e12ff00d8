// All that the effects reach outside, as a process of its own, so that its work is not taken for the host's.
// It listens on loopback and prints its port. `?bytes=N` says how large an answer is.

import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";

const JSON_TYPE = { "content-type": "application/json" };

/** As many small records as fit. */
function records(bytes) {
  const record = { id: 1, name: "a name" };
  return Array(Math.floor(bytes / (JSON.stringify(record).length + 1)) - 1).fill(record);
}

const MCP_TOOLS = {
  image: (bytes) => ({
    content: [{ type: "image", mimeType: "image/png", data: randomBytes(bytes * 0.74).toString("base64") }],
  }),
  records(bytes) {
    const data = { records: records(bytes) };
    return { structuredContent: data, content: [{ type: "text", text: JSON.stringify(data) }] };
  },
};

function mcpResult({ method, params }) {
  if (method === "tools/call") return MCP_TOOLS[params.name](params.arguments.bytes);
  if (method === "tools/list")
    return { tools: Object.keys(MCP_TOOLS).map((name) => ({ name, inputSchema: { type: "object" } })) };
  if (method !== "initialize") return undefined;
  const { protocolVersion } = params;
  return { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "service", version: "1" } };
}

/** Each gives the headers and the body. */
const ROUTES = {
  "/ok": () => [{}, "ok"],
  "/random": ({ bytes }) => [{}, randomBytes(bytes)],
  "/bomb": ({ bytes }) => [{ "content-encoding": "gzip" }, gzipSync(Buffer.alloc(bytes))],
  "/echoes": ({ bytes, headers }) => [{}, Buffer.alloc(bytes, headers.authorization.padEnd(200))],
  "/records": ({ bytes }) => [JSON_TYPE, JSON.stringify(records(bytes))],
  "/search"() {
    const page = (_, n) => ({ url: `https://example.com/${n}`, title: "A page", content: "Some words." });
    return [JSON_TYPE, JSON.stringify({ results: Array.from({ length: 100_000 }, page) })];
  },
  "/mcp"({ body }) {
    const request = JSON.parse(body);
    const result = mcpResult(request);
    const answer = result ? { result } : { error: { code: -32601, message: "Method not found" } };
    return [JSON_TYPE, JSON.stringify({ jsonrpc: "2.0", id: request.id, ...answer })];
  },
  "/v1/chat/completions"() {
    const choice = { index: 0, delta: { role: "assistant", content: "Done." }, finish_reason: "stop" };
    const event = { choices: [choice], usage: { prompt_tokens: 1, completion_tokens: 1 } };
    return [{ "content-type": "text/event-stream" }, `data: ${JSON.stringify(event)}\n\ndata: [DONE]\n\n`];
  },
};

const server = createServer({ maxHeaderSize: 2 ** 25 }, async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, "http://service");
  const body = await buffer(request);
  if (pathname === "/mcp" && !body.includes('"id"'))
    return response.writeHead(request.method === "POST" ? 202 : 405).end();
  const asked = { bytes: Number(searchParams.get("bytes")), headers: request.headers, body };
  const [headers, content] = ROUTES[pathname](asked);
  response.writeHead(200, headers).end(content);
});
server.keepAliveTimeout = 0;
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
