// The agents of a home. Loading one needs parsers that most commands never use, so they are imported late.

import { AnyrtError } from "../base/errors.ts";
import { choices, shown } from "../base/strict.ts";
import { CATALOG_COUNTER } from "../catalog/entries.ts";
import { type ReleaseName, type Trial, trialOf, versionSuffix } from "../catalog/releases.ts";
import { catalogEffects } from "../effects/catalog.ts";
import type { Effect } from "../effects/effect.ts";
import { programEffects } from "../effects/programs.ts";
import { readCounter } from "../store/counters.ts";
import type { Agent } from "./agent.ts";
import type { Scope } from "./scope.ts";
import { findStored, listStored, type StoredDefinition } from "./stored.ts";
import type { ToolParts } from "./tools/tool.ts";

/** What holds until the catalog's counter rises. */
interface Cache {
  version: number;
  agents: Map<string, Promise<Agent>>;
  toolSecrets?: Set<string>;
  declaredHosts?: string[];
  trials?: Map<string, Promise<Agents>>;
}

export class Agents {
  readonly parts: ToolParts;
  /** In a trial: what takes the place of the catalog's usual effects. */
  readonly effects: Map<string, Effect>;
  private cache: Cache = { version: -1, agents: new Map() };

  constructor(parts: ToolParts) {
    this.parts = parts;
    const { catalog } = parts;
    const effects = catalog.trial ? [...catalogEffects(catalog), ...programEffects(catalog)] : [];
    this.effects = new Map(effects.map((effect) => [effect.name, effect]));
  }

  /** The agents and the catalog as they would be if the trial were live. */
  trying(trial: Trial): Agents {
    return new Agents({ ...this.parts, catalog: this.parts.catalog.trying(trial) });
  }

  /** For the runs that try a stored release. With none, these are the live ones. */
  async at(release: ReleaseName | undefined): Promise<Agents> {
    if (!release) return this;
    const cache = await this.current();
    cache.trials ??= new Map();
    const key = versionSuffix(release);
    const agents =
      cache.trials.get(key) ?? trialOf(this.parts.store.db, release).then((trial) => this.trying(trial));
    cache.trials.set(key, agents);
    agents.catch(() => cache.trials?.delete(key));
    return agents;
  }

  /** The settings have changed. */
  forget(): void {
    this.cache = { version: -1, agents: new Map() };
  }

  /** Whose authority a run has. `undefined`: the default agent's. */
  async of({ agent, only }: Pick<Scope, "agent" | "only">): Promise<Agent | undefined> {
    if (only === undefined) return agent === undefined ? undefined : this.load(agent);
    // No agent has a name with a space.
    return this.kept(`only ${only}`, async () =>
      (await import("./built-in.ts")).builtInAgent(only, this.parts),
    );
  }

  /** As it is defined now, so a change takes effect at a run's next effect, in every process. */
  load(name: string): Promise<Agent> {
    return this.kept(name, () => this.make(name));
  }

  async stored(name: string): Promise<StoredDefinition> {
    const { store, catalog } = this.parts;
    const stored = await findStored(store.db, name, catalog.trial);
    if (stored) return stored;
    const names = (await listStored(store.db, catalog.trial)).map(({ definition }) => definition.name);
    const message = `No agent ${shown(name)}. There are: ${choices(name, names)}. "anyrt agent add FILE" adds one.`;
    throw new AnyrtError("unknown_agent", message);
  }

  /** The secrets that any agent's tools use, and those of the MCP servers. */
  async toolSecrets(): Promise<Set<string>> {
    const cache = await this.current();
    if (cache.toolSecrets) return cache.toolSecrets;
    const names = new Set(this.parts.mcp.secretNames());
    for (const { definition } of await listStored(this.parts.store.db, this.parts.catalog.trial)) {
      const { kindOf } = await import("./tools/kinds.ts");
      for (const entry of (await this.load(definition.name)).definition.tools) {
        for (const name of kindOf(entry).secrets?.(entry, this.parts.config) ?? []) names.add(name);
      }
    }
    cache.toolSecrets = names;
    return names;
  }

  /** The hosts that the code of every agent may reach unasked, because an overlay or a connection names them. */
  async declaredHosts(): Promise<string[]> {
    const cache = await this.current();
    const { declaredHosts } = await import("./hosts/declared.ts");
    cache.declaredHosts ??= await declaredHosts(this.parts.catalog, this.parts.config);
    return cache.declaredHosts;
  }

  private async kept(key: string, make: () => Promise<Agent>): Promise<Agent> {
    const { agents } = await this.current();
    const agent = agents.get(key) ?? make();
    agents.set(key, agent);
    agent.catch(() => agents.delete(key));
    return agent;
  }

  private async current(): Promise<Cache> {
    const version = await readCounter(this.parts.store.db, CATALOG_COUNTER);
    if (version !== this.cache.version) this.cache = { version, agents: new Map() };
    return this.cache;
  }

  private async make(name: string): Promise<Agent> {
    const [{ Agent }, { definitionSchema }] = await Promise.all([
      import("./agent.ts"),
      import("./definition.ts"),
    ]);
    return new Agent(definitionSchema.parse((await this.stored(name)).definition), this.parts);
  }
}
