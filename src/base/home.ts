import { homedir } from "node:os";
import { join, resolve } from "node:path";

export const IN_MEMORY = ":memory:";

export type Env = Readonly<Record<string, string | undefined>>;

/** The home that is given, else `ANYRT_HOME`, else `~/.anyrt`. */
export function homeOf(given: string | undefined, env: Env, cwd: string = ""): string {
  const home = given || env.ANYRT_HOME || join(homedir(), ".anyrt");
  // A shell leaves the tilde alone in `--home=~/x`, and so do env files.
  return home === IN_MEMORY
    ? home
    : resolve(
        cwd,
        home.replace(/^~(?=$|[/\\])/, () => homedir()),
      );
}

/** The URL that is given, else `ANYRT_DATABASE_URL`, which a home in memory does not heed. */
export function databaseUrlOf(given: string | undefined, home: string, env: Env): string | undefined {
  return given ?? (home === IN_MEMORY ? undefined : env.ANYRT_DATABASE_URL?.trim() || undefined);
}
