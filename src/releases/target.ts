// The space that a folder is deployed to.

import { DEFINITION_TYPE } from "../agents/stored.ts";
import { AnyrtError } from "../base/errors.ts";
import type { Catalog } from "../catalog/catalog.ts";
import { ENTRY_TYPES, type Entry, SHIPPED_OVERLAY, WORKING_SPACE } from "../catalog/entries.ts";
import { keyOf, listedIn, liveRelease } from "../catalog/releases.ts";
import type { CompiledSource } from "../catalog/source.ts";
import { hasEntry, type View } from "../catalog/view.ts";
import { isSpaceName, NAME_RULE } from "../language/program/spec.ts";
import { listNamed } from "../spaces/objects.ts";
import { findSpace, spaceId } from "../spaces/spaces.ts";
import { isAgent } from "./content.ts";
import { sketchesOf } from "./folder-agents.ts";

export function checkTarget(target: string): void {
  if (typeof target !== "string" || !isSpaceName(target)) {
    const message = `${JSON.stringify(target)} is not a valid target. Choose a name that ${NAME_RULE}.`;
    throw new AnyrtError("invalid_target", message);
  }
  if (target === SHIPPED_OVERLAY) {
    throw new AnyrtError(
      "invalid_target",
      `The overlay "${target}" ships with anyrt, and an upgrade replaces it. ` +
        `Deploy to "${WORKING_SPACE}" to shadow its programs and skills, or to a new name to add your own.`,
    );
  }
}

/** A deploy that seems to do nothing, because a space that is searched earlier has the same name, says so. */
export async function shadowWarnings(view: View, target: string, entries: Entry[]): Promise<string[]> {
  const order = [view.space, ...view.overlays];
  const earlier = order.includes(target) ? order.slice(0, order.indexOf(target)) : order;
  const warnings: string[] = [];
  for (const { type, name } of entries.filter(({ type }) => type !== "readme")) {
    for (const space of earlier) {
      if (!(await hasEntry(view, space, type, name))) continue;
      const skillFix =
        space === view.space
          ? `Remove it from "${space}" for this one to reach the prompt.`
          : `Deploy it to "${view.space}", or put "${target}" first under "overlays" in anyrt.yaml.`;
      const fix = type === "program" ? `use("${target}:${name}") loads this one.` : skillFix;
      warnings.push(`${name} is shadowed by the one in "${space}". ${fix}`);
      break;
    }
  }
  return warnings;
}

/**
 * The space that has most of the folder's names, or else a new one that is called like the folder. Of two that have
 * as many, the one that is searched first, since a run would load from there.
 */
export async function likelyTarget(
  catalog: Catalog,
  source: CompiledSource,
  folderName: string,
): Promise<string> {
  const { db, overlays } = await catalog.view(WORKING_SPACE);
  const agents = [...sketchesOf(source).values()].map(({ name }) => ({
    type: DEFINITION_TYPE,
    name: String(name),
  }));
  const own = new Set([...source.entries.filter(({ type }) => type !== "readme"), ...agents].map(keyOf));
  let best = { space: "", shared: 0 };
  for (const space of [WORKING_SPACE, ...overlays.filter((alias) => alias !== SHIPPED_OVERLAY)]) {
    const deployed = listedIn(await liveRelease(db, space)).filter(isAgent);
    const things = [...(await listNamed(db, spaceId(space), ENTRY_TYPES)), ...deployed];
    const shared = things.filter((thing) => own.has(keyOf(thing))).length;
    if (shared > best.shared) best = { space, shared };
  }
  if (best.shared > 0) return best.space;
  let fresh = isSpaceName(folderName) && folderName.length < 60 ? folderName : "folder";
  while (await findSpace(db, fresh)) fresh += "_";
  return fresh;
}
