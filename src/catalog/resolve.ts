import { AnyrtError } from "../base/errors.ts";
import { nearest } from "../base/nearest.ts";
import { parseSpec, type SpecParts } from "../language/program/spec.ts";
import { spaceId } from "../spaces/spaces.ts";
import {
  HOST_PROGRAM_SPEC,
  type HostProgram,
  type ProgramValue,
  quoted,
  type VisibleProgram,
} from "./entries.ts";
import { aliasOf, hasEntry, parseProgram, readEntry, type View, visiblePrograms } from "./view.ts";

type Resolved = { hostProgram: HostProgram } | { space: string; name: string };

/** Finds the program that `spec` means to a cell, or to a program of the space `from`. */
export async function resolve(view: View, spec: string, from: string = view.space): Promise<Resolved> {
  if (spec === HOST_PROGRAM_SPEC) return { hostProgram: requireHostProgram(view) };
  const parts = parseSpec(spec);
  const spaces = searchedSpaces(view, parts?.alias, from);
  if (parts?.version !== undefined) {
    const name = `${parts.name}@v${parts.version}`;
    for (const space of spaces.filter((each) => view.only?.mayUse(aliasOf(view, each), name) ?? true)) {
      if (await hasEntry(view, space, "program", name)) return { space, name };
    }
  }
  throw await notFound(view, spec, parts, spaces);
}

export async function readProgram(view: View, space: string, name: string): Promise<ProgramValue> {
  const value = await readEntry(view, space, "program", name);
  if (value !== undefined) return parseProgram(view, value);
  throw new AnyrtError(
    "program_not_found",
    `"${space}:${name}" was just removed. help() lists what there is.`,
  );
}

function requireHostProgram({ hostProgram, only }: View): HostProgram {
  if (hostProgram) return hostProgram;
  if (only) throw new AnyrtError("program_not_found", "There are no tools here. help() lists the programs.");
  throw new AnyrtError(
    "program_not_found",
    `"${HOST_PROGRAM_SPEC}" holds the tools that the host passes to openRuntime({ tools }), ` +
      "and this host passed none. help() lists the programs that there are.",
  );
}

/** The guest supplies `from`, so it is held to the view just as an alias is. */
function searchedSpaces(view: View, alias: string | undefined, from: string): string[] {
  if (alias === undefined && from === view.space) return [view.space, ...view.overlays];
  return [reachableSpace(view, alias ?? from)];
}

/** The name of the working space or overlay that has this name or id. */
export function reachableSpace(view: View, wanted: string): string {
  const reachable = [view.space, ...view.overlays];
  const found = reachable.includes(wanted) ? wanted : reachable.find((name) => spaceId(name) === wanted);
  if (found !== undefined) return found;
  const [near] = nearest(wanted, reachable, 1);
  throw new AnyrtError(
    "space_not_found",
    `No overlay or space ${quoted(wanted)}.${near ? ` Nearest: ${near}.` : ""} Programs are in: ${reachable.join(", ")}.`,
  );
}

async function notFound(
  view: View,
  spec: string,
  parts: SpecParts | undefined,
  spaces: string[],
): Promise<AnyrtError> {
  const programs = await visiblePrograms(view);
  const wanted = parts?.name ?? spec.replace(/^.*[:/]|@.*$/g, "").trim();
  const near = nearest(wanted, programs.map(nameWithoutVersion))
    .flatMap((name) => programs.filter((program) => nameWithoutVersion(program) === name))
    .slice(0, 5)
    .map(({ name, space }) => {
      if (space === undefined) return name;
      return spaces.includes(space) ? `${name} (${space})` : `${space}:${name}`;
    });

  const isConfined = parts?.alias === undefined && !spaces.includes(view.space);
  const where = isConfined
    ? ` in the overlay "${spaces[0]}", whose programs need an alias to reach another`
    : "";
  let problem = `No program ${quoted(spec)}${where}.`;
  if (!parts) problem = `${quoted(spec)} is not a program's spec. Write name@vN or alias:name@vN.`;
  else if (parts.version === undefined) problem = `${quoted(spec)} has no version. Write name@vN.`;
  const hint = near.length > 0 ? ` Nearest: ${near.join(", ")}.` : "";
  return new AnyrtError("program_not_found", `${problem}${hint} help() lists them all.`);
}

export function nameWithoutVersion({ name }: VisibleProgram): string {
  return name.slice(0, name.indexOf("@"));
}
