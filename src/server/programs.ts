// A working space's programs, for the routes and for the command line on a home of its own.

import { workspaceOf } from "../api/workspace.ts";
import { AnyrtError } from "../base/errors.ts";
import { findPlace, type Place, placeOf, storedAt } from "../catalog/authoring/place.ts";
import {
  diffOf,
  entryOf,
  type History,
  readHistory,
  revisionOf,
  summariesOf,
  textOf,
} from "../catalog/authoring/revisions.ts";
import { remove } from "../catalog/authoring/save.ts";
import { visiblePrograms } from "../catalog/view.ts";
import type { Programs } from "../client/resources.ts";
import type { SavedProgram } from "../client/types.ts";
import { firstLineOf } from "../language/listing.ts";
import type { System } from "../runtime.ts";
import { spaceId } from "../spaces/spaces.ts";

export function programsOf(system: System, space: string, signal?: AbortSignal): Programs {
  const { catalog, store } = system;
  const find = async (spec: string): Promise<Place> => findPlace(await catalog.view(space), spec);
  const history = async (place: Place): Promise<History> => readHistory(await catalog.view(space), place);

  /** Through `programs@v1`, so that the text is validated and probed like any other save. */
  async function save(method: string, values: unknown[]): Promise<SavedProgram> {
    const kernel = await workspaceOf(system, { only: space }).kernel();
    const written = values.map((value) => JSON.stringify(value) ?? "undefined");
    const code = `await use("agent:programs@v1").${method}(${written.join(", ")})`;
    // A source of the greatest size grows when it is quoted.
    const sourceBytes = 2 * system.config.limits.sourceBytes;
    const result = await kernel.runCell(code, { signal, sourceBytes }).finally(() => kernel.close());
    if (result.status === "ok") return result.value as unknown as SavedProgram;
    if (result.status === "suspended") throw new AnyrtError("run_unfinished", result.digest);
    throw new AnyrtError(result.error.thrownCode ?? result.error.code, result.error.message);
  }

  return {
    async list() {
      const programs = await visiblePrograms(await catalog.view(space));
      return programs.map(({ name, space = "", facts, shadowed, unproven = false }) => ({
        spec: name,
        space,
        anyTool: facts.isTool,
        shadowed,
        unproven,
        summary: firstLineOf(facts.doc),
      }));
    },
    async deleted() {
      const rows = await store.db
        .selectFrom("objects")
        .select("name")
        .where("space_id", "=", spaceId(space))
        .where("type", "=", "program")
        .where("deleted", "=", 1)
        .orderBy("name")
        .execute();
      return rows.map(({ name }) => name);
    },
    async get(spec, revision) {
      const place = await find(spec);
      const found = await history(place);
      return { ...textOf(found, revision), space: place.space, entry: entryOf(revisionOf(found, revision)) };
    },
    revisions: async (spec) => summariesOf(await history(await find(spec))),
    async diff(spec, from, to) {
      const work = system.work.begin(space, signal);
      const place = await find(spec);
      return { spec: place.name, diff: await diffOf(await history(place), { from, to }, work) };
    },
    async save(spec, source, { baseRevision } = {}) {
      const place = placeOf(await catalog.view(space), space, spec);
      if (baseRevision || (await storedAt(store.db, place)))
        return save("update_program", [place.space, place.name, source, baseRevision]);
      return save("create_program", [place.space, { name: place.name, source }]);
    },
    async restore(spec, revision, { baseRevision } = {}) {
      const place = await find(spec);
      return save("restore_program", [place.space, place.name, revision, baseRevision]);
    },
    async remove(spec) {
      const place = await find(spec);
      await store.write(async (tx) => remove(tx, await catalog.view(space, tx), place));
    },
  };
}
