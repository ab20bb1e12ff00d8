// Gives a sandbox what decides how a home's agents behave: programs, skills, definitions and models. It gets no data.

import { randomBytes } from "node:crypto";
import * as Y from "yjs";
import type { Definition } from "../../agents/definition.ts";
import { AGENTS_SPACE, DEFINITION_TYPE } from "../../agents/stored.ts";
import { TIERS } from "../../base/config.ts";
import { baseUrlOf } from "../../base/connections.ts";
import { messageOf } from "../../base/errors.ts";
import type { StoredFile } from "../../base/file-reference.ts";
import { CATALOG_COUNTER, ENTRY_TYPES, SHIPPED_OVERLAY, WORKING_SPACE } from "../../catalog/entries.ts";
import { liveRelease } from "../../catalog/releases.ts";
import { visiblePrograms } from "../../catalog/view.ts";
import { storedPick } from "../../effects/llm/choice.ts";
import { isModelKey } from "../../effects/llm/keys.ts";
import type { System } from "../../runtime.ts";
import { changeDocument } from "../../spaces/change-document.ts";
import { filesOf, readDocument } from "../../spaces/documents.ts";
import { ensureSpace, findSpace, listOverlays, type Space } from "../../spaces/spaces.ts";
import { raiseCounter } from "../../store/counters.ts";
import { putFile, readFile } from "../../store/files.ts";
import { boundHost } from "../../store/secrets/rows.ts";
import { writeSetting } from "../../store/settings.ts";

const COPIED_TYPES = [...ENTRY_TYPES, DEFINITION_TYPE];

/** The overlays, the agents, and the programs and skills of one working space. */
export async function copyCatalog(home: System, to: System, working: string = WORKING_SPACE): Promise<void> {
  const { db } = home.store;
  await to.store.write((tx) => ensureSpace(tx, working, "working"));
  // A deploy that lands meanwhile would leave a mix of two versions. Copying again merges the rest in.
  for (let version = ""; version !== (await home.catalog.version()); ) {
    version = await home.catalog.version();
    const overlays = (await listOverlays(db, [])).filter(({ name }) => name !== SHIPPED_OVERLAY);
    for (const space of [...overlays, await findSpace(db, working), await findSpace(db, AGENTS_SPACE)])
      if (space) await copySpace(home, to, space);
  }
  for (const server of Object.keys(home.config.mcpServers)) await copyToolList(home, to, server);
  await to.store.write((tx) => raiseCounter(tx, CATALOG_COUNTER));
}

async function copySpace({ store: from }: System, { store }: System, space: Space): Promise<void> {
  // The live release says which agents are the space's.
  const live = await liveRelease(from.db, space.name);
  await store.write(async (tx) => {
    await ensureSpace(tx, space.name, space.role);
    if (live)
      await tx
        .insertInto("releases")
        .values(live)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
  });
  const objects = from.db.selectFrom("objects").select("id").where("space_id", "=", space.id);
  for (const { id } of await objects.where("type", "in", COPIED_TYPES).execute()) {
    const address = { spaceId: space.id, objectId: id };
    const document = await readDocument(from.db, address);
    for (const [name, json] of filesOf(document)) {
      const file = { ...(JSON.parse(json) as StoredFile), name };
      // The file of a skill that was deleted may be gone.
      const content = await readFile(from.db, file).catch(() => undefined);
      if (content) await putFile(store, content, { ...file, space: null });
    }
    const update = Y.encodeStateAsUpdate(document);
    await store.write((tx) => changeDocument(tx, address, (copy) => Y.applyUpdate(copy, update)));
  }
}

/** Only the models' keys are real. The other secrets have their names and hosts, which is all that a prompt goes by. */
export async function copyCredentials(
  home: System,
  to: System,
  working: string = WORKING_SPACE,
): Promise<void> {
  const picked: (string | undefined)[] = [];
  for (const tier of TIERS) {
    const { pick } = await storedPick(home.store.db, working, tier);
    if (pick) await to.store.write((tx) => writeSetting(tx, working, `models.${tier}`, pick));
    picked.push(pick?.apiKeySecret);
  }
  for (const { name, hosts, space, isReadable } of await home.secrets.everywhere()) {
    if (space !== undefined && space !== working) continue;
    const ownOf = ({ secrets }: System): System["secrets"] =>
      space === undefined ? secrets : secrets.of({ space, reach: "none" });
    const isKey = isModelKey(name, home.config) || picked.includes(name);
    if (isKey && !isReadable) continue;
    await ownOf(to).set({ name, hosts, value: isKey ? await ownOf(home).signingKey(name) : madeUpSecret() });
  }
}

function madeUpSecret(): string {
  return randomBytes(16).toString("hex");
}

/** A connector counts as connected if the case answers for its host, so a case runs the same where nobody has signed in. */
export async function connectTo(
  { catalog, config, secrets }: System,
  hosts: (string | undefined)[],
): Promise<void> {
  if (!hosts.some(Boolean)) return;
  for (const { facts } of await visiblePrograms(await catalog.view(WORKING_SPACE))) {
    const url = facts.connection && new URL(baseUrlOf(facts.connection, config.connections));
    if (!facts.connection || !url || !hosts.includes(url.host)) continue;
    await secrets.set({ name: facts.connection.name, hosts: [boundHost(url)], value: madeUpSecret() });
  }
}

/** The agent, and those that it can delegate to. One that is not there is left out. */
export async function agentsReached({ agents }: System, first: string): Promise<Definition[]> {
  const names = new Set([first]);
  const definitions: Definition[] = [];
  for (const name of names) {
    const definition = (await agents.load(name).catch(() => undefined))?.definition;
    if (definition) definitions.push(definition);
    for (const entry of definition?.tools ?? []) if (entry.type === "agent") names.add(entry.agent.name);
  }
  return definitions;
}

/** A sandbox reaches no MCP server, so it gets the list that the home has. */
async function copyToolList({ mcp: from }: System, { mcp: to }: System, server: string): Promise<void> {
  await to.lists.write(server, undefined, await from.lists.read(server));
  await to.lists.writeInstructions(server, await from.lists.instructions(server));
}

/** The home asks those of the agents' servers that have never listed their tools. Returns warnings. */
export async function listMissingTools(home: System, to: System, agents: string[]): Promise<string[]> {
  const definitions = await Promise.all(agents.map((name) => agentsReached(to, name)));
  const entries = definitions.flat().flatMap(({ tools }) => tools);
  const warnings: string[] = [];
  for (const server of new Set(entries.flatMap((entry) => (entry.type === "mcp" ? entry.mcp.server : [])))) {
    try {
      if (await to.mcp.stored(server)) continue;
      await home.mcp.tools(server);
      await copyToolList(home, to, server);
    } catch (error) {
      warnings.push(`The tools of the MCP server "${server}" are not known. ${messageOf(error)}`);
    }
  }
  return warnings;
}
