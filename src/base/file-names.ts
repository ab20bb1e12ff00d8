// A name that a model or a stranger chose ends up on a disk, in a terminal and in a page.

const MAX_NAME_CHARS = 100;
const MAX_NAME_BYTES = 240;
const ENDING = /\.[^./]{1,12}$/;
/** Control characters, those that turn the direction of text, and those that Windows refuses. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069<>:"|?*/\\]/gu;
const DEVICE = /^(?=(con|prn|aux|nul|com\d|lpt\d)\s*(\.|$))/i;

function safePart(given: string): string {
  const name = given.toWellFormed().normalize().replace(UNSAFE, "_").trim().replace(DEVICE, "_");
  const [ending = ""] = ENDING.exec(name) ?? [];
  const stem = [...name.slice(0, name.length - ending.length)].slice(0, MAX_NAME_CHARS - ending.length);
  while (new TextEncoder().encode(stem.join("") + ending).length > MAX_NAME_BYTES) stem.pop();
  return (stem.join("") + ending).replace(/[. ]+$/, "");
}

/** One name, with no folder, that is neither hidden nor read as a flag. */
export function safeName(given: string): string {
  return safePart((given.split(/[/\\]/).at(-1) ?? "").replace(/^[.\-\s]+/, "")) || "file";
}

/** A relative path that never goes up. */
export function safePath(given: string): string {
  return given.split(/[/\\]/).map(safePart).filter(Boolean).join("/") || "file";
}

/** The second copy of "bank.csv" is "bank (2).csv". */
export function numbered(name: string, copy: number): string {
  const [ending = ""] = ENDING.exec(name) ?? [];
  return copy === 1 ? name : `${name.slice(0, name.length - ending.length)} (${copy})${ending}`;
}
