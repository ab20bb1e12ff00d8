// What names a thing that is about to be removed.

import { listStored } from "../agents/stored.ts";
import { kindOf, type ToolEntry } from "../agents/tools/kinds.ts";
import { TIERS } from "../base/config.ts";
import { secretsIn } from "../base/references.ts";
import { type ProgramValue, SHIPPED_OVERLAY, WORKING_SPACE } from "../catalog/entries.ts";
import { choose } from "../effects/llm/choice.ts";
import { keySourceOf } from "../effects/llm/model.ts";
import { secretsOf } from "../effects/mcp/variables.ts";
import type { System } from "../runtime.ts";
import { readValue } from "../spaces/objects.ts";
import { parseScope } from "../triggers/authority.ts";
import { type Definition, signatureOf } from "../triggers/definition.ts";
import type { TriggerRow } from "../triggers/rows.ts";

export const DEPENDENT_KINDS = [
  "agent",
  "program",
  "trigger",
  "token",
  "model",
  "mcpServer",
  "connector",
  "setting",
] as const;

interface Dependent {
  kind: (typeof DEPENDENT_KINDS)[number];
  name: string;
  tool?: string;
  space?: string;
}

export async function ofAgent(system: System, name: string): Promise<Dependent[]> {
  const tools = await toolsThat(system, (entry) => entry.type === "agent" && entry.agent.name === name);
  const tokens = system.store.db
    .selectFrom("tokens")
    .select("name")
    .where("agent", "=", name)
    .orderBy("name");
  return [
    ...tools.filter((each) => each.name !== name),
    ...(await triggersThat(system, "scope", name, ({ scope }) => parseScope(scope).agent === name)),
    ...named(
      "token",
      (await tokens.execute()).map((token) => token.name),
    ),
  ];
}

export function ofMcpServer(system: System, name: string): Promise<Dependent[]> {
  return toolsThat(system, (entry) => entry.type === "mcp" && entry.mcp.server === name);
}

/** With `space` it is that working space's own, which stands in for the home's there. */
export async function ofSecret(system: System, name: string, space?: string): Promise<Dependent[]> {
  const { config, signIns, store } = system;
  const signs = (row: Named): boolean =>
    (space ?? row.space) === row.space &&
    signatureOf(JSON.parse(row.definition) as Definition)?.secret === name;
  const agents = (await listStored(store.db)).map(({ definition }) => definition);
  const servers = Object.entries(config.mcpServers).filter(([key, server]) =>
    [...secretsOf(key, server), server.oauth?.secret].includes(name),
  );
  const connectors = (await signIns.connections()).filter(
    (each) => each.kind === "connector" && [each.secret, each.customers?.secret].includes(name),
  );
  const notifiers = (["approvals", "triggers"] as const).filter((key) => config[key].notify?.secret === name);
  return [
    ...(await toolsThat(system, (entry) => kindOf(entry).secrets?.(entry, config).includes(name))),
    ...named(
      "agent",
      agents.flatMap((each) => ([each.secrets].flat().includes(name) ? each.name : [])),
    ),
    ...(await programsQuoting(system, name, space)),
    ...named("model", await tiersWith(system, name, space)),
    ...named(
      "mcpServer",
      servers.map(([key]) => key),
    ),
    ...named(
      "connector",
      connectors.map((each) => each.name),
    ),
    ...(await triggersThat(system, "definition", name, signs)),
    ...named("setting", space === undefined ? notifiers.map((key) => `${key}.notify`) : []),
  ];
}

function named(kind: Dependent["kind"], names: string[]): Dependent[] {
  return names.map((name) => ({ kind, name }));
}

async function toolsThat(
  { store, agents }: System,
  names: (entry: ToolEntry) => unknown,
): Promise<Dependent[]> {
  const found: Dependent[] = [];
  for (const { definition } of await listStored(store.db)) {
    const { name, tools } = (await agents.load(definition.name)).definition;
    for (const entry of tools.filter(names)) found.push({ kind: "agent", name, tool: entry.name });
  }
  return found;
}

/** Those with the name between quotes in their source, so it is a guess. With `only`, of that space and the overlays. */
async function programsQuoting({ store }: System, name: string, only?: string): Promise<Dependent[]> {
  const quotings = ['"', "'", "`"].map((quote) => quote + name + quote);
  const rows = await store.db
    .selectFrom("spaces")
    .innerJoin("objects", "objects.space_id", "spaces.id")
    .select(["spaces.id as spaceId", "objects.id as objectId", "spaces.name as space", "objects.name"])
    .where("spaces.name", "!=", SHIPPED_OVERLAY)
    .$if(only !== undefined, (query) =>
      query.where((where) => where("role", "=", "overlay").or("spaces.name", "=", only as string)),
    )
    .where("type", "=", "program")
    .where("deleted", "=", 0)
    .where("value", "like", `%${name}%`)
    .orderBy("spaces.name")
    .orderBy("objects.name")
    .execute();
  const found: Dependent[] = [];
  for (const row of rows) {
    const value = await readValue(store.db, row);
    const sources = value === undefined ? [] : Object.values((JSON.parse(value) as ProgramValue).sources);
    if (sources.some((source) => quotings.some((quoting) => source.includes(quoting))))
      found.push({ kind: "program", name: row.name, space: row.space });
  }
  return found;
}

type Named = Pick<TriggerRow, "name" | "space" | "scope" | "definition">;

/** `text` in the column only narrows the search. */
async function triggersThat(
  { store }: System,
  column: "scope" | "definition",
  text: string,
  names: (row: Named) => boolean,
): Promise<Dependent[]> {
  const rows = await store.db
    .selectFrom("triggers")
    .select(["name", "space", "scope", "definition"])
    .where("object_id", "is not", null)
    .where("state", "!=", "done")
    .where(column, "like", `%${text}%`)
    .orderBy("space")
    .orderBy("name")
    .execute();
  return rows.filter(names).map(({ name, space }) => ({ kind: "trigger", name, space }));
}

async function tiersWith(system: System, name: string, space: string = WORKING_SPACE): Promise<string[]> {
  const tiers: string[] = [];
  for (const tier of TIERS) {
    const choice = await choose(system.store.db, system, { space, scope: {} }, tier);
    if (!choice || choice.object) continue;
    const key = await keySourceOf(choice.entry, system);
    const inHeaders = Object.values(choice.entry.headers ?? {}).flatMap(secretsIn);
    if ((key?.place === "secret" && key.name === name) || inHeaders.includes(name)) tiers.push(tier);
  }
  return tiers;
}
