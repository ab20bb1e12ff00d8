// The services that deployed programs declare with `__any_connection__`.

import { baseUrlOf, type Declaration } from "../../base/connections.ts";
import { AnyrtError } from "../../base/errors.ts";
import { WORKING_SPACE } from "../../catalog/entries.ts";
import { visiblePrograms } from "../../catalog/view.ts";
import type { System } from "../../runtime.ts";
import { boundHost } from "../../store/secrets/rows.ts";
import type { Connection } from "./connection.ts";

/** Of two declarations with one name, the first counts. The overlays come before the working space. */
export async function programConnections({ catalog, config }: System): Promise<Connection[]> {
  const connections = new Map<string, Connection>();
  for (const { spec, facts } of await visiblePrograms(await catalog.view(WORKING_SPACE))) {
    const declared = facts.connection;
    if (declared && !connections.has(declared.name))
      connections.set(declared.name, connectionOf(spec, declared, baseUrlOf(declared, config.connections)));
  }
  return [...connections.values()];
}

function connectionOf(spec: string, declared: Declaration, baseUrl: string): Connection {
  const { name, help, oauth, hosts = [] } = declared;
  const isMoved = baseUrl !== baseUrlOf(declared, {});
  const connection: Connection = {
    name,
    about: `${spec}, at ${baseUrl}`,
    secret: name,
    hosts: [boundHost(new URL(baseUrl)), ...(isMoved ? [] : hosts)],
  };
  if (!oauth) return { ...connection, tokenHelp: help };
  return {
    ...connection,
    async oauth(_redirectUri, { clientId = oauth.clientId, clientSecret, scopes = oauth.scopes }) {
      if (clientId) return { ...oauth, clientId, clientSecret, scopes };
      const fix = `Then run: anyrt connect ${name} --client-id ID --client-secret`;
      const message = [`${name} needs an OAuth client of your own.`, help, fix].filter(Boolean).join(" ");
      throw new AnyrtError("oauth_failed", message);
    },
  };
}
