import type { Work } from "../work/work.ts";
import { chunk, putBlobs, readChunks } from "./blobs.ts";
import type { Db, Tx } from "./schema.ts";

const MAX_INLINE_CHARS = 2048;
const CHUNK_BYTES = 16 * 1024;

/** JSON whose long strings were moved to blobs, so that a source or a message is stored once. */
export interface Packed {
  json: string;
  blobs: Map<string, Uint8Array>;
}

type Holder = Record<string, unknown>;

/** `value` must have a shape of the host's making, with no key called `$chunks`: guest data goes in as text. */
export async function pack(value: unknown, work?: Work): Promise<Packed> {
  const long = longStringsIn(value, []);
  const blobs = new Map<string, Uint8Array>();
  if (long.length === 0) return { json: JSON.stringify(value), blobs };

  const references = new Map<string, { $chunks: string[] }>();
  for (const text of new Set(long)) {
    await work?.pause();
    // As JSON, because UTF-8 cannot hold a lone surrogate.
    const chunked = await chunk(Buffer.from(JSON.stringify(text)), CHUNK_BYTES, work);
    references.set(text, { $chunks: chunked.hashes });
    for (const [hash, data] of chunked.blobs) blobs.set(hash, data);
  }
  const json = JSON.stringify(value, (_key, item: unknown) =>
    typeof item === "string" ? (references.get(item) ?? item) : item,
  );
  return { json, blobs };
}

function longStringsIn(value: unknown, found: string[]): string[] {
  if (typeof value === "string" && value.length > MAX_INLINE_CHARS) found.push(value);
  if (typeof value === "object" && value !== null)
    for (const item of Object.values(value)) longStringsIn(item, found);
  return found;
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

/** The hashes of the blobs that packed JSON refers to. Inside a string, the quotes would be escaped. */
export function chunksIn(json: string): string[] {
  return [...json.matchAll(/\{"\$chunks":(\[[^\]]*\])/g)].flatMap(
    ([, list]) => JSON.parse(list as string) as string[],
  );
}
