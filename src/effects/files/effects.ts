import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { z } from "zod";
import { encode } from "../../base/codec.ts";
import { AnyrtError } from "../../base/errors.ts";
import { sha256 } from "../../base/ids.ts";
import { MiB } from "../../base/limits.ts";
import { grouped } from "../../base/measure.ts";
import { defineEffect, type Effect } from "../../runs/effect.ts";
import { checkFileSize, putFile } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { joinParts, partsSchema as parts, sizeOf } from "./parts.ts";
import { decodeFile, rangeOf } from "./text.ts";

/** Each may hold a whole file in memory. */
const READS_AT_ONCE = 2;
const MAX_RANGE_CHARS = 4 * MiB;
/** A kernel needs room for the ranges of a text and for the whole. */
const MEMORY_SHARE = 0.4;

export function fileEffects(store: Store): Effect[] {
  const inTurn = pLimit(READS_AT_ONCE);
  /** Texts that a guest is part of the way through, so that each is decoded once. */
  const underWay = new LRUCache<string, string>({ max: 4, ttl: 30_000, ttlAutopurge: true });

  const bytes = defineEffect({
    name: "file.bytes",
    class: "read",
    cost: "metered",
    input: z.object({ parts }),
    run: ({ parts }, { signal, limits, space }) => {
      checkReadSize(sizeOf(parts), limits.valueBytes);
      return inTurn(() => joinParts(store.db, space, parts, signal));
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
    run: ({ start, ...file }, { signal, limits, space }) => {
      checkReadSize(sizeOf(file.parts), Math.floor(limits.memoryMiB * MiB * MEMORY_SHARE));
      return inTurn(async () => {
        const key = sha256(encode([space, file]) ?? "");
        const whole =
          underWay.get(key) ?? decodeFile(await joinParts(store.db, space, file.parts, signal), file);
        const range = rangeOf(whole, start, Math.min(MAX_RANGE_CHARS, Math.floor(limits.valueBytes / 4)));
        const end = start + range.length;
        if (end < whole.length) underWay.set(key, whole);
        else underWay.delete(key);
        return { text: range, next: end < whole.length ? end : undefined };
      });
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
    run: ({ parts, name, type }, { limits, space }) => {
      checkFileSize(sizeOf(parts), name);
      // A synchronous effect has no signal of its run's.
      const signal = AbortSignal.timeout(limits.timeoutMs);
      return inTurn(async () =>
        putFile(store, await joinParts(store.db, space, parts, signal), { name, type, space }),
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
