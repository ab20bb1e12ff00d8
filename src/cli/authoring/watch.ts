import { stat } from "node:fs/promises";
import { relative, sep } from "node:path";
import { watch } from "chokidar";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import type { Invocation } from "../invocation.ts";

/** An editor's save, or a checkout, is several changes in quick succession. */
const QUIET_MS = 100;
const DEPLOYED = ["", "programs", "lib", "skills", "agents", "readme.md"];

/** Calls `work` now and after each change to what a deploy reads, one call at a time, until the command is stopped. */
export async function watchSource(
  cli: Invocation,
  source: string,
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
  watcher.on("error", (error) => cli.log(`Cannot watch: ${messageOf(error)}`));
  await new Promise<void>((resolve) => watcher.once("ready", resolve));

  let working = work().then(() => cli.log(`Watching ${source}. Ctrl-C stops.`)) as Promise<unknown>;
  let quiet: NodeJS.Timeout | undefined;
  watcher.on("all", () => {
    clearTimeout(quiet);
    quiet = setTimeout(() => {
      working = working.then(work);
    }, QUIET_MS);
  });
  await cli.untilStopped();
  clearTimeout(quiet);
  await watcher.close();
  await working;
}
