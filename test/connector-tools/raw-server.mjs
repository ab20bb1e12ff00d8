// An MCP server that works on the text of messages, as one does in a language with 64-bit integers.
import { createInterface } from "node:readline";

const TOOL = `{"name":"echo","inputSchema":{"type":"object","properties":{
  "id":{"anyOf":[{"type":"integer","maximum":9223372036854775807},{"type":"null"}]},"name":{"type":"string"}}}}`;

/** The tool "echo" gives back its arguments, and the text in which they came. */
export function answer(line) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return undefined;
  const [, sent] = /"arguments":(\{[^}]*\})/.exec(line) ?? [];
  const result = {
    initialize: `{"protocolVersion":"${params?.protocolVersion}","capabilities":{"tools":{}},"serverInfo":{"name":"raw","version":"1"}}`,
    "tools/list": `{"tools":[${TOOL.replace("\n", "")}]}`,
    "tools/call": `{"content":[],"structuredContent":{"got":${sent},"sent":${JSON.stringify(sent)}}}`,
  }[method];
  const outcome = result ? `"result":${result}` : '"error":{"code":-32601,"message":"No such method"}';
  return `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${outcome}}`;
}

if (process.argv[2] === "stdio") {
  console.log("A banner, which is not JSON.");
  for await (const line of createInterface({ input: process.stdin })) {
    const reply = answer(line);
    if (reply) console.log(reply);
  }
}
