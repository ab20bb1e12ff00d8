import type { Agents } from "../agents/agents.ts";
import type { Turns } from "../agents/turn.ts";
import type { Config } from "../base/config.ts";
import type { Runs } from "../runs/runs.ts";
import type { Quotas } from "../runs/scheduling/quotas.ts";
import type { Secrets } from "../store/secrets.ts";
import type { Store } from "../store/store.ts";
import type { HostWork } from "../work/host-work.ts";
import type { BuiltInTrigger } from "./built-in.ts";

/** What it takes to register and list triggers. */
export interface RegistryParts {
  store: Store;
  work: HostWork;
  config: Config;
  agents: Agents;
  quotas: Quotas;
  builtIn: readonly BuiltInTrigger[];
  now(): number;
}

/** What it takes to fire them. */
export interface TriggerParts extends RegistryParts {
  secrets: Secrets;
  runs: Runs;
  turns: Turns;
}
