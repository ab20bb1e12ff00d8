// Files as the host's own code has them: the web's `File` and `Blob`, with their content.

import { FileReference } from "../../base/file-reference.ts";
import { decodeWire, encodeWire, type WirePlatform } from "../../base/wire.ts";
import { requireFile } from "../../spaces/files.ts";
import { checkFileSize, MAX_FILE_BYTES, putFile, readRange } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { bytesOfBlob, collected } from "../../work/bytes.ts";

export class HostFiles {
  private readonly store: Store;

  /** An effect makes its own from `context.store`, so that its run pays. */
  constructor(store: Store) {
    this.store = store;
  }

  /** At most `file.size` bytes, so that whoever has judged that size can rely on it. */
  read(space: string, file: FileReference): Promise<Buffer> {
    return collected(this.pieces(space, file), Math.min(file.size, MAX_FILE_BYTES));
  }

  async *pieces(space: string, file: FileReference): AsyncGenerator<Buffer> {
    await requireFile(this.store.db, space, file);
    yield* readRange(this.store, file, 0, file.size);
  }

  /** A Blob copies the bytes that it is made of, and shares those of other Blobs. */
  async load(space: string, file: FileReference): Promise<File> {
    const blobs: Blob[] = [];
    for await (const piece of this.pieces(space, file)) blobs.push(new Blob([piece as Buffer<ArrayBuffer>]));
    return new File(blobs, file.name, { type: file.type });
  }

  async keep(space: string, blob: Blob): Promise<FileReference> {
    const name = blob instanceof File ? blob.name : "blob";
    checkFileSize(blob.size, name);
    return this.put(space, await bytesOfBlob(blob, this.store.work), { name, type: blob.type });
  }

  /** The type is spelt as a Blob has it. A file with none gets the one that its name suggests. */
  async put(
    space: string,
    content: Uint8Array,
    { name, type: given }: { name: string; type: string },
  ): Promise<FileReference> {
    const type = new Blob([], { type: given }).type || (await import("mime-types")).lookup(name) || "";
    return putFile(this.store, content, { name: name.toWellFormed(), type, space });
  }

  /** `value`, with a reference in place of each Blob that would cross the boundary in it. */
  async keepAllIn(space: string, value: unknown, maxChars: number): Promise<unknown> {
    const found: (Blob | FileReference)[] = [];
    const platform: WirePlatform = {
      toBase64: (bytes) => Buffer.from(bytes).toString("base64"),
      fromBase64: (text) => new Uint8Array(Buffer.from(text, "base64")),
      fileReference: (item) =>
        item instanceof Blob || item instanceof FileReference ? { index: found.push(item) - 1 } : undefined,
      fileFrom: (place) => kept.get(found[(place as { index: number }).index]),
    };
    const kept = new Map<unknown, FileReference>();
    let wire: string | undefined;
    try {
      wire = encodeWire(value, maxChars, platform);
    } catch {
      // Whoever encodes it next fails too, and knows what that means.
      return value;
    }
    if (!found.some((item) => item instanceof Blob)) return value;
    for (const item of new Set(found))
      kept.set(item, item instanceof Blob ? await this.keep(space, item) : item);
    return decodeWire(wire, platform);
  }
}
