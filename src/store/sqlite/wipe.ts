import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { builtFile } from "../../base/paths.ts";

/** Runs `wiper.ts`. It may be ended at any point. */
export async function zeroUnusedBytes(file: string, signal: AbortSignal): Promise<void> {
  const program = fileURLToPath(builtFile("store/sqlite/wiper.js"));
  // What the application preloads into its own process has no business there.
  const env = { ...process.env, NODE_OPTIONS: "", ELECTRON_RUN_AS_NODE: "1" };
  await promisify(execFile)(process.execPath, [program, file], { env, signal }).catch((cause: unknown) => {
    signal.throwIfAborted();
    throw notWiped(Object(cause).stderr || messageOf(cause), cause);
  });
}

export function notWiped(reason: string, cause?: unknown): AnyrtError {
  const fix = "A runtime that stays open on this home tries again each minute, and so does `anyrt gc`.";
  const message = `What was erased is gone from the tables, and may still be in the home's files: ${reason}. ${fix}`;
  return new AnyrtError("not_wiped", message, { cause });
}
