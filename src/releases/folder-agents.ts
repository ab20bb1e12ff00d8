// The definitions under a folder's agents/, each checked against the release that it is part of.

import { posix } from "node:path";
import type { Agents } from "../agents/agents.ts";
import { checkAgent } from "../agents/save.ts";
import { DEFINITION_TYPE, type StoredDefinition } from "../agents/stored.ts";
import { faultInDocument, nodeOf } from "../agents/tools/openapi-document.ts";
import { parseDocument } from "../agents/tools/openapi-source.ts";
import { AnyrtError, type Fault } from "../base/errors.ts";
import { keyOf, listedIn, liveRelease } from "../catalog/releases.ts";
import type { CompiledSource } from "../catalog/source.ts";
import type { NamedObject } from "../spaces/objects.ts";
import { standingIn } from "./content.ts";

export interface FolderAgents {
  definitions: NamedObject[];
  faults: Fault[];
  warnings: string[];
}

export function entriesOf({ entries }: CompiledSource): NamedObject[] {
  return entries.map(({ type, name, value }) => ({ type, name, value: JSON.stringify(value) }));
}

/** Unchecked, by path. One that cannot be parsed has no content here, and its check says why. */
export function sketchesOf({ agents: files }: CompiledSource): Map<string, Record<string, unknown>> {
  const sketches = Object.entries(files).map(([path, bytes]) => [path, sketchOf(path, bytes)] as const);
  return new Map(sketches.filter(([, sketch]) => !("openapi" in sketch || "swagger" in sketch)));
}

function sketchOf(path: string, bytes: Uint8Array): Record<string, unknown> {
  try {
    return nodeOf(parseDocument(path, bytes));
  } catch (error) {
    if (error instanceof AnyrtError) return {};
    throw error;
  }
}

export async function checkAgents(
  live: Agents,
  source: CompiledSource,
  { target, prune }: { target: string; prune?: boolean },
): Promise<FolderAgents> {
  const found: FolderAgents = { definitions: [], faults: [], warnings: [] };
  const sketches = sketchesOf(source);
  if (sketches.size === 0) return found;
  const { db } = live.parts.store;
  const others = [...sketches.values()].map((definition) => objectOf({ source: "", definition }));
  const things = [...(prune ? [] : await standingIn(db, target)), ...entriesOf(source), ...others];
  const content = [...new Map(things.map((each) => [keyOf(each), each])).values()];
  const { parts } = live.trying({
    target,
    number: 0,
    content,
    replaced: listedIn(await liveRelease(db, target)),
  });

  const paths = new Map<string, string>();
  for (const file of sketches.keys()) {
    const read = async (path: string): Promise<Uint8Array> => fileBeside(source, file, path);
    const checked = await checkAgent(parts, source.agents[file] as Uint8Array, { file, read });
    if ("faults" in checked) {
      found.faults.push(...checked.faults);
      continue;
    }
    const { name } = checked.stored.definition;
    const message = `${paths.get(name)} also defines the agent ${name}. Rename or remove one of them.`;
    if (paths.has(name)) found.faults.push({ file, line: 1, message });
    paths.set(name, file);
    found.definitions.push(objectOf(checked.stored));
    found.warnings.push(...checked.warnings.map((warning) => `${file}:${warning.line}: ${warning.message}`));
  }
  return found;
}

function objectOf(stored: {
  source: string;
  definition: Partial<StoredDefinition["definition"]>;
}): NamedObject {
  return { type: DEFINITION_TYPE, name: String(stored.definition.name), value: JSON.stringify(stored) };
}

function fileBeside({ agents: files }: CompiledSource, definition: string, given: string): Uint8Array {
  const path = posix.join(posix.dirname(definition), given.replaceAll("\\", "/"));
  if (Object.hasOwn(files, path)) return files[path] as Uint8Array;
  throw faultInDocument(`There is no ${path}. Put the document under agents/, as a .yaml or a .json file.`);
}
