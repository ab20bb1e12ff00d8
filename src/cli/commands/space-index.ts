import { AnyrtError } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import type { Command } from "../command.ts";
import { wholeNumber } from "../flags.ts";
import type { Invocation } from "../invocation.ts";
import { spaceNamed } from "../spaces.ts";

const PROGRESS_EVERY_MS = 5000;

export function addSpaceIndex(space: Command): void {
  space
    .command("search")
    .description("find objects by their words or meaning")
    .argument("<space>", "its name or id")
    .argument("<query...>", "any text")
    .option("--type <xKey>", "only objects of this type")
    .option("--limit <n>", "the most hits (default: 10)", wholeNumber)
    .does(search);
  space
    .command("reindex")
    .description("build the search indexes again, and embed their text if there is an embedding model")
    .argument("[space]", "its name or id (default: every space)")
    .option("--missing", "keep what is there, and add only what is not")
    .does(reindex);
}

async function search(
  cli: Invocation,
  name: string,
  words: string[],
  flags: { type?: string; limit?: number },
): Promise<void> {
  const runtime = await cli.runtime();
  const { id, name: fullName, role } = await spaceNamed(runtime, name);
  // Every working space reaches the overlays.
  const owner = role === "overlay" ? runtime : runtime.workspace(fullName.replace(/\/.*/, ""));
  const { hits, notice } = await cli.unlessStopped(owner.spaces.search(id, words.join(" "), flags));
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
  const { search, store } = system;
  const { findSpace } = await import("../../spaces/spaces.ts");
  const runtime = await cli.runtime();
  const { signal } = cli;
  const spaces = name === undefined ? await runtime.spaces.all() : [await spaceNamed(runtime, name)];
  const reports = [];
  let shownAt = Date.now();
  for (const space of spaces) {
    const stored = await findSpace(store.db, space.name);
    if (!stored) continue;
    const progress = (done: number, total: number): void => {
      if (Date.now() - shownAt < PROGRESS_EVERY_MS) return;
      shownAt = Date.now();
      cli.log(`${space.name}: embedded ${grouped(done)} of ${grouped(total)} passages`);
    };
    const work = system.work.begin(space.name, signal);
    if (!flags.missing) await search.drop({ space: space.name });
    const report = { space: space.name, passages: 0, embedded: 0, refused: 0 };
    for (const collection of search.collectionsOf(stored)) {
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
