// From what a caller gives to the version that is under test.

import { basename, resolve } from "node:path";
import { stagedIn } from "../agents/trials.ts";
import { trialOf } from "../catalog/releases.ts";
import { type CompiledSource, compileSource } from "../catalog/source.ts";
import { compileFiles } from "../catalog/uploaded-source.ts";
import { folderVersion, releaseVersion, type Version } from "../evals/sandbox/version.ts";
import type { System } from "../runtime.ts";

export interface GivenVersion {
  source?: string;
  /** Without those of `evals/`. */
  files?: Record<string, string | Uint8Array>;
  compiled?: CompiledSource & { source: string };
  target?: string;
  /** An overlay whose staged release is under test, in place of the folder's content. */
  staged?: string;
}

/** What the folder is called, wherever it is. */
export function folderNameOf({ source, compiled }: GivenVersion): string | undefined {
  return (source === undefined ? compiled?.source : basename(resolve(source))) || undefined;
}

export async function versionIn(system: System, given: GivenVersion): Promise<Version> {
  const { source, files = {}, compiled, target, staged } = given;
  const { db } = system.store;
  if (staged !== undefined) return releaseVersion(system, await trialOf(db, await stagedIn(db, staged)));
  const { compile } = system.catalog;
  const content =
    source === undefined
      ? (compiled ?? (await compileFiles(files, compile)))
      : await compileSource(source, compile, { readme: true });
  return folderVersion(content, { name: folderNameOf(given) ?? "upload", target });
}
