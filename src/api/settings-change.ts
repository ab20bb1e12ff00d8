import { AnyrtError } from "../base/errors.ts";
import { IN_MEMORY } from "../base/home.ts";
import type { System } from "../runtime.ts";

/** Runs one change to the settings at a time. `folder` holds anyrt.yaml, and a home in memory has none. */
export function changeSettings(
  { home, inTurn, store }: System,
  change: (folder: string | undefined) => Promise<void>,
): Promise<void> {
  if (home === IN_MEMORY && store.cluster) {
    const cause = "This home has no folder for anyrt.yaml, so the change would not outlast this process.";
    throw new AnyrtError("invalid_argument", `${cause} Give it one, or change the option "config".`);
  }
  return inTurn.pass("anyrt.yaml", undefined, () => change(home === IN_MEMORY ? undefined : home));
}
