import { existsSync } from "node:fs";
import { BUNDLING_ADVICE } from "./bundling.ts";
import { AnyrtError } from "./errors.ts";

/** The location of a build output. `src/` and `dist/` have the same depth, so this holds from both. */
export function builtFile(path: string): URL {
  return new URL(`../../dist/${path}`, import.meta.url);
}

/** The fix depends on where this code runs: in a clone, in an installed package, or in an application's bundle. */
export function missingFile(name: string, cause: unknown): AnyrtError {
  const error = (fix: string): AnyrtError =>
    new AnyrtError("not_built", `anyrt's ${name} is missing. ${fix}`, { cause });
  if (existsSync(builtFile("../scripts/build-kernel.ts"))) return error('Run "npm run build".');
  return error(existsSync(builtFile("../runtime/guest.d.ts")) ? "Install anyrt again." : BUNDLING_ADVICE);
}
