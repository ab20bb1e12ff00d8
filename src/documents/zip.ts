import { zipSync } from "fflate";
import { AnyrtError } from "../base/errors.ts";
import { numbered, safePath } from "../base/file-names.ts";
import { shown } from "../base/strict.ts";
import { DOCUMENT_PRICES } from "../work/prices.ts";
import type { Meter } from "../work/task.ts";
import { Archive } from "./archive.ts";
import { kindOf, type Source, unsupported } from "./source.ts";

export interface Packed {
  name: string;
  content: Uint8Array;
}

/** What macOS adds to each archive that it makes. */
const FINDER_DATA = /^__MACOSX\/|(^|\/)\.DS_Store$/;

/** No name leads out of the folder that it is unpacked in, and none is lost to another that differs only in case. */
export function zip(files: Packed[], meter: Meter): Uint8Array {
  const taken = new Set<string>();
  const entries = files.map(({ name: given, content }) => {
    meter.charge(DOCUMENT_PRICES.entry + content.length * DOCUMENT_PRICES.packedByte);
    const path = safePath(given);
    // fflate keeps the entries as the keys of a plain object.
    if (path === "__proto__") throw new AnyrtError("invalid_input", `Give ${shown(given)} another name.`);
    let name = path;
    for (let copy = 2; taken.has(name.toLowerCase()); copy++) name = numbered(path, copy);
    taken.add(name.toLowerCase());
    return [name, content] as const;
  });
  return zipSync(Object.fromEntries(entries));
}

export async function unzip(source: Source, meter: Meter): Promise<Packed[]> {
  if (kindOf(source) !== "zip") throw unsupported(source, "is not a zip file. Only those can be unpacked.");
  const archive = await Archive.open(source, meter);
  const files: Packed[] = [];
  for (const { name, entry } of archive.entries) {
    if (!FINDER_DATA.test(name)) files.push({ name: safePath(name), content: await archive.read(entry) });
  }
  return files;
}
