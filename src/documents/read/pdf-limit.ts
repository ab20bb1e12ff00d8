// PDF.js unpacks a stream with no limit, into memory that a thread's cap does not count. So while it works, the two
// globals that it unpacks with have one. A thread does one task at a time.

import { AnyrtError } from "../../base/errors.ts";
import { MiB } from "../../base/limits.ts";
import { shown } from "../../base/strict.ts";
import { MAX_UNPACKED_BYTES } from "../archive.ts";
import type { Source } from "../source.ts";

export async function withUnpackingLimit<Result>(
  { name }: Source,
  use: () => Promise<Result>,
): Promise<Result> {
  const { Uint8Array: Bytes, DecompressionStream: Unpacker } = globalThis;
  let refusal: AnyrtError | undefined;
  function check(bytes: number): void {
    if (bytes > MAX_UNPACKED_BYTES)
      refusal = new AnyrtError(
        "too_large",
        `A part of ${shown(name)} unpacks past ${MAX_UNPACKED_BYTES / MiB} MiB.`,
      );
    if (refusal) throw refusal;
  }
  function allocate(_: unknown, values: [number]): Uint8Array {
    if (typeof values[0] === "number" && values[0] > MiB) check(values[0]);
    return new Bytes(...values);
  }
  function unpack(_: unknown, [format]: ["deflate"]): object {
    const { readable, writable } = new Unpacker(format);
    let bytes = 0;
    const counter = new TransformStream<Uint8Array>({
      transform(piece, stream) {
        bytes += piece.length;
        check(bytes);
        stream.enqueue(piece);
      },
    });
    return { writable, readable: readable.pipeThrough(counter) };
  }
  Object.assign(globalThis, {
    Uint8Array: new Proxy(Bytes, { construct: allocate }),
    DecompressionStream: new Proxy(Unpacker, { construct: unpack }),
  });
  // PDF.js passes over a stream that fails, so the refusal is thrown again here.
  return use().finally(() => {
    Object.assign(globalThis, { Uint8Array: Bytes, DecompressionStream: Unpacker });
    check(0);
  });
}
