import type { Checker } from "../../language/check/checker.ts";
import type { ProgramText } from "../../language/check/request.ts";
import { CONTENT_PRICES } from "../../work/prices.ts";
import type { Work } from "../../work/work.ts";
import { HOST_PROGRAM_SPEC, type ProgramValue } from "../entries.ts";
import { entriesIn, type View } from "../view.ts";
import { charactersIn } from "./edits.ts";
import type { Place } from "./place.ts";

const MAX_HINTS = 10;

interface Checking {
  checker: Checker;
  work: Work;
  /** Ends the check. */
  signal: AbortSignal;
}

/** The type errors of a stored program, each as `file:line: message`. */
export async function typeHints(
  view: View,
  place: Place,
  { checker, work, signal }: Checking,
): Promise<string[]> {
  const programs: Record<string, ProgramText> = {};
  for (const space of [view.space, ...view.overlays]) {
    for (const { name, value } of await entriesIn(view, space, "program")) {
      await work.pause();
      const { entry, sources } = JSON.parse(value) as ProgramValue;
      programs[`${space}:${name}`] = { entry, sources };
      programs[name] ??= { entry, sources };
    }
  }
  const loadable = [...Object.keys(programs), HOST_PROGRAM_SPEC];
  work.charge(charactersIn(programs[place.name]?.sources ?? {}) * CONTENT_PRICES.compiledCharacter);
  const faults = await checker.check(
    { programs, targets: [place.name], loadable },
    { space: view.space, signal },
  );
  const hints = faults.slice(0, MAX_HINTS).map(({ file, line, message }) => `${file}:${line}: ${message}`);
  return faults.length > MAX_HINTS ? [...hints, `… and ${faults.length - MAX_HINTS} more.`] : hints;
}
