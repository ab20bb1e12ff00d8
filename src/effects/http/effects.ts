import type { Config } from "../../base/config.ts";
import type { Secrets } from "../../store/secrets.ts";
import type { Effect } from "../effect.ts";
import { fileEffects } from "../files/effects.ts";
import type { HttpClient } from "./client.ts";
import { connectionEffect } from "./connections.ts";
import { fetchEffect } from "./fetch.ts";

interface HttpDependencies {
  config: Config;
  secrets: Secrets;
  http: HttpClient;
}

export function httpEffects({ config, secrets, http }: HttpDependencies): Effect[] {
  return [
    fetchEffect(http, secrets, config.network.maxBodyBytes),
    connectionEffect(config.connections, secrets),
    ...fileEffects(),
  ];
}
