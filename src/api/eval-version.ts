// From what a caller gives to the version that is under test.

import { basename, resolve } from "node:path";
import { type CompiledSource, compileSource } from "../catalog/source.ts";
import { compileFiles } from "../catalog/uploaded-source.ts";
import { folderVersion, type Version } from "../evals/sandbox/version.ts";
import type { System } from "../runtime.ts";

export interface GivenVersion {
  source?: string;
  /** Without those of `evals/`. */
  files?: Record<string, string | Uint8Array>;
  compiled?: CompiledSource & { source: string };
  target?: string;
}

/** What the folder is called, wherever it is. */
export function folderNameOf({ source, compiled }: GivenVersion): string | undefined {
  return (source === undefined ? compiled?.source : basename(resolve(source))) || undefined;
}

export async function versionIn({ catalog: { compile } }: System, given: GivenVersion): Promise<Version> {
  const { source, files = {}, compiled, target } = given;
  const content =
    source === undefined
      ? (compiled ?? (await compileFiles(files, compile)))
      : await compileSource(source, compile, { readme: true });
  return folderVersion(content, { name: folderNameOf(given) ?? "upload", target });
}
