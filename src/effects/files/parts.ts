// How a guest describes the content of a Blob: its own text and bytes, and ranges of stored files.

import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { fileHash } from "../../base/file-reference.ts";
import { requireFile } from "../../spaces/files.ts";
import { readRange } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { collected, piecesOf } from "../../work/bytes.ts";

const offset = z.int().nonnegative();

const range = z
  .object({ hash: fileHash, name: z.string(), start: offset, end: offset })
  .refine(({ start, end }) => start <= end, "expected a range that ends after its start");

export const partsSchema = z.array(z.union([z.string(), z.instanceof(Uint8Array), range]));

export type Part = z.output<typeof partsSchema>[number];

function sizeOfPart(part: Part): number {
  return typeof part === "string" || part instanceof Uint8Array
    ? Buffer.byteLength(part)
    : part.end - part.start;
}

export function sizeOf(parts: Part[]): number {
  return parts.reduce((sum, part) => sum + sizeOfPart(part), 0);
}

/** The content from the byte `from` on, in pieces. */
export async function* contentOf(
  store: Store,
  space: string,
  parts: Part[],
  from: number = 0,
): AsyncGenerator<Uint8Array> {
  let offset = 0;
  for (const part of parts) {
    await store.work.pause();
    const [skipped, size] = [Math.max(0, from - offset), sizeOfPart(part)];
    offset += size;
    if (skipped > 0 && skipped >= size) continue;
    if (typeof part === "string") yield* piecesOf(Buffer.from(part).subarray(skipped), store.work);
    else if (part instanceof Uint8Array) yield* piecesOf(part.subarray(skipped), store.work);
    else yield* storedRange(store, space, { ...part, start: part.start + skipped });
  }
}

async function* storedRange(
  store: Store,
  space: string,
  part: z.output<typeof range>,
): AsyncGenerator<Uint8Array> {
  await requireFile(store.db, space, part);
  let missing = sizeOfPart(part);
  for await (const piece of readRange(store, part, part.start, part.end)) {
    missing -= piece.length;
    yield piece;
  }
  if (missing === 0) return;
  throw new AnyrtError("unknown_file", `The file "${part.name}" is shorter than its reference says.`);
}

/** Check `sizeOf(parts)` first: a short list can name much. */
export function joinParts(store: Store, space: string, parts: Part[]): Promise<Buffer> {
  return collected(contentOf(store, space, parts), sizeOf(parts));
}
