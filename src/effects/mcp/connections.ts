import type { Config } from "../../base/config.ts";
import type { Env } from "../../base/home.ts";
import { boundHost } from "../../store/secrets/rows.ts";
import type { Connection } from "../oauth/connection.ts";
import { tokenSecret, withVariables } from "./variables.ts";

/** A server that is a process has no sign-in: its keys are in its `env`. */
export function mcpConnections({ mcpServers, network }: Config, env: Env): Connection[] {
  const remote = Object.entries(mcpServers).filter(([, { url }]) => url !== undefined);
  return remote.map(([name, declared]): Connection => {
    // Late, so that a variable that one server lacks does not keep the others from being listed.
    const settings = (): typeof declared => withVariables(name, declared, env);
    const url = (): URL => new URL(settings().url as string);
    return {
      name,
      kind: "mcp",
      about: "MCP server",
      secret: tokenSecret(name),
      get hosts(): string[] {
        return [boundHost(url())];
      },
      get baseUrl(): string {
        return url().href;
      },
      get customers(): Connection["customers"] {
        return settings().oauth;
      },
      async oauth(redirectUri, given) {
        const { discoverClient } = await import("../oauth/discovery.ts");
        return discoverClient({ ...given, name, url: url(), redirectUri, allow: network.allow });
      },
    };
  });
}
