import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { shown, strict } from "../../base/strict.ts";
import { diffOf, type History, summariesOf } from "../../catalog/authoring/revisions.ts";
import type { View } from "../../catalog/view.ts";
import type { SkillSummary } from "../../client/types.ts";
import { readRevisions } from "../../spaces/atomic.ts";
import { spaceId } from "../../spaces/spaces.ts";
import { defineRoute, type Route, type Service } from "../route.ts";
import { time, whole } from "../schemas.ts";
import { findSkill, listSkills } from "../skills.ts";

const byName = z.object({ space: z.string(), name: z.string() });

const skillSchema = z.object({
  name: z.string(),
  space: z.string(),
  kind: z.enum(["system", "user"]),
  description: z.string(),
  shadowed: z.boolean(),
  objectId: z.string().optional(),
}) satisfies z.ZodType<SkillSummary>;

async function historyOf(view: View, skill: z.output<typeof byName>): Promise<History> {
  const { id } = await findSkill(view, skill);
  const revisions = await readRevisions(view.db, { spaceId: spaceId(skill.space), objectId: id });
  if (revisions.length > 0) return { name: skill.name, revisions, current: revisions.at(-1) };
  throw new AnyrtError(
    "revision_not_found",
    `${shown(skill.name)} was not deployed, so it has no revisions.`,
  );
}

export function skillRoutes({ system: { catalog, store } }: Service): Route[] {
  return [
    defineRoute({
      method: "GET",
      path: "/skills",
      summary: "List the skills of the working space and the overlays",
      access: "read",
      reply: z.array(skillSchema),
      handle: async ({ space }) => listSkills(await catalog.view(space)),
    }),
    defineRoute({
      method: "GET",
      path: "/skills/:space/:name",
      summary: "Get a skill's text",
      access: "read",
      params: byName,
      reply: z.object({ markdown: z.string() }),
      handle: async ({ space, params }) => ({
        markdown: (await findSkill(await catalog.view(space), params)).markdown,
      }),
    }),
    defineRoute({
      method: "GET",
      path: "/skills/:space/:name/revisions",
      summary: "List a deployed skill's revisions, oldest first",
      access: "read",
      params: byName,
      reply: z.array(z.object({ revision: z.int(), savedAt: time, current: z.boolean() })),
      handle: async ({ space, params }) => summariesOf(await historyOf(await catalog.view(space), params)),
    }),
    defineRoute({
      method: "GET",
      path: "/skills/:space/:name/diff",
      summary: "Compare two revisions of a deployed skill; by default, show the latest change",
      access: "read",
      params: byName,
      query: strict({ from: whole(1).optional(), to: whole(1).optional() }),
      reply: z.object({ diff: z.string() }),
      handle: async ({ space, params, query }) => ({
        diff: await diffOf(await historyOf(await catalog.view(space), params), query, store.work),
      }),
    }),
  ];
}
