// A caller reaches the spaces that a cell of its working space does, under the same names.

import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { strict } from "../../base/strict.ts";
import { createSpace, ownedName, reachableSpaces, shortName } from "../../spaces/access.ts";
import type { Space } from "../../spaces/spaces.ts";
import { removeSpace } from "../erasing/space.ts";
import { defineOperation } from "../operation.ts";

const spaceSchema = z
  .object({ id: z.string(), name: z.string(), role: z.enum(["working", "data", "overlay"]) })
  .meta({ id: "SpaceSummary" });

function summaryOf(space: Space): z.output<typeof spaceSchema> {
  return { id: space.id, name: shortName(space), role: space.role };
}

export const list = defineOperation({
  name: "spaces.list",
  summary: "List the working space, the spaces that belong to it, and the overlays",
  http: "GET /spaces",
  access: "read",
  output: z.array(spaceSchema),
  run: async (_, { system, space }) => (await reachableSpaces(system.store.db, space)).map(summaryOf),
});

export const workspaces = defineOperation({
  name: "workspaces",
  summary: "List the working spaces that the caller reaches",
  http: "GET /workspaces",
  access: "read",
  output: z.array(spaceSchema),
  async run(_, { system, caller: { only } }) {
    const all = system.store.db
      .selectFrom("spaces")
      .selectAll()
      .where("role", "=", "working")
      .orderBy("position");
    return (await (only === undefined ? all : all.where("name", "=", only)).execute()).map(summaryOf);
  },
});

export const all = defineOperation({
  name: "spaces.all",
  summary: "List every space that the caller reaches, in any working space, by its full name",
  http: "GET /all-spaces",
  access: "read",
  output: z.array(spaceSchema),
  async run(_, { system: { store }, caller: { only } }) {
    const spaces = await (only === undefined
      ? store.db.selectFrom("spaces").selectAll().orderBy("position").execute()
      : reachableSpaces(store.db, only));
    return spaces.map(({ id, name, role }) => ({ id, name, role }));
  },
});

export const create = defineOperation({
  name: "spaces.create",
  summary: "Make a space that belongs to the working space",
  http: "POST /spaces",
  access: "run",
  stores: true,
  args: ["name"],
  input: strict({ name: z.string() }),
  output: spaceSchema,
  run: async ({ name }, { system, space }) =>
    summaryOf(await system.store.write((tx) => createSpace(tx, space, name))),
});

export const remove = defineOperation({
  name: "removeSpace",
  summary:
    "Cancel a space's runs, remove it for good with all that belongs to it, and list the spaces that went",
  http: "DELETE /spaces/:space",
  access: "owner",
  args: ["space"],
  input: strict({ space: z.string().max(200).describe("A working space, an overlay, or OWNER/NAME.") }),
  output: z.array(z.string()),
  run({ space }, { system, caller: { only } }) {
    if (only === undefined || space.split("/")[0] === only) return removeSpace(system, space);
    const message = `Here a space has its full name, as in "${ownedName(only, space)}". For another, leave out the working space.`;
    throw new AnyrtError("invalid_argument", message);
  },
});
