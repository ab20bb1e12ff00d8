// Finds the bytes of a database file that belong to no row, and are not zero. The layout is that of
// https://www.sqlite.org/fileformat.html, for a file with pointer maps, which tell each page's use.

import { readSync } from "node:fs";

const USES = { root: 1, firstOverflow: 3, laterOverflow: 4, tree: 5 };
const TYPES = { innerIndex: 2, innerTable: 5, leafIndex: 10, leafTable: 13 };
/** The page with this byte is never used. */
const LOCK_BYTE = 2 ** 30;

export interface Range {
  /** In the file. */
  start: number;
  length: number;
}

/** Reads the file as it stands. While a checkpoint writes to it, a result may be wrong, and a read may throw. */
export class DatabaseFile {
  readonly pages: number;
  readonly #descriptor: number;
  readonly #pageBytes: number;
  readonly #usableBytes: number;
  readonly #zeros: Buffer;
  readonly #tree: Buffer;
  readonly #overflow: Buffer;
  readonly #map: { number: number; content: Buffer };

  constructor(descriptor: number) {
    const header = Buffer.alloc(100);
    readSync(descriptor, header, 0, header.length, 0);
    this.#descriptor = descriptor;
    this.#pageBytes = header.readUInt16BE(16) === 1 ? 65_536 : header.readUInt16BE(16);
    this.#usableBytes = this.#pageBytes - header.readUInt8(20);
    this.pages = header.readUInt32BE(28);
    const page = (): Buffer => Buffer.alloc(this.#pageBytes);
    [this.#zeros, this.#tree, this.#overflow] = [page(), page(), page()];
    this.#map = { number: 0, content: page() };
  }

  /** Of a b-tree's page, with the overflow pages of its cells. Any other page has none. */
  leftoversOf(number: number): Range[] {
    const use = this.#entryOf(number)?.use;
    if (use !== USES.root && use !== USES.tree) return [];
    const page = this.#read(number, this.#tree);
    const type = page.readUInt8(0);
    if (!Object.values(TYPES).includes(type)) throw damaged(number);
    const pointers = type === TYPES.innerIndex || type === TYPES.innerTable ? 12 : 8;
    const pointersEnd = pointers + 2 * page.readUInt16BE(3);
    const contentStart = page.readUInt16BE(5) || 65_536;

    // Nearly every page has old cell pointers after its current ones. They are no text, and not worth a write.
    let gap = pointersEnd;
    while (gap + 2 <= contentStart && isPointer(page.readUInt16BE(gap), this.#pageBytes)) gap += 2;
    const found = this.#ifUsed(number, page, gap, contentStart);
    for (let block = page.readUInt16BE(1); block !== 0; ) {
      const next = page.readUInt16BE(block);
      if (next !== 0 && next <= block) throw damaged(number);
      found.push(...this.#ifUsed(number, page, block + 4, block + page.readUInt16BE(block + 2)));
      block = next;
    }
    if (type === TYPES.innerTable) return found;
    for (let pointer = pointers; pointer < pointersEnd; pointer += 2)
      found.push(...this.#tailOf(number, type, page.readUInt16BE(pointer)));
    return found;
  }

  /** What follows a long cell's end in its last overflow page. */
  #tailOf(number: number, type: number, cell: number): Range[] {
    const [page, usable] = [this.#tree, this.#usableBytes];
    const { value: payload, end } = varintAt(page, type === TYPES.innerIndex ? cell + 4 : cell);
    const most = type === TYPES.leafTable ? usable - 35 : Math.floor(((usable - 12) * 64) / 255) - 23;
    if (payload <= most) return [];
    const least = Math.floor(((usable - 12) * 32) / 255) - 23;
    const filling = least + ((payload - least) % (usable - 4));
    const local = filling <= most ? filling : least;
    const start = type === TYPES.leafTable ? varintAt(page, end).end : end;

    let [parent, next] = [number, page.readUInt32BE(start + local)];
    for (let left = payload - local; ; left -= usable - 4) {
      const entry = this.#entryOf(next);
      const use = parent === number ? USES.firstOverflow : USES.laterOverflow;
      if (entry?.use !== use || entry.parent !== parent) throw damaged(next);
      const overflow = this.#read(next, this.#overflow);
      if (left <= usable - 4) return this.#ifUsed(next, overflow, 4 + left, usable);
      [parent, next] = [next, overflow.readUInt32BE(0)];
    }
  }

  #ifUsed(number: number, page: Buffer, from: number, to: number): Range[] {
    if (from > to || to > this.#usableBytes) throw damaged(number);
    if (page.compare(this.#zeros, from, to, from, to) === 0) return [];
    return [{ start: (number - 1) * this.#pageBytes + from, length: to - from }];
  }

  #entryOf(number: number): { use: number; parent: number } | undefined {
    const lockPage = LOCK_BYTE / this.#pageBytes + 1;
    const stride = Math.floor(this.#usableBytes / 5) + 1;
    const usual = Math.floor((number - 2) / stride) * stride + 2;
    const map = usual === lockPage ? usual + 1 : usual;
    if (number < 3 || number <= map || number > this.pages || number === lockPage) return undefined;
    if (this.#map.number !== map) this.#read(map, this.#map.content);
    this.#map.number = map;
    const at = 5 * (number - map - 1);
    return { use: this.#map.content.readUInt8(at), parent: this.#map.content.readUInt32BE(at + 1) };
  }

  #read(number: number, into: Buffer): Buffer {
    const bytes = readSync(this.#descriptor, into, 0, into.length, (number - 1) * this.#pageBytes);
    if (bytes < into.length) throw damaged(number);
    return into;
  }
}

/** Text would have to be tabs and line breaks to pass for one. */
function isPointer(value: number, pageBytes: number): boolean {
  return value > 0 && value < Math.min(pageBytes, 0x2000);
}

function varintAt(page: Buffer, start: number): { value: number; end: number } {
  let value = 0;
  for (let at = start; at < start + 8; at++) {
    const byte = page.readUInt8(at);
    value = value * 128 + (byte & 0x7f);
    if (byte < 0x80) return { value, end: at + 1 };
  }
  return { value: value * 256 + page.readUInt8(start + 8), end: start + 9 };
}

function damaged(page: number): Error {
  return new Error(`page ${page} of the database is not as SQLite writes one`);
}
