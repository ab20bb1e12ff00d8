// Services on loopback that customers sign in to. Each sign-in is a new account, which a reply names.

import { McpServer } from "@modelcontextprotocol/server";
import { expect } from "vitest";
import type { RunResult } from "../../src/index.ts";
import { mcpHandler, text } from "../connector-tools/servers.ts";
import type { Handler, Seen } from "../network/server.ts";
import { json, serveAuthority } from "../oauth/authority.ts";

export const CLIENT_SECRET = "the-shop's-client-secret";

const bearerOf = ({ headers }: Seen) => headers.authorization?.replace("Bearer ", "") ?? "";

async function serveAccounts(rest: (accountOf: (request: Seen) => number) => Handler) {
  /** A renewed token has the account of the refresh token that it was given for. */
  function accountOf(request: Seen) {
    const { issued } = site.state;
    const accounts = new Map<string, number>();
    let count = 0;
    for (const [index, { refresh_token }] of granted().entries()) {
      const account = refresh_token ? accounts.get(refresh_token)! : ++count;
      for (const token of issued.slice(index * 2, index * 2 + 2)) accounts.set(token, account);
    }
    return accounts.get(bearerOf(request)) ?? 0;
  }
  const granted = () => site.state.granted;
  const site = await serveAuthority(rest(accountOf));
  function revoke() {
    site.state.access.clear();
    site.state.refresh.clear();
  }
  return { ...site, revoke };
}

/** An API with OAuth, and the files of its connector. `served` has each request that it carried out. */
export async function serveCrm() {
  const served: string[] = [];
  const site: any = await serveAccounts((accountOf) => (request, response) => {
    if (!site.accepts(request)) return json(response, 401, {});
    served.push(`${request.method} by ${accountOf(request)}`);
    json(response, 200, accountOf(request));
  });
  const files = (oauthAt = site.url, baseUrl = `${site.url}/api`) => ({
    "programs/crm@v1.ts": `/** The customer's own CRM. */
      export const __any_tool__ = true;
      export const __any_connection__ = { name: "crm", baseUrl: "${baseUrl}",
        oauth: { authorizationUrl: "${oauthAt}/authorize", tokenUrl: "${oauthAt}/token", scopes: ["contacts"] } } as const;
      async function send(method: string): Promise<unknown> {
        const url = await connectedUrl(__any_connection__);
        const response = await fetch(url, { method, auth: { type: "bearer", secret: "crm" } });
        return response.ok ? response.json() : response.status;
      }
      /**
       * Who is signed in.
       * @span getter
       */
      export function whoami(): Promise<unknown> { return send("GET"); }
      /**
       * Adds a contact.
       * @span mutator
       */
      export function add(): Promise<unknown> { return send("POST"); }`,
  });
  const config = {
    network: { allow: [site.host] },
    connections: { crm: { oauth: { clientId: "shop", secret: "crm_client" } } },
  };
  return { ...(site as Awaited<ReturnType<typeof serveAccounts>>), served, files, config };
}

/** An MCP server that is its own authorization server, and names the account in its tools' descriptions. */
export async function serveGuardedMcp({ metadata = {}, listsForAnyone = false } = {}) {
  const [served, registered]: [string[], any[]] = [[], []];
  const handlerOf = (account: number) =>
    mcpHandler(() => {
      const server = new McpServer({ name: "guarded", version: "1" });
      const about = { description: `For account-${account}.` };
      const answer = (tool: string) => () =>
        served.push(`${tool} by ${account}`) && text(JSON.stringify({ account }));
      server.registerTool(
        "whoami",
        { ...about, annotations: { readOnlyHint: true } },
        answer("whoami") as any,
      );
      server.registerTool("add", about, answer("add") as any);
      return server;
    });
  const handlers = [0, 1, 2, 3].map(handlerOf);
  const site: any = await serveAccounts((accountOf) => (request, response) => {
    const { url } = site;
    if (request.url === "/about")
      return json(response, 200, { resource: `${url}/mcp`, authorization_servers: [url] });
    if (request.url === "/.well-known/oauth-authorization-server") {
      return json(response, 200, {
        issuer: url,
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
        registration_endpoint: `${url}/register`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
        ...metadata,
      });
    }
    if (request.url === "/register") {
      registered.push(JSON.parse(`${request.body}`));
      return json(response, 201, { ...registered.at(-1), client_id: "made" });
    }
    const isOpen = listsForAnyone && !bearerOf(request) && !/tools\/call|"ping"/.test(`${request.body}`);
    if (isOpen || site.accepts(request)) return handlers[accountOf(request)]!(request, response);
    response.writeHead(401, { "www-authenticate": `Bearer resource_metadata="${url}/about"` }).end();
  });
  const server = { url: `${site.url}/mcp` };
  return { ...(site as Awaited<ReturnType<typeof serveAccounts>>), served, registered, server };
}

/** The one thing that a run waits for, which must be a sign-in. */
export function signInOf(result: RunResult): { id: string; link: URL; runId: string } {
  expect(result, result.digest).toMatchObject({ status: "suspended", interrupts: [{ kind: "sign_in" }] });
  const [{ id, input }] = (result as any).interrupts;
  return { id, link: new URL(input.url), runId: result.runId };
}

/** Gives consent, and returns the address that the service sends the browser back to. */
export async function consent(link: URL): Promise<URL> {
  return new URL((await fetch(link, { redirect: "manual" })).headers.get("location")!);
}
