import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { shown, strict } from "../../base/strict.ts";
import { diffOf, type History, summariesOf } from "../../catalog/authoring/revisions.ts";
import { markdownOf } from "../../catalog/entries.ts";
import type { View } from "../../catalog/view.ts";
import { readRevisions } from "../../spaces/atomic.ts";
import { spaceId } from "../../spaces/spaces.ts";
import { defineOperation } from "../operation.ts";
import { revision, revisionsSchema } from "../schemas.ts";

const SKILL_TYPES = ["system_skill", "agent_skill"];

const byName = strict({ space: z.string(), name: z.string() });

const skillSchema = z.object({
  name: z.string(),
  space: z.string(),
  kind: z
    .enum(["system", "user"])
    .describe("A system skill is part of the prompt. A user skill is loaded when needed."),
  description: z.string(),
  shadowed: z.boolean().describe("A space that is searched earlier has one of the same name."),
  objectId: z.string().optional().describe("It is an ordinary object of its space. Absent: it was deployed."),
});

type SkillSummary = z.output<typeof skillSchema>;

export const list = defineOperation({
  name: "skills.list",
  summary: "List the skills of the working space and the overlays",
  http: "GET /skills",
  access: "read",
  output: z.array(skillSchema),
  run: async (_, { system, space }) => listSkills(await system.catalog.view(space)),
});

export const get = defineOperation({
  name: "skills.get",
  summary: "Get a skill's text",
  http: "GET /skills/:space/:name",
  access: "read",
  envelope: "markdown",
  args: ["space", "name"],
  input: byName,
  output: z.string(),
  run: async (skill, { system, space }) =>
    (await findSkill(await system.catalog.view(space), skill)).markdown,
});

export const revisions = defineOperation({
  name: "skills.revisions",
  summary: "List a deployed skill's revisions, oldest first",
  http: "GET /skills/:space/:name/revisions",
  access: "read",
  args: ["space", "name"],
  input: byName,
  output: revisionsSchema,
  run: async (skill, { system, space }) =>
    summariesOf(await historyOf(await system.catalog.view(space), skill)),
});

export const diff = defineOperation({
  name: "skills.diff",
  summary: "Compare two revisions of a deployed skill; by default, show the latest change",
  http: "GET /skills/:space/:name/diff",
  access: "read",
  args: ["space", "name", "from", "to"],
  input: strict({ ...byName.shape, from: revision, to: revision }),
  output: z.object({ diff: z.string() }),
  async run({ from, to, ...skill }, { system, space }) {
    const history = await historyOf(await system.catalog.view(space), skill);
    return { diff: await diffOf(history, { from, to }, system.work.begin(space)) };
  },
});

/** In the order in which the spaces are searched. The id of a deployed skill derives from its name. */
async function listSkills({ db, space: working, overlays }: View): Promise<SkillSummary[]> {
  const seen = new Set<string>();
  const skills: SkillSummary[] = [];
  for (const space of [working, ...overlays]) {
    const rows = await db
      .selectFrom("objects")
      .select(["id", "type", "name", "properties", "value"])
      .where("space_id", "=", spaceId(space))
      .where("type", "in", SKILL_TYPES)
      .where("deleted", "=", 0)
      .orderBy("name")
      .execute();
    for (const { id, type, name, properties, value } of rows) {
      const description = z.string().catch("").parse(JSON.parse(properties).description);
      skills.push({
        name,
        space,
        kind: type === "system_skill" ? "system" : "user",
        description,
        shadowed: seen.has(id),
        objectId: value === null ? id : undefined,
      });
      seen.add(id);
    }
  }
  return skills;
}

async function findSkill(
  { db, space: working, overlays }: View,
  { space, name }: { space: string; name: string },
): Promise<{ id: string; markdown: string }> {
  const row = await db
    .selectFrom("objects")
    .select(["id", "value", "markdown"])
    .where("space_id", "=", spaceId(space))
    .where("type", "in", SKILL_TYPES)
    .where("name", "=", name)
    .where("deleted", "=", 0)
    .executeTakeFirst();
  if (row && [working, ...overlays].includes(space))
    return { id: row.id, markdown: row.value === null ? row.markdown : markdownOf(row.value) };
  throw new AnyrtError(
    "skill_not_found",
    `No skill ${shown(name)} in ${shown(space)}. "anyrt skills ls" lists them.`,
  );
}

async function historyOf(view: View, skill: z.output<typeof byName>): Promise<History> {
  const { id } = await findSkill(view, skill);
  const revisions = await readRevisions(view.db, { spaceId: spaceId(skill.space), objectId: id });
  if (revisions.length > 0) return { name: skill.name, revisions, current: revisions.at(-1) };
  throw new AnyrtError(
    "revision_not_found",
    `${shown(skill.name)} was not deployed, so it has no revisions.`,
  );
}
