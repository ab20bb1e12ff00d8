// From what a caller gives to the version that is under test.

import { basename, resolve } from "node:path";
import { stagedIn } from "../agents/trials.ts";
import { AnyrtError } from "../base/errors.ts";
import { type ReleaseName, releasedSpaces, trialOf } from "../catalog/releases.ts";
import { type CompiledSource, compileSource } from "../catalog/source.ts";
import { compileFiles } from "../catalog/uploaded-source.ts";
import { folderVersion, releaseVersion, type Version } from "../evals/sandbox/version.ts";
import type { System } from "../runtime.ts";
import type { Db } from "../store/schema.ts";

export interface GivenVersion {
  source?: string;
  /** Without those of `evals/`. */
  files?: Record<string, string | Uint8Array>;
  compiled?: CompiledSource & { source: string };
  target?: string;
  /** An overlay whose staged release is under test, in place of the folder's content. */
  staged?: string;
  /** Likewise, any release of `target` by its number. */
  release?: number;
}

/** What the folder is called, wherever it is. */
export function folderNameOf({ source, compiled }: GivenVersion): string | undefined {
  return (source === undefined ? compiled?.source : basename(resolve(source))) || undefined;
}

export async function versionIn(system: System, given: GivenVersion): Promise<Version> {
  const { source, files = {}, compiled, target } = given;
  const { db } = system.store;
  const release = await releaseIn(db, given);
  if (release) return releaseVersion(system, await trialOf(db, release));
  const { compile } = system.catalog;
  const content =
    source === undefined
      ? (compiled ?? (await compileFiles(files, compile)))
      : await compileSource(source, compile, { readme: true });
  return folderVersion(content, { name: folderNameOf(given) ?? "upload", target });
}

async function releaseIn(
  db: Db,
  { staged, release, target }: GivenVersion,
): Promise<ReleaseName | undefined> {
  if (staged !== undefined) return stagedIn(db, staged);
  if (release === undefined) return undefined;
  const [first, ...others] = target === undefined ? await releasedSpaces(db) : [target];
  if (first === undefined)
    throw new AnyrtError("release_not_found", "There is no release yet. A deploy makes one.");
  if (others.length === 0) return { target: first, number: release };
  const message = `Each target counts its own releases. Give one as the target: ${[first, ...others].join(", ")}.`;
  throw new AnyrtError("invalid_argument", message);
}
