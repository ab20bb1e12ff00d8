// Files as the host's own code has them: the web's `File` and `Blob`, with their content.

import { FileReference } from "../../base/file-reference.ts";
import { decodeWire, encodeWire, type WirePlatform } from "../../base/wire.ts";
import { requireFile } from "../../spaces/files.ts";
import { checkFileSize, putFile, readFile } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";

export class HostFiles {
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  /** At most `file.size` bytes, so that whoever has judged that size can rely on it. */
  async read(space: string, file: FileReference): Promise<Buffer> {
    await requireFile(this.store.db, space, file);
    return readFile(this.store.db, file, 0, file.size);
  }

  async load(space: string, file: FileReference): Promise<File> {
    return new File([(await this.read(space, file)) as Buffer<ArrayBuffer>], file.name, { type: file.type });
  }

  /** A file with no type gets the one that its name suggests. */
  async keep(space: string, blob: Blob): Promise<FileReference> {
    const name = blob instanceof File ? blob.name : "blob";
    checkFileSize(blob.size, name);
    const content = new Uint8Array(await blob.arrayBuffer());
    const type = blob.type || (await import("mime-types")).lookup(name) || "";
    return putFile(this.store, content, { name, type, space });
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
