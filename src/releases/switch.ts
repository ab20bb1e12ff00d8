// Makes a stored release the live one. That is a release too, so the history only grows.

import { AnyrtError } from "../base/errors.ts";
import {
  contentOf,
  getRelease,
  getStaged,
  listingsOf,
  liveReleases,
  type ReleaseRow,
  recordRelease,
  requireReleases,
  unstage,
} from "../catalog/releases.ts";
import { assertNotReplica } from "../spaces/replica.ts";
import type { Db, Tx } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { assertOwnAgents, changesBetween, recordFound, replaceContent, standingIn } from "./content.ts";
import type { Changes } from "./report.ts";

export interface SwitchReport extends Changes {
  target: string;
  /** The new one. */
  release: number;
  /** The one whose content it has. */
  origin: number;
}

export function rollback(store: Store, target: string, to?: number): Promise<SwitchReport> {
  return store.write(async (tx) => {
    const release =
      to === undefined ? await releaseBefore(tx, target) : await getRelease(tx, { target, number: to });
    if (release.catalog !== null) return switchTo(tx, target, release, "rollback");
    const fix = release.is_staged
      ? `"anyrt promote --target ${target}" makes it live.`
      : "Choose one that was.";
    throw new AnyrtError(
      "invalid_argument",
      `Release ${release.number} of "${target}" was never live. ${fix}`,
    );
  });
}

async function releaseBefore(db: Db, target: string): Promise<ReleaseRow> {
  await requireReleases(db, target);
  const [, before] = await liveReleases(db, target, 2);
  if (before) return before;
  const fix = "Deploy a mended folder, or one with only an empty programs/ and --prune.";
  throw new AnyrtError("release_not_found", `"${target}" has no earlier release to go back to. ${fix}`);
}

/** With `expected`, it refuses one that somebody has staged since the caller looked. */
async function stagedAs(db: Db, target: string, expected: number | undefined): Promise<ReleaseRow> {
  const staged = await getStaged(db, target);
  if (expected === undefined || expected === staged.number) return staged;
  throw refusal(`the staged release of "${target}" is ${staged.number}, not ${expected}`);
}

function refusal(cause: string): AnyrtError {
  return new AnyrtError("conflict", `Nothing was changed: ${cause}.`);
}

export function promote(store: Store, target: string, expected?: number): Promise<SwitchReport> {
  return store.write(async (tx) => {
    const staged = await stagedAs(tx, target, expected);
    const [live] = await liveReleases(tx, target, 1);
    if (live && live.number > staged.number)
      throw refusal(
        `release ${live.number} went live after ${staged.number} was staged, and would be lost. Stage again`,
      );
    await unstage(tx, target);
    return switchTo(tx, target, staged, "promotion");
  });
}

/** Returns the number that it had. */
export function discardStaged(store: Store, target: string, expected?: number): Promise<number> {
  return store.write(async (tx) => {
    const { number } = await stagedAs(tx, target, expected);
    await unstage(tx, target);
    return number;
  });
}

async function switchTo(
  tx: Tx,
  target: string,
  from: ReleaseRow,
  kind: ReleaseRow["kind"],
): Promise<SwitchReport> {
  await assertNotReplica(tx, target);
  const next = await contentOf(tx, from);
  await assertOwnAgents(tx, target, next);
  const standing = await standingIn(tx, target, next);
  await recordFound(tx, target, standing);
  await replaceContent(tx, target, standing, next);
  const release = await recordRelease(tx, target, next, { kind, origin: from.number });
  return { target, release, origin: from.number, ...changesBetween(listingsOf(standing), listingsOf(next)) };
}
