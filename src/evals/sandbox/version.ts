// Which version is under test. A sandbox starts as a copy of the home's catalog, and a version then changes that copy.

import { WORKING_SPACE } from "../../catalog/entries.ts";
import { filesOf, type Trial } from "../../catalog/releases.ts";
import type { CompiledSource } from "../../catalog/source.ts";
import { OFFLINE } from "../../effects/mcp/servers.ts";
import { isAgent, replaceContent, standingIn } from "../../releases/content.ts";
import { deploy } from "../../releases/deploy.ts";
import { sketchesOf } from "../../releases/folder-agents.ts";
import { likelyTarget } from "../../releases/target.ts";
import type { System } from "../../runtime.ts";
import { putFile, readFile } from "../../store/files.ts";

export interface Installed {
  /** The space whose content was replaced. Absent: none was. */
  target?: string;
  /** Its number, if the version is a release. */
  release?: number;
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
    const target = terms.target ?? (await likelyTarget(sandbox.catalog, content, terms.name));
    // The working space also has what the user and the agent saved there.
    const prune = target !== WORKING_SPACE;
    const report = await deploy(sandbox.agents, content, { source: terms.name, target, prune });
    const lacking = report.removed.length > 0 ? [report.removed.join(", ")] : [];
    const leftOut = lacking.map((names) => `Left out of "${target}", since the folder lacks them: ${names}.`);
    // An MCP server that has never listed its tools is asked by the home, once the version is installed.
    const warnings = report.warnings.filter((each) => !each.includes(OFFLINE));
    const agents = Array.from(sketchesOf(content).values(), ({ name }) => String(name));
    return { target, agents, warnings: [...warnings, ...leftOut] };
  };
}

/** A release of the home, as if it were promoted. */
export function releaseVersion(home: System, { target, number, content }: Trial): Version {
  return async ({ store }) => {
    for (const file of content.flatMap(filesOf))
      await putFile(store, await readFile(home.store.db, file), { ...file, space: null });
    await store.write(async (tx) =>
      replaceContent(tx, target, await standingIn(tx, target, content), content),
    );
    return { target, release: number, agents: content.filter(isAgent).map(({ name }) => name), warnings: [] };
  };
}
