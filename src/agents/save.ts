// Checks a definition against the home that it is added to, and stores it.

import { AnyrtError, type Fault, faultsError, messageOf } from "../base/errors.ts";
import { MiB } from "../base/limits.ts";
import { grouped } from "../base/measure.ts";
import { choices } from "../base/strict.ts";
import { parseYaml } from "../base/yaml.ts";
import { CATALOG_COUNTER, WORKING_SPACE } from "../catalog/entries.ts";
import { userSkills } from "../catalog/skills/user-skills.ts";
import { visiblePrograms } from "../catalog/view.ts";
import { markDeleted, putAtomic } from "../spaces/atomic.ts";
import { addressOf } from "../spaces/objects.ts";
import { ensureSpace, spaceId } from "../spaces/spaces.ts";
import { raiseCounter } from "../store/counters.ts";
import type { Tx } from "../store/schema.ts";
import { internalMethods } from "./agent.ts";
import type { Agents } from "./agents.ts";
import { Programs } from "./authority.ts";
import { type Definition, definitionSchema } from "./definition.ts";
import { type Kept, keptTools } from "./kept-tools.ts";
import { ALL } from "./names.ts";
import { assertRevision, revisionOf, SOURCE_FILE } from "./revisions.ts";
import { AGENTS_SPACE, DEFINITION_TYPE, findStored, type StoredDefinition } from "./stored.ts";
import { kindOf, type ToolEntry } from "./tools/kinds.ts";
import { bindableIn } from "./tools/method.ts";
import { readerOf } from "./tools/openapi-source.ts";
import { placeholderFindings } from "./tools/placeholders.ts";
import { schemaSlips } from "./tools/schema-slips.ts";
import type { Finding, ReadFile, Tool, ToolParts } from "./tools/tool.ts";

export const MAX_DEFINITION_BYTES = 8 * MiB;

export interface AgentReport {
  name: string;
  change: "added" | "updated" | "unchanged";
  /** Its revision now, for the `baseRevision` of the next save. */
  revision: number;
  /** What has still to be set up. Each names its line. */
  warnings: Fault[];
}

interface SaveTerms {
  /** What faults call the text. */
  file: string;
  /** Where the files that it names are. */
  folder?: string;
  /** The revision that it was made from, or 0 for none. Absent: it replaces whatever is stored. */
  baseRevision?: number;
}

export async function saveAgent(
  { parts }: Agents,
  bytes: Uint8Array,
  { file, folder, baseRevision }: SaveTerms,
): Promise<AgentReport> {
  const read = folder === undefined ? undefined : readerOf(folder);
  const checked = await checkAgent(parts, bytes, { file, read, keepsBroken: true });
  if ("faults" in checked) throw faultsError("invalid_agent", "The agent has faults:", checked.faults);
  const { stored, warnings } = checked;
  const outcome = await parts.store.write(async (tx) => ({
    change: await putAgent(tx, stored, baseRevision),
    revision: await revisionOf(tx, stored),
  }));
  return { name: stored.definition.name, ...outcome, warnings };
}

/** With `keepsBroken`, a fault of a tool that the stored definition has too is only a warning. */
export async function checkAgent(
  parts: ToolParts,
  bytes: Uint8Array,
  { file, read, keepsBroken }: { file: string; read?: ReadFile; keepsBroken?: boolean },
): Promise<{ stored: StoredDefinition; warnings: Fault[] } | { faults: Fault[] }> {
  if (bytes.length > MAX_DEFINITION_BYTES) {
    const message = `${file} has more than ${grouped(MAX_DEFINITION_BYTES)} bytes. Split it into several agents.`;
    throw new AnyrtError("too_large", message);
  }
  const parsed = parseYaml(file, bytes, definitionSchema);
  if ("faults" in parsed) return parsed;
  const { data: definition, text: source, written, faultAt } = parsed;
  const kept = keepsBroken ? await keptTools(parts.store.db, definition.name, written) : [];
  const findings = await inline(definition, written, parts, { read, kept });
  if (findings.every(({ isWarning }) => isWarning))
    findings.push(...(await findingsOf(definition, parts, kept)));
  const located = (areWarnings: boolean): Fault[] =>
    findings
      .filter(({ isWarning = false }) => isWarning === areWarnings)
      .map(({ path, message }) => faultAt(path, message));
  if (located(false).length > 0) return { faults: located(false) };
  return { stored: { source, definition: written } as StoredDefinition, warnings: located(true) };
}

export async function putAgent(
  tx: Tx,
  stored: StoredDefinition,
  baseRevision?: number,
): Promise<AgentReport["change"]> {
  const { name } = stored.definition;
  const before = await findStored(tx, name);
  // First, so that a save whose reply was lost can be sent again.
  if (JSON.stringify(before) === JSON.stringify(stored)) return "unchanged";
  if (baseRevision !== undefined) await assertRevision(tx, name, before, baseRevision);
  const { id } = await ensureSpace(tx, AGENTS_SPACE, "data");
  const revision = { savedAt: Date.now(), sources: { [SOURCE_FILE]: stored.source } };
  await putAtomic(tx, id, { type: DEFINITION_TYPE, name, value: JSON.stringify(stored) }, revision);
  await raiseCounter(tx, CATALOG_COUNTER);
  return before ? "updated" : "added";
}

