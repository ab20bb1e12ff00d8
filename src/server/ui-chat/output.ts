// What a turn's cells showed, and what an agent gave to `finish`: as data, and each file as a file part too.

import type { TurnValue } from "../../agents/turn.ts";
import { download } from "../../api/operations/files.ts";
import { AnyrtError } from "../../base/errors.ts";
import { type StoredFile, storedFileSchema } from "../../base/file-reference.ts";
import { MiB } from "../../base/limits.ts";
import type { Chunk } from "./chunks.ts";
import { dataUrlOf } from "./data-url.ts";
import type { Visit } from "./visit.ts";

/** Of one turn's file parts together. A page downloads any other file by the hash in a data part. */
const MAX_INLINE_BYTES = 2 * MiB;
const MAX_INLINE_FILES = 20;
const PLAIN_TYPE = /^[\w.+-]+\/[\w.+-]+/;

export async function* outputChunks(visit: Visit, { output, files = [] }: TurnValue): AsyncGenerator<Chunk> {
  if (output !== undefined) yield { type: "data-output", id: "output", data: output };
  // A file part of a stream has no name.
  if (files.length > 0) yield { type: "data-files", id: "files", data: files };
  let room = MAX_INLINE_BYTES;
  const all = new Map([...files, ...filesIn(output)].map((file) => [file.hash, file]));
  for (const file of [...all.values()].slice(0, MAX_INLINE_FILES)) {
    const content = file.size <= room ? await contentOf(visit, file) : undefined;
    if (!content || content.size > room) continue;
    room -= content.size;
    const mediaType = PLAIN_TYPE.exec(file.type)?.[0] ?? "application/octet-stream";
    yield { type: "file", url: await dataUrlOf(content, mediaType), mediaType };
  }
}

function filesIn(value: unknown): StoredFile[] {
  if (typeof value !== "object" || value === null) return [];
  const file = "hash" in value ? storedFileSchema.safeParse(value).data : undefined;
  return file ? [file] : Object.values(value).flatMap(filesIn);
}

/** In a result, data that only looks like a file cannot be told from one. */
async function contentOf(visit: Visit, { hash }: StoredFile): Promise<Blob | undefined> {
  try {
    return await visit.perform(download, { hash });
  } catch (error) {
    if (error instanceof AnyrtError && error.code === "unknown_file") return undefined;
    throw error;
  }
}
