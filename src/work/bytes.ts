// Copying 256 MiB in one go holds the thread for a quarter of a second, so large content is handled in pieces.

import { createHash } from "node:crypto";
import type { Work } from "./work.ts";

/** Copying, hashing or decoding so much takes about a millisecond. */
export const PIECE_BYTES = 256 * 1024;

/** Others go first between the pieces. */
export async function* piecesOf(content: Uint8Array, work: Work): AsyncGenerator<Uint8Array> {
  for (let start = 0; start < content.length; start += PIECE_BYTES) {
    if (start > 0) await work.pause();
    yield content.subarray(start, start + PIECE_BYTES);
  }
}

/** The pieces must have no more than `maxBytes` together. */
export async function collected(
  pieces: AsyncIterable<Uint8Array>,
  maxBytes: number,
): Promise<Buffer<ArrayBuffer>> {
  const whole = Buffer.alloc(maxBytes);
  let length = 0;
  for await (const piece of pieces) {
    whole.set(piece, length);
    length += piece.length;
  }
  return whole.subarray(0, length);
}

export async function joined(parts: Uint8Array[], work: Work): Promise<Buffer<ArrayBuffer>> {
  const size = parts.reduce((sum, { length }) => sum + length, 0);
  if (size <= PIECE_BYTES) return Buffer.concat(parts);
  async function* pieces(): AsyncGenerator<Uint8Array> {
    for (const part of parts) {
      await work.pause();
      yield* piecesOf(part, work);
    }
  }
  return collected(pieces(), size);
}

export async function sha256InPieces(content: Uint8Array, work: Work): Promise<string> {
  const hash = createHash("sha256");
  for await (const piece of piecesOf(content, work)) hash.update(piece);
  return hash.digest("hex");
}

export function bytesOfBlob(blob: Blob, work: Work): Promise<Buffer<ArrayBuffer>> {
  async function* pieces(): AsyncGenerator<Uint8Array> {
    for (let start = 0; start < blob.size; start += PIECE_BYTES) {
      if (start > 0) await work.pause();
      yield new Uint8Array(await blob.slice(start, start + PIECE_BYTES).arrayBuffer());
    }
  }
  return collected(pieces(), blob.size);
}