/** Its chats stay. Its runs fail at their next effect. */
export async function removeAgent(agents: Agents, name: string): Promise<void> {
  await agents.stored(name);
  await agents.parts.store.write((tx) => eraseAgent(tx, name));
}

export async function eraseAgent(tx: Tx, name: string): Promise<void> {
  await markDeleted(tx, addressOf(spaceId(AGENTS_SPACE), DEFINITION_TYPE, name));
  await raiseCounter(tx, CATALOG_COUNTER);
}

/** Puts what each entry refers to into the definition, and into the form of it that is stored. */
async function inline(
  { tools }: Definition,
  written: unknown,
  parts: ToolParts,
  { read, kept }: { read?: ReadFile; kept: Kept },
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [index, entry] of tools.entries()) {
    const inlined = await kindOf(entry)
      .inline?.(entry, parts, read)
      .catch((error: unknown) => {
        // With a folder, a file that is missing there is the caller's to mend.
        const earlier = read === undefined ? kept[index]?.[entry.type] : undefined;
        const message = `${messageOf(error)}${earlier ? " What was read earlier stays." : ""}`;
        findings.push({ path: ["tools", index, entry.type], message, isWarning: earlier !== undefined });
        return earlier;
      });
    if (!inlined) continue;
    for (const each of [entry, (written as Definition).tools[index]])
      Object.assign(Object(each)[entry.type], inlined);
  }
  return findings;
}

async function findingsOf(definition: Definition, parts: ToolParts, kept: Kept): Promise<Finding[]> {
  const findings = [...schemaSlips(definition), ...(await missingFrom(definition, parts))];
  const owners = new Map(
    internalMethods(definition, parts.catalog, true).map(({ facts }) => [facts.name, "an internal tool"]),
  );
  const secrets = new Set((await parts.secrets.list()).map(({ name }) => name));
  const declared = definition.context.map(({ name }) => name);
  const asked = new Map<string, Promise<unknown>>();
  for (const [index, entry] of definition.tools.entries()) {
    const { tools, found } = await examine(entry, parts, asked);
    if (kept[index]) for (const finding of found) finding.isWarning = true;
    for (const { name } of tools) {
      const owner = owners.get(name);
      if (owner)
        found.push({ path: ["name"], message: `"${name}" is the name of ${owner} too. Rename one.` });
      owners.set(name, `a tool of "${entry.name}"`);
    }
    for (const name of kindOf(entry).secrets?.(entry, parts.config) ?? []) {
      const message = `The secret "${name}" is not set yet: anyrt secrets set ${name} --host HOST`;
      if (!secrets.has(name)) found.push({ path: [], message, isWarning: true });
    }
    found.push(...bindFindings(entry, tools), ...placeholderFindings(entry, declared));
    found.push(...schemaSlips(entry));
    findings.push(...found.map((finding) => ({ ...finding, path: ["tools", index, ...finding.path] })));
  }
  return findings;
}

async function examine(
  entry: ToolEntry,
  parts: ToolParts,
  asked: Map<string, Promise<unknown>>,
): Promise<{ tools: Tool[]; found: Finding[] }> {
  const kind = kindOf(entry);
  const found = (await kind.check?.(entry, parts, asked)) ?? [];
  try {
    return { tools: await kind.tools(entry, parts), found };
  } catch (error) {
    if (!(error instanceof AnyrtError)) throw error;
    return { tools: [], found: kind.check ? found : [{ path: [entry.type], message: messageOf(error) }] };
  }
}

/** A mistyped key would bind nothing, and leave the real argument to the cell. */
function bindFindings({ bind = {} }: ToolEntry, tools: Tool[]): Finding[] {
  const keys = new Set(tools.flatMap(bindableIn));
  return Object.keys(bind)
    .filter((key) => keys.size > 0 && !keys.has(key))
    .map((key) => ({
      path: ["bind", key],
      message: `The tool has no such argument. It has: ${choices(key, keys)}.`,
    }));
}

/** These may be in a customer's working space, or be deployed later. */
async function missingFrom({ programs, skills }: Definition, { catalog }: ToolParts): Promise<Finding[]> {
  const view = await catalog.view(WORKING_SPACE);
  const known = (await visiblePrograms(view)).map(({ name }) => name);
  const titles = (await userSkills(view)).map(({ name }) => name);
  const warning = (path: PropertyKey[], message: string): Finding => ({ path, message, isWarning: true });
  const { unknown } = await Programs.of(programs, catalog);
  const unknownSkills = skills.filter(
    (name) => name !== ALL && !name.startsWith("_") && !titles.includes(name),
  );
  return [
    ...unknown.map((spec) =>
      warning(
        ["programs", programs.indexOf(spec)],
        `No overlay has ${spec} yet. There are: ${choices(spec, known)}.`,
      ),
    ),
    ...unknownSkills.map((name) =>
      warning(
        ["skills", skills.indexOf(name)],
        `No skill "${name}" yet. There are: ${choices(name, titles)}.`,
      ),
    ),
  ];
}
