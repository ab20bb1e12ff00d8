import type { Work } from "../work/work.ts";
import { chunk, putBlobs, readChunks } from "./blobs.ts";
import type { Db, Tx } from "./schema.ts";

const MAX_INLINE_CHARS = 2048;
const MAX_INLINE_ITEMS = 2000;
const PIECE_CHARS = 128 * 1024;
const CHUNK_BYTES = 16 * 1024;

/** JSON whose long strings and lists were moved to blobs, so that a source or a message is stored once. */
export interface Packed {
  json: string;
  blobs: Map<string, Uint8Array>;
  /** By the long part that each stands for. */
  references?: Map<unknown, { $chunks: string[] }>;
}

type Long = string | unknown[];
type Holder = Record<string, unknown>;

/**
 * `value` must have a shape of the host's making, with no key called `$chunks`: guest data goes in as text. It must not
 * change meanwhile. The long parts of `ahead` are not cut up again.
 */
export async function pack(value: unknown, work?: Work, ahead?: Packed): Promise<Packed> {
  const long = longPartsOf(value, []);
  const blobs = new Map(ahead?.blobs);
  if (long.length === 0) return { json: JSON.stringify(value), blobs };

  const references = new Map(ahead?.references);
  for (const part of new Set(long)) {
    if (references.has(part)) continue;
    await work?.pause();
    const chunked = await chunk(jsonOf(part), CHUNK_BYTES, work);
    references.set(part, { $chunks: chunked.hashes });
    for (const [hash, data] of chunked.blobs) blobs.set(hash, data);
  }
  return {
    json: JSON.stringify(value, (_key, item: unknown) => references.get(item) ?? item),
    blobs,
    references,
  };
}

function longPartsOf(holder: unknown, found: Long[]): Long[] {
  if (typeof holder !== "object" || holder === null) return found;
  for (const item of Object.values(holder)) {
    if (typeof item === "string" && item.length > MAX_INLINE_CHARS) found.push(item);
    else if (Array.isArray(item) && item.length > MAX_INLINE_ITEMS) found.push(item);
    else longPartsOf(item, found);
  }
  return found;
}

/** Text too is stored as JSON, because UTF-8 cannot hold a lone surrogate. What is large is made only as it is read. */
function jsonOf(part: Long): Uint8Array | Generator<Uint8Array> {
  if (typeof part !== "string") return piecesOfList(part);
  return part.length > PIECE_CHARS ? piecesOfText(part) : Buffer.from(JSON.stringify(part));
}

/** A pair of surrogates that is cut in two becomes two escapes, which are read as the pair. */
function* piecesOfText(text: string): Generator<Uint8Array> {
  for (let start = 0; start < text.length; start += PIECE_CHARS) {
    const quoted = JSON.stringify(text.slice(start, start + PIECE_CHARS));
    yield Buffer.from(quoted.slice(start === 0 ? 0 : 1, -1));
  }
  yield Buffer.from('"');
}

function* piecesOfList(list: unknown[]): Generator<Uint8Array> {
  let text = "[";
  for (const [index, item] of list.entries()) {
    text += `${index > 0 ? "," : ""}${JSON.stringify(item)}`;
    if (text.length < CHUNK_BYTES) continue;
    yield Buffer.from(text);
    text = "";
  }
  yield Buffer.from(`${text}]`);
}

/** Stores the blobs for `owner`, and returns the text for the column. */
export async function putPacked(tx: Tx, owner: string, { json, blobs }: Packed): Promise<string> {
  await putBlobs(tx, owner, blobs);
  return json;
}

export async function unpack<Value>(db: Db, json: string): Promise<Value> {
  if (!json.includes('"$chunks"')) return JSON.parse(json) as Value;
  const holes: { holder: Holder; key: string; hashes: string[] }[] = [];
  const value: unknown = JSON.parse(json, function (this: Holder, key, item: { $chunks?: string[] } | null) {
    if (item?.$chunks) holes.push({ holder: this, key, hashes: item.$chunks });
    return item;
  });
  for (const { holder, key, hashes } of holes)
    holder[key] = JSON.parse((await readChunks(db, hashes)).toString());
  return value as Value;
}

export function unpackedBytesOf(json: string): number {
  return json.length + chunksIn(json).length * CHUNK_BYTES;
}

/** The hashes of the blobs that packed JSON refers to. Inside a string, the quotes would be escaped. */
export function chunksIn(json: string): string[] {
  return [...json.matchAll(/\{"\$chunks":(\[[^\]]*\])/g)].flatMap(
    ([, list]) => JSON.parse(list as string) as string[],
  );
}
