import { tokenSecret } from "../../effects/mcp/variables.ts";
import type { System } from "../../runtime.ts";
import { boundHost } from "../../store/secrets/rows.ts";
import type { Connection } from "./connection.ts";

/** A server that is a process has no sign-in: its keys are in its `env`. */
export function mcpConnections({ config, mcp }: System): Connection[] {
  const remote = Object.entries(config.mcpServers).filter(([, { url }]) => url !== undefined);
  return remote.map(([name]): Connection => {
    // Late, so that a variable that one server lacks does not keep the others from being listed.
    const url = (): URL => new URL(mcp.settings(name).url as string);
    return {
      name,
      about: "MCP server",
      secret: tokenSecret(name),
      get hosts(): string[] {
        return [boundHost(url())];
      },
      async oauth(redirectUri, own) {
        const { discoverClient } = await import("../../effects/oauth/discovery.ts");
        return discoverClient({ ...own, name, url: url(), redirectUri, allow: config.network.allow });
      },
      async verify(signal) {
        const { length } = await mcp.tools(name, { signal });
        return `${name} has ${length} ${length === 1 ? "tool" : "tools"}.`;
      },
    };
  });
}
