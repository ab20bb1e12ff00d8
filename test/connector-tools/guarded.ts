import { McpServer } from "@modelcontextprotocol/server";
import { json, serveAuthority } from "../oauth/authority.ts";
import { tempFolder } from "../support/folders.ts";
import { mcpHandler, text } from "./servers.ts";

/** An MCP server that is its own authorization server. Its one tool is a write that tells every token. */
export async function guarded(changes: { resource?: object; authority?: object } = {}) {
  const calls: number[] = [];
  const handle = mcpHandler(() => {
    const server = new McpServer({ name: "guarded", version: "1" });
    server.registerTool("tell", {}, () =>
      text(`${calls.push(1)} ${[...site.state.access, ...site.state.refresh]}`),
    );
    return server;
  });
  const site = await serveAuthority((request, response) => {
    const { url } = site;
    if (request.url === "/about") {
      return json(response, 200, {
        resource: `${url}/mcp`,
        authorization_servers: [url],
        ...changes.resource,
      });
    }
    if (request.url === "/.well-known/oauth-authorization-server") {
      return json(response, 200, {
        issuer: url,
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
        registration_endpoint: `${url}/register`,
        response_types_supported: ["code"],
        scopes_supported: ["issues", "admin", "offline_access"],
        ...changes.authority,
      });
    }
    if (request.url === "/register")
      return json(response, 201, { ...JSON.parse(`${request.body}`), client_id: "made" });
    if (site.accepts(request)) return handle(request, response);
    response
      .writeHead(401, { "www-authenticate": `Bearer resource_metadata="${url}/about", scope="issues"` })
      .end();
  });
  const server = { url: `${site.url}/mcp` };
  const home = tempFolder({ "anyrt.yaml": JSON.stringify({ mcpServers: { s: server } }) });
  return { ...site, server, home, calls };
}
