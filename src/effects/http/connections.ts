import type { Config } from "../../base/config.ts";
import { baseUrlOf, declarationSchema, type Service } from "../../base/connections.ts";
import { AnyrtError } from "../../base/errors.ts";
import type { SyncContext } from "../../runs/effects/declaration.ts";
import type { Secrets } from "../../store/secrets.ts";
import { defineEffect, type Effect } from "../effect.ts";
import type { SignIns } from "../oauth/sign-ins.ts";
import { secretsOfFetch } from "../secrets.ts";

export interface ConnectionParts {
  config: Config;
  secrets: Secrets;
  signIns: SignIns;
}

/**
 * Whether the run has a credential, or its first request would wait for one. A credential for another host does not
 * count: it dates from before the base URL changed.
 */
export async function isUsable(
  service: Service,
  run: Pick<SyncContext, "space" | "scope">,
  { config, secrets, signIns }: ConnectionParts,
): Promise<boolean> {
  const url = new URL(baseUrlOf(service, config.connections));
  return (await secretsOfFetch(secrets, run).mayGoTo(service.name, url)) || signIns.isOffered(service, run);
}

export function connectionEffect(parts: ConnectionParts): Effect {
  return defineEffect({
    name: "http.connection",
    class: "read",
    cost: "fixed",
    input: declarationSchema.pick({ name: true, baseUrl: true }),
    async run(service, context) {
      const baseUrl = baseUrlOf(service, parts.config.connections);
      if (await isUsable(service, context, parts)) return baseUrl;
      const flag = context.scope.isConfined ? ` --space ${context.space}` : "";
      const fix = `Ask the user to run: anyrt connect ${service.name}${flag}`;
      throw new AnyrtError("not_connected", `"${service.name}" is not connected to ${baseUrl}. ${fix}`);
    },
  });
}
