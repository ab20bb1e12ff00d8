import {
  baseUrlOf,
  type ConnectionSettings,
  declarationSchema,
  type Service,
} from "../../base/connections.ts";
import { AnyrtError } from "../../base/errors.ts";
import type { Secrets } from "../../store/secrets.ts";
import { defineEffect, type Effect } from "../effect.ts";
import { secretsOfFetch } from "../secrets.ts";

/** A credential for another host does not count: it dates from before the base URL changed. */
export function isConnected(
  service: Service,
  settings: ConnectionSettings,
  secrets: Secrets,
): Promise<boolean> {
  return secrets.mayGoTo(service.name, new URL(baseUrlOf(service, settings)));
}

export function connectionEffect(settings: ConnectionSettings, secrets: Secrets): Effect {
  return defineEffect({
    name: "http.connection",
    class: "read",
    cost: "fixed",
    input: declarationSchema.pick({ name: true, baseUrl: true }),
    async run(service, context) {
      const baseUrl = baseUrlOf(service, settings);
      if (await isConnected(service, settings, secretsOfFetch(secrets, context))) return baseUrl;
      const flag = context.scope.isConfined ? ` --space ${context.space}` : "";
      const fix = `Ask the user to run: anyrt connect ${service.name}${flag}`;
      throw new AnyrtError("not_connected", `"${service.name}" is not connected to ${baseUrl}. ${fix}`);
    },
  });
}
