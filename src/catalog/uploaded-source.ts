// Compiles the files of a deploy that came as values. They go through a folder, so that every rule of a deploy from one holds.

import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { AnyrtError } from "../base/errors.ts";
import { shown } from "../base/strict.ts";
import type { Compile } from "../language/program/facts.ts";
import { type CompiledSource, compileSource } from "./source.ts";

export const UPLOAD = "the upload";

export async function compileFiles(
  files: Record<string, string | Uint8Array>,
  compile: Compile,
): Promise<CompiledSource> {
  const folder = await mkdtemp(join(tmpdir(), "anyrt-deploy-"));
  try {
    for (const [path, content] of Object.entries(files)) {
      await place(folder, path, content);
    }
    // The packages around a temporary folder are not the sender's.
    return await compileSource(folder, (source) => compile({ ...source, packagesFrom: undefined }), {
      readme: true,
    });
  } catch (error) {
    if (!(error instanceof AnyrtError)) throw error;
    throw new AnyrtError(
      error.code,
      error.message.replace(`. ${folder}`, ". The upload").replace(folder, UPLOAD),
      { faults: error.faults },
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function place(folder: string, path: string, content: string | Uint8Array): Promise<void> {
  const refuse = (cause: string): never => {
    throw new AnyrtError("invalid_source", `Nothing was deployed. The path ${shown(path)} ${cause}.`);
  };
  const isInside =
    /^((programs|skills|agents|lib)(\/[^/\\:\p{Cc}]+)+|readme\.md)$/iu.test(path) &&
    !path.split("/").includes("..");
  if (!isInside)
    refuse(
      'is not README.md or a file under agents/, lib/, programs/ or skills/. Write it with "/" and no ".."',
    );
  const file = join(folder, path);
  await mkdir(dirname(file), { recursive: true })
    .then(() => writeFile(file, content, { flag: "wx" }))
    .catch(({ code }: NodeJS.ErrnoException) => refuse(`is too long, or clashes with another (${code})`));
}
