// Reads a zip file. Each entry is held to its stated size and checksum, so the stated sizes bound the work.

import { isUtf8 } from "node:buffer";
import { crc32, createInflateRaw } from "node:zlib";
import { type Entry, fromBufferPromise, getFileNameLowLevel, type ZipFile } from "yauzl";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { MiB } from "../base/limits.ts";
import { grouped } from "../base/measure.ts";
import { shown } from "../base/strict.ts";
import { DOCUMENT_PRICES } from "../work/prices.ts";
import type { Meter } from "../work/task.ts";
import { bufferOf, damaged, locked, type Source, unsupported } from "./source.ts";

export const MAX_UNPACKED_BYTES = 256 * MiB;
const PIECE_BYTES = MiB;
const MAX_ENTRIES = 10_000;
const [STORED, DEFLATED] = [0, 8];

export class Archive {
  readonly source: Source;
  /** In the archive's order, with no folders. A name may come twice. */
  readonly entries: { name: string; entry: Entry }[] = [];
  private readonly byName = new Map<string, Entry>();
  private readonly zip: ZipFile;
  private readonly meter: Meter;

  private constructor(source: Source, zip: ZipFile, meter: Meter) {
    this.source = source;
    this.zip = zip;
    this.meter = meter;
  }

  static async open(source: Source, meter: Meter): Promise<Archive> {
    try {
      const zip = await fromBufferPromise(bufferOf(source.content), { decodeStrings: false });
      if (zip.entryCount > MAX_ENTRIES) throw tooLarge(source, `${grouped(MAX_ENTRIES)} entries`);
      const archive = new Archive(source, zip, meter);
      for await (const entry of zip.eachEntry()) archive.add(entry);
      const bytes = archive.entries.reduce((sum, { entry }) => sum + entry.uncompressedSize, 0);
      if (bytes > MAX_UNPACKED_BYTES) throw tooLarge(source, `${MAX_UNPACKED_BYTES / MiB} MiB when unpacked`);
      return archive;
    } catch (error) {
      throw error instanceof AnyrtError ? error : damaged(source, messageOf(error));
    }
  }

  /** The parts of an Office file are named without regard to case. */
  has(name: string): boolean {
    return this.byName.has(name.toLowerCase());
  }

  async *pieces(part: string | Entry): AsyncGenerator<Buffer> {
    const entry = typeof part === "string" ? this.byName.get(part.toLowerCase()) : part;
    if (!entry) throw damaged(this.source, `it lacks ${part}`);
    this.meter.charge(DOCUMENT_PRICES.entry + entry.uncompressedSize * DOCUMENT_PRICES.unpackedByte);
    let [checksum, bytes] = [0, 0];
    try {
      for await (const piece of await this.unpacked(entry)) {
        bytes += piece.length;
        if (bytes > entry.uncompressedSize) break;
        checksum = crc32(piece, checksum);
        yield piece;
      }
    } catch (error) {
      throw damaged(this.source, messageOf(error));
    }
    if (bytes !== entry.uncompressedSize) throw damaged(this.source, "a size is wrong");
    if (checksum !== entry.crc32) throw damaged(this.source, "a checksum is wrong");
  }

  async read(part: string | Entry): Promise<Buffer> {
    const pieces: Buffer[] = [];
    for await (const piece of this.pieces(part)) pieces.push(piece);
    return Buffer.concat(pieces);
  }

  /** yauzl would inflate 16 kB at a time, and each piece waits for a trip to another thread. */
  private async unpacked(entry: Entry): Promise<Iterable<Buffer> | AsyncIterable<Buffer>> {
    const { fileDataStart: start } = await this.zip.readLocalFileHeaderPromise(entry, { minimal: true });
    const stored = bufferOf(this.source.content).subarray(start, start + entry.compressedSize);
    if (entry.compressionMethod === STORED) return [stored];
    const chunkSize = Math.min(PIECE_BYTES, entry.uncompressedSize + 1024);
    return createInflateRaw({ chunkSize }).end(stored);
  }

  private add(entry: Entry): void {
    const { fileNameRaw: raw, generalPurposeBitFlag: flags, extraFields, compressionMethod } = entry;
    // macOS and Linux write UTF-8 and do not say so.
    const given = isUtf8(raw) ? raw.toString() : getFileNameLowLevel(flags, raw, extraFields, false);
    const name = given.replaceAll("\\", "/");
    if (name.endsWith("/")) return;
    if (entry.isEncrypted()) throw locked(this.source);
    if (compressionMethod !== STORED && compressionMethod !== DEFLATED)
      throw unsupported(
        this.source,
        "is packed by another method than Deflate. Ask for an ordinary zip file.",
      );
    this.entries.push({ name, entry });
    this.byName.set(name.toLowerCase(), entry);
  }
}

function tooLarge({ name }: Source, limit: string): AnyrtError {
  return new AnyrtError("too_large", `${shown(name)} has more than ${limit}. Ask for it in smaller parts.`);
}
