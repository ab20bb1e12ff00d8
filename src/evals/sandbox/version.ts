// Which version is under test. A sandbox starts as a copy of the home's catalog, and a version then changes that copy.

import { publishSource } from "../../catalog/deploy.ts";
import { ENTRY_TYPES, SHIPPED_OVERLAY, WORKING_SPACE } from "../../catalog/entries.ts";
import type { CompiledSource } from "../../catalog/source.ts";
import { isSpaceName } from "../../language/program/spec.ts";
import type { System } from "../../runtime.ts";
import { listNamed } from "../../spaces/objects.ts";
import { findSpace, spaceId } from "../../spaces/spaces.ts";

export interface Installed {
  /** The space whose content was replaced. Absent: none was. */
  target?: string;
  /** The names of those that the version defines. */
  agents?: string[];
  warnings: string[];
}

export type Version = (sandbox: System) => Promise<Installed>;

export const LIVE: Version = async () => ({ warnings: [] });

/** A folder's content, in place of `target`. Absent: of the space that has most of its names. */
export function folderVersion(content: CompiledSource, terms: { name: string; target?: string }): Version {
  if (!content.hasFolders) return LIVE;
  return async (sandbox) => {
    const target = terms.target ?? (await likelyTarget(sandbox, content, terms.name));
    const view = await sandbox.catalog.view(WORKING_SPACE);
    // The working space also has what the user and the agent saved there.
    const prune = target !== WORKING_SPACE;
    const report = await publishSource(sandbox.store, view, content, { source: terms.name, target, prune });
    const lacking = report.removed.length > 0 ? [report.removed.join(", ")] : [];
    const leftOut = lacking.map((names) => `Left out of "${target}", since the folder lacks them: ${names}.`);
    return { target, warnings: [...report.warnings, ...leftOut] };
  };
}

/** Of two that have as many, the one that is searched first, since a run would load from there. */
async function likelyTarget(
  { catalog, store }: System,
  { entries }: CompiledSource,
  name: string,
): Promise<string> {
  const { overlays } = await catalog.view(WORKING_SPACE);
  const own = new Set(entries.filter(({ type }) => type !== "readme").map((entry) => entry.name));
  let best = { space: "", shared: 0 };
  for (const space of [WORKING_SPACE, ...overlays.filter((alias) => alias !== SHIPPED_OVERLAY)]) {
    const stored = await listNamed(store.db, spaceId(space), ENTRY_TYPES);
    const shared = stored.filter((entry) => own.has(entry.name)).length;
    if (shared > best.shared) best = { space, shared };
  }
  if (best.shared > 0) return best.space;
  let fresh = isSpaceName(name) && name.length < 60 ? name : "folder";
  while (await findSpace(store.db, fresh)) fresh += "_";
  return fresh;
}
