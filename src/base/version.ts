import { createRequire } from "node:module";
import { BUNDLING_ADVICE } from "./bundling.ts";
import { AnyrtError } from "./errors.ts";

export const version: string = readVersion();

function readVersion(): string {
  try {
    return (createRequire(import.meta.url)("../../package.json") as { version: string }).version;
  } catch (cause) {
    throw new AnyrtError("not_built", BUNDLING_ADVICE, { cause });
  }
}
