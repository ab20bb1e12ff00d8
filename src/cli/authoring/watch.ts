import { once } from "node:events";
import { stat } from "node:fs/promises";
import { relative, sep } from "node:path";
import { watch } from "chokidar";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { log } from "../output.ts";

/** An editor's save, or a checkout, is several changes in quick succession. */
const QUIET_MS = 100;
const DEPLOYED = ["", "programs", "skills", "readme.md"];

/** Calls `work` now and after each change to what a deploy reads, one call at a time, until `signal` aborts. */
export async function watchSource(
  source: string,
  signal: AbortSignal,
  work: () => Promise<unknown>,
): Promise<void> {
  if (!(await stat(source).catch(() => undefined))?.isDirectory()) {
    throw new AnyrtError(
      "invalid_source",
      `${source} is not a folder. Give the folder that holds programs/.`,
    );
  }
  const watcher = watch(source, {
    ignoreInitial: true,
    ignored: (path) => {
      const parts = relative(source, path).split(sep);
      return !DEPLOYED.includes(parts[0]?.toLowerCase() ?? "") || parts.includes("node_modules");
    },
  });
  watcher.on("error", (error) => log(`Cannot watch: ${messageOf(error)}`));
  await new Promise<void>((resolve) => watcher.once("ready", resolve));

  let working = work().then(() => log(`Watching ${source}. Ctrl-C stops.`)) as Promise<unknown>;
  let quiet: NodeJS.Timeout | undefined;
  watcher.on("all", () => {
    clearTimeout(quiet);
    quiet = setTimeout(() => {
      working = working.then(work);
    }, QUIET_MS);
  });
  if (!signal.aborted) await once(signal, "abort");
  clearTimeout(quiet);
  await watcher.close();
  await working;
}
