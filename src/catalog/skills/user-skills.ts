// Reads the `agent_skill` objects that a run can reach, whether the agent wrote them or a deploy did.

import { posix } from "node:path";
import { AnyrtError } from "../../base/errors.ts";
import { choices, shown } from "../../base/strict.ts";
import { decodeUtf8 } from "../../base/text.ts";
import { nameKey } from "../../spaces/link-targets.ts";
import { addressOf } from "../../spaces/objects.ts";
import { spaceId } from "../../spaces/spaces.ts";
import { readFile } from "../../store/files.ts";
import type { Tables } from "../../store/schema.ts";
import { markdownOf, SKILL_FILE, type SkillValue } from "../entries.ts";
import { triedIn, type View } from "../view.ts";

export interface UserSkill {
  id: string;
  space: string;
  name: string;
  description: string;
}

interface WholeSkill extends UserSkill {
  markdown: string;
  /** The paths of the files beside it. */
  files: string[];
}

/** By space, then by name. A deployed skill's id derives from its name, so the first space shadows the others. */
export async function userSkills(view: View): Promise<UserSkill[]> {
  const skills = new Map<string, UserSkill>();
  for (const space of [view.space, ...view.overlays]) {
    const rows = await listedIn(view, space);
    rows.sort((a, b) => ((a.name === b.name ? a.id < b.id : a.name < b.name) ? -1 : 1));
    for (const { id, name, properties } of rows.filter((row) => !skills.has(row.id))) {
      const { description } = JSON.parse(properties) as { description?: unknown };
      skills.set(id, { id, space, name, description: typeof description === "string" ? description : "" });
    }
  }
  return [...skills.values()].filter(({ name }) => view.only?.hasSkill(name) ?? true);
}

type SkillRow = Pick<Tables["objects"], "id" | "name" | "properties" | "markdown" | "files" | "value">;

/** The rows that a tried release's skills will have once it is live. */
function triedRows(view: View, space: string): SkillRow[] | undefined {
  return triedIn(view, space, "agent_skill")?.map(({ type, name, value }) => {
    const { properties, markdown, files } = JSON.parse(value) as SkillValue;
    const { objectId: id } = addressOf(spaceId(space), type, name);
    return {
      id,
      name,
      value,
      markdown,
      properties: JSON.stringify(properties),
      files: JSON.stringify(files),
    };
  });
}

async function listedIn(view: View, space: string): Promise<Pick<SkillRow, "id" | "name" | "properties">[]> {
  const stored = view.db
    .selectFrom("objects")
    .select(["id", "name", "properties"])
    .where("space_id", "=", spaceId(space))
    .where("type", "=", "agent_skill")
    .where("deleted", "=", 0);
  return triedRows(view, space) ?? stored.execute();
}

async function bodyOf(
  view: View,
  { space, id }: UserSkill,
): Promise<Pick<SkillRow, "markdown" | "files" | "value">> {
  const stored = view.db
    .selectFrom("objects")
    .select(["markdown", "files", "value"])
    .where("space_id", "=", spaceId(space))
    .where("id", "=", id);
  return triedRows(view, space)?.find((row) => row.id === id) ?? stored.executeTakeFirstOrThrow();
}

/** With a path: that file, as text if it is text, and else as bytes. */
export async function readSkill(
  view: View,
  wanted: string,
  path?: string,
): Promise<WholeSkill | string | Uint8Array> {
  const skill = pick(await userSkills(view), wanted);
  const row = await bodyOf(view, skill);
  const files = JSON.parse(row.files) as SkillValue["files"];
  const paths = files.map(({ name }) => name);
  if (path === undefined) return { ...skill, markdown: row.markdown, files: paths };

  const name = posix.normalize(path.replaceAll("\\", "/")).normalize();
  const file = files.find((each) => each.name === path || each.name === name);
  if (!file && name.toLowerCase() === SKILL_FILE.toLowerCase()) {
    return row.value === null ? row.markdown : markdownOf(row.value);
  }
  if (!file) {
    const message = `The skill ${shown(skill.name)} has no file ${shown(path)}. It has: ${choices(name, paths)}.`;
    throw new AnyrtError("file_not_found", message);
  }
  const bytes = await readFile(view.db, file);
  const text = decodeUtf8(bytes);
  return text === undefined || text.includes("\0") ? new Uint8Array(bytes) : text;
}

function pick(skills: UserSkill[], wanted: string): UserSkill {
  const byId = skills.find(({ id }) => id === wanted);
  if (byId) return byId;
  const key = nameKey(wanted);
  const named = skills.filter(({ name }) => nameKey(name) === key);
  if (named.length > 1) {
    const ids = named.map(({ id, space }) => `${id} (${space})`);
    const message = `Several skills are named ${shown(wanted)}. Give one of the ids: ${choices(wanted, ids)}.`;
    throw new AnyrtError("ambiguous_skill", message);
  }
  if (named[0]) return named[0];
  const names = skills.map(({ name }) => name);
  throw new AnyrtError("skill_not_found", `No skill ${shown(wanted)}. There are: ${choices(wanted, names)}.`);
}
