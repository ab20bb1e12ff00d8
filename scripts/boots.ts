import { readdirSync, readFileSync } from "node:fs";
import { inflateSync } from "node:zlib";
import { sha256 } from "../src/base/ids.ts";

export const BOOTS = new URL("../packages/kernel/boots/", import.meta.url);

export function bootIdOf(image: Uint8Array): string {
  return sha256(image).slice(0, 16);
}

/** The oldest first. */
export function pinnedBoots(): { id: string; deflated: Buffer }[] {
  return readdirSync(BOOTS).map((_, index) => {
    const deflated = readFileSync(new URL(`${index + 1}.deflate`, BOOTS));
    return { id: bootIdOf(inflateSync(deflated)), deflated };
  });
}
