// Which stored program a request means, and whether the agent may write it.

import { AnyrtError } from "../../base/errors.ts";
import { nearest } from "../../base/nearest.ts";
import { NAME_RULE, parseSpec } from "../../language/program/spec.ts";
import { addressOf, type ObjectAddress, objectExists, readValue } from "../../spaces/objects.ts";
import { spaceId } from "../../spaces/spaces.ts";
import type { Db } from "../../store/schema.ts";
import { HOST_PROGRAM_NAME, HOST_PROGRAM_SPEC, type ProgramValue, quoted } from "../entries.ts";
import { reachableSpace } from "../resolve.ts";
import { programsIn, type View } from "../view.ts";

export interface Place {
  /** The name of the working space or of an overlay. */
  space: string;
  /** `name@vN`. */
  name: string;
  address: ObjectAddress;
}

/** An alias in `spec` counts over `space`. The program need not exist. */
export function placeOf(view: View, space: string, spec: string): Place {
  const parts = parseSpec(spec);
  if (!parts) {
    const message = `${quoted(spec)} is not a valid program name. Write name@vN, where the name ${NAME_RULE}.`;
    throw new AnyrtError("invalid_spec", message);
  }
  if (parts.version === undefined) {
    throw new AnyrtError("invalid_spec", `${quoted(spec)} has no version. Write ${spec}@v1, or another N.`);
  }
  const given = reachableSpace(view, space);
  const found = parts.alias === undefined ? given : reachableSpace(view, parts.alias);
  const name = `${parts.name}@v${parts.version}`;
  return { space: found, name, address: addressOf(spaceId(found), "program", name) };
}

/** Where `use(spec)` finds it. Failing that, the working space, which may have it as deleted. */
export async function findPlace(view: View, spec: string): Promise<Place> {
  for (const space of [view.space, ...view.overlays]) {
    const place = placeOf(view, space, spec);
    if (await objectExists(view.db, place.address)) return place;
  }
  return placeOf(view, view.space, spec);
}

export function assertInWorkingSpace(view: View, { space }: Place): void {
  if (space === view.space) return;
  const message = `The overlay "${space}" is read-only: only a deploy changes it. Programs are saved in "${view.space}".`;
  throw new AnyrtError("read_only", message);
}

/** The rules for the agent. A person may also shadow an overlay's program. */
export async function assertWritable(view: View, place: Place): Promise<void> {
  const { name } = place;
  assertInWorkingSpace(view, place);
  if (name.startsWith(`${HOST_PROGRAM_NAME}@`)) {
    const reason = `${HOST_PROGRAM_SPEC} holds the host's own tools`;
    const message = `The name "${HOST_PROGRAM_NAME}" is reserved: ${reason}. Choose another.`;
    throw new AnyrtError("invalid_spec", message);
  }
  for (const overlay of view.overlays) {
    if (!(await objectExists(view.db, addressOf(spaceId(overlay), "program", name)))) continue;
    throw new AnyrtError(
      "overlay_spec",
      `${name} belongs to the overlay "${overlay}", and only a person may shadow it or change its shadow. ` +
        `Choose another name; your program can call use("${overlay}:${name}").`,
    );
  }
}

/** `undefined` if it was never saved, or is deleted. */
export async function storedAt(db: Db, { address }: Place): Promise<ProgramValue | undefined> {
  const value = await readValue(db, address);
  return value === undefined ? undefined : (JSON.parse(value) as ProgramValue);
}

export async function missing(view: View, { space, name }: Place): Promise<AnyrtError> {
  const elsewhere = await findPlace(view, name);
  if (elsewhere.space !== space && (await objectExists(view.db, elsewhere.address))) {
    return new AnyrtError(
      "program_not_found",
      `No program ${name} in "${space}". It is in "${elsewhere.space}".`,
    );
  }
  const near = nearest(
    name,
    (await programsIn(view, space)).map((program) => program.name),
  );
  const hint = near.length > 0 ? ` Nearest: ${near.join(", ")}.` : "";
  return new AnyrtError("program_not_found", `No program ${name} in "${space}".${hint}`);
}
