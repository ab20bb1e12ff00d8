import { AnyrtError } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import { choices, shown } from "../../base/strict.ts";
import type { Client } from "../../client/client.ts";
import type { Space } from "../../spaces/spaces.ts";
import type { Db } from "../../store/schema.ts";
import type { Command } from "../command.ts";
import { wholeNumber } from "../flags.ts";
import type { Invocation } from "../invocation.ts";

const PROGRESS_EVERY_MS = 5000;

export function addSpaceIndex(space: Command): void {
  space
    .command("search")
    .description("find objects by their words or meaning")
    .argument("<space>", "its name or id")
    .argument("<query...>", "any text")
    .option("--type <xKey>", "only objects of this type")
    .option("--limit <n>", "the most hits (default: 10)", wholeNumber)
    .does(printHits);
  space
    .command("reindex")
    .description("build the search indexes again, and embed their text if there is an embedding model")
    .argument("[space]", "its name or id (default: every space)")
    .option("--missing", "keep what is there, and add only what is not")
    .does(reindex);
}

async function printHits(
  cli: Invocation,
  name: string,
  words: string[],
  flags: { type?: string; limit?: number },
): Promise<void> {
  const { hits, notice } = await search(cli, name, words.join(" "), flags);
  if (notice) cli.log(notice);
  if (hits.length === 0) return cli.confirm(hits, "Nothing matches.");
  const texts = hits.map((hit) => `${hit.name}  (${hit.type} ${hit.id})\n  ${hit.snippet}`.trimEnd());
  cli.answer(hits, texts.join("\n"));
}

async function reindex(
  cli: Invocation,
  name: string | undefined,
  flags: { missing?: boolean },
): Promise<void> {
  const system = await cli.system();
  const { store, search } = system;
  const { signal } = cli;
  const all = await allSpaces(store.db);
  const reports = [];
  let shownAt = Date.now();
  for (const space of name === undefined ? all : [pick(all, name)]) {
    const progress = (done: number, total: number): void => {
      if (Date.now() - shownAt < PROGRESS_EVERY_MS) return;
      shownAt = Date.now();
      cli.log(`${space.name}: embedded ${grouped(done)} of ${grouped(total)} passages`);
    };
    const work = system.work.begin(space.name, signal);
    if (!flags.missing) await search.drop({ space: space.name });
    const report = { space: space.name, passages: 0, embedded: 0, refused: 0 };
    for (const collection of search.collectionsOf(space)) {
      const counts = await search.complete(collection, { work, progress }).catch((error: unknown) => {
        if (!signal.aborted && !(error instanceof AnyrtError)) throw error;
        const { code, message } =
          error instanceof AnyrtError ? error : { code: "cancelled", message: "Stopped." };
        const again = `anyrt space reindex ${space.name} --missing`;
        throw new AnyrtError(code, `${message} What was done is kept, and \`${again}\` goes on from there.`);
      });
      for (const key of ["passages", "embedded", "refused"] as const) report[key] += counts[key];
    }
    if (report.refused > 0) {
      cli.log(
        `${space.name}: the model refused ${grouped(report.refused)} of the passages. Words still find them.`,
      );
    }
    reports.push(report);
  }
  cli.printList(reports, ["SPACE", "PASSAGES", "EMBEDDED"], (it) => [
    it.space,
    grouped(it.passages),
    grouped(it.embedded),
  ]);
}

async function search(
  cli: Invocation,
  name: string,
  query: string,
  flags: { type?: string; limit?: number },
): ReturnType<Client["spaces"]["search"]> {
  const { client, system } = await cli.open();
  if (client) {
    const [first = "", owned] = name.split("/");
    const isWorking = (await client.workspaces()).some((space) => space.name === first);
    return isWorking
      ? client.workspace(first).spaces.search(owned ?? first, query, flags)
      : client.spaces.search(name, query, flags);
  }
  const { searchObjects } = await import("../../spaces/search/objects.ts");
  const { db } = system.store;
  const space = pick(await allSpaces(db), name);
  return searchObjects({ db, index: system.search }, space, {
    ...flags,
    query,
    work: system.work.begin(space.name, cli.signal),
  });
}

function allSpaces(db: Db): Promise<Space[]> {
  return db.selectFrom("spaces").selectAll().orderBy("position").execute();
}

/** A space that belongs to home also has the short name that an import gave it. */
function pick(spaces: Space[], given: string): Space {
  const space =
    spaces.find(({ id, name }) => id === given || name === given) ??
    spaces.find(({ name }) => name === `home/${given}`);
  if (space) return space;
  const names = spaces.map(({ name }) => name);
  throw new AnyrtError("space_not_found", `No space ${shown(given)}. There are: ${choices(given, names)}.`);
}
