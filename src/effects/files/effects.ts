import { LRUCache } from "lru-cache";
import { z } from "zod";
import { encode } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { FairLimit } from "../../base/fair-limit.ts";
import { sha256 } from "../../base/ids.ts";
import { MiB } from "../../base/limits.ts";
import { grouped } from "../../base/measure.ts";
import { checkFileSize, putFile } from "../../store/files.ts";
import { defineEffect, type Effect } from "../effect.ts";
import { contentOf, joinParts, partsSchema as parts, sizeOf } from "./parts.ts";
import { TextReader } from "./text-reader.ts";

/** Each holds a whole file in memory, and its compressed chunks. */
const STORED_AT_ONCE = { inAll: 4, perSpace: 1 };
const MAX_READERS = 64;
const MAX_RANGE_CHARS = 4 * MiB;
/** A kernel needs room for the ranges of a text and for the whole. */
const MEMORY_SHARE = 0.4;

export function fileEffects(): Effect[] {
  const storing = new FairLimit(STORED_AT_ONCE);
  /** The readers that guests will go on with, by text and place. Without one, a text is decoded from its start. */
  const underWay = new LRUCache<string, TextReader[]>({
    maxSize: MAX_READERS,
    sizeCalculation: ({ length }) => length,
    ttl: 30_000,
    ttlAutopurge: true,
  });

  const bytes = defineEffect({
    name: "file.bytes",
    class: "read",
    cost: "metered",
    input: z.object({ parts }),
    run: ({ parts }, { store, limits, space }) => {
      checkReadSize(sizeOf(parts), limits.valueBytes);
      return joinParts(store, space, parts);
    },
  });

  const text = defineEffect({
    name: "file.text",
    class: "read",
    cost: "metered",
    input: z.object({
      parts,
      name: z.string(),
      encoding: z.string().optional(),
      isSlice: z.boolean().optional(),
      /** In characters. */
      start: z.int().nonnegative(),
    }),
    label: ({ name }) => `read ${name.slice(0, 100)}`,
    async run({ start, ...file }, { store, work, limits, space }) {
      checkReadSize(sizeOf(file.parts), Math.floor(limits.memoryMiB * MiB * MEMORY_SHARE));
      const key = sha256(encode([space, file]) ?? "");
      const [reader = new TextReader(file), ...others] = underWay.get(`${key} ${start}`) ?? [];
      if (others.length > 0) underWay.set(`${key} ${start}`, others);
      else underWay.delete(`${key} ${start}`);
      const range = { start, maxChars: Math.min(MAX_RANGE_CHARS, Math.floor(limits.valueBytes / 4)) };
      const text = await reader.read((byte) => contentOf(store, space, file.parts, byte), range, work);
      if (reader.isAtEnd) return { text };
      const next = `${key} ${reader.position}`;
      underWay.set(next, [reader, ...(underWay.get(next) ?? [])]);
      return { text, next: reader.position };
    },
  });

  // The guest calls it while it encodes a Blob of its own, so every other effect sees stored files alone.
  // It counts as a read because storing the same content again changes nothing.
  const put = defineEffect({
    name: "file.put",
    class: "read",
    cost: "metered",
    sync: true,
    input: z.object({ parts, name: z.string(), type: z.string() }),
    label: ({ name }) => `store ${name.slice(0, 100)}`,
    run: ({ parts, name, type }, { store, work, space }) => {
      const size = sizeOf(parts);
      checkFileSize(size, name);
      return storing.pass(work, () =>
        work.holding(async (take) => {
          take(2 * size);
          return putFile(store, await joinParts(store, space, parts), { name, type, space });
        }),
      );
    },
  });

  return [bytes, text, put];
}

function checkReadSize(size: number, maxBytes: number): void {
  if (size <= maxBytes) return;
  const message = `${grouped(size)} bytes are more than a cell can read at once (${grouped(maxBytes)}).`;
  throw new AnyrtError("too_large", `${message} Read parts of the file with slice(start, end).`);
}
