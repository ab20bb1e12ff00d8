// Whose secrets one run's calls of an MCP server go out with. They are fixed for the life of a session, so that a
// secret which is set or removed meanwhile never brings another holder's into it.

import type { McpServerConfig } from "../../base/mcp-config.ts";
import type { Secrets } from "../../store/secrets.ts";
import { secretsOf, tokenSecret } from "./variables.ts";

/** The code of a 403 until `McpServers` has seen it: the owner can sign in with more scopes, and a customer cannot. */
export const ACCESS_REFUSED = "access_refused";

export interface Credentials {
  /** Differs between any two sets of secrets, but not for a token that is only renewed. */
  id: string;
  /** They are all that the owner's own call would have, and no others. */
  areHomes: boolean;
  hasToken: boolean;
  /** Where the secret of this name is read. */
  sourceOf(name: string): Secrets;
  /** Its scrubber knows them all. */
  all: Secrets;
}

/** `ofRun` is what the run may use of `home` and of its own working space. */
export async function credentialsOf(
  server: string,
  config: McpServerConfig,
  { home, ofRun }: { home: Secrets; ofRun: Secrets },
): Promise<Credentials> {
  const origins = new Map<string, Awaited<ReturnType<Secrets["originOf"]>>>();
  let areHomes = true;
  for (const name of new Set(secretsOf(server, config))) {
    const origin = await ofRun.originOf(name);
    origins.set(name, origin);
    if (origin ? origin.space !== undefined : await home.originOf(name)) areHomes = false;
  }
  return {
    id: JSON.stringify([...origins]),
    areHomes,
    hasToken: origins.get(tokenSecret(server)) !== undefined,
    sourceOf(name) {
      const origin = origins.get(name);
      if (!origin) return ofRun;
      return origin.space === undefined ? home : home.of({ space: origin.space, reach: "none" });
    },
    all: areHomes ? home : ofRun,
  };
}
