// JSON has no bytes and no files, so the API has a tag for each.

import type { StoredFile } from "../base/file-reference.ts";
import type { Transport } from "./transport.ts";

const TAG_LIKE = /^\$+(bytes|file)$/;
const BYTES_PER_CALL = 8192;

/** A file that the server has already. */
export class Uploaded {
  readonly file: StoredFile;

  constructor(file: StoredFile) {
    this.file = file;
  }
}

function base64Of(bytes: Uint8Array): string {
  let text = "";
  for (let start = 0; start < bytes.length; start += BYTES_PER_CALL) {
    text += String.fromCharCode(...bytes.subarray(start, start + BYTES_PER_CALL));
  }
  return btoa(text);
}

function upload(transport: Transport, body: Blob): Promise<StoredFile> {
  return transport.json("POST", "/files", {
    query: { name: body instanceof File ? body.name : "blob" },
    body,
  });
}

/** Uploads the files in `value`. A key of the user's that looks like a tag gets one more "$". */
export async function tagged(transport: Transport, value: unknown): Promise<unknown> {
  const files = new Map<Blob, StoredFile | undefined>();

  // `this[key]` is the value before its `toJSON`, which a Buffer has.
  function replace(this: Record<string, unknown>, key: string, item: unknown): unknown {
    const original = this[key];
    if (original instanceof Uint8Array) return { $bytes: base64Of(original) };
    if (original instanceof Uploaded) return { $file: original.file };
    if (original instanceof Blob) {
      files.set(original, files.get(original));
      return { $file: files.get(original) };
    }
    if (typeof item === "bigint") return String(item);
    if (typeof item !== "object" || item === null || !Object.keys(item).some((name) => TAG_LIKE.test(name)))
      return item;
    return Object.fromEntries(
      Object.entries(item).map(([name, inner]) => [TAG_LIKE.test(name) ? `$${name}` : name, inner]),
    );
  }

  const text = JSON.stringify(value, replace);
  if (files.size === 0) return text && JSON.parse(text);
  for (const file of files.keys()) files.set(file, await upload(transport, file));
  return JSON.parse(JSON.stringify(value, replace));
}
