import type { Changes } from "../../releases/report.ts";
import type { Command } from "../command.ts";
import { wholeNumber } from "../flags.ts";
import type { Invocation } from "../invocation.ts";
import { oneLine } from "../text.ts";

const TARGET = ["--target <name>", 'an overlay\'s alias, or "home"'] as const;
const MAX_CHANGES_CHARS = 80;

interface Flags {
  target: string;
  limit?: number;
  from?: number;
  to?: number;
  release?: number;
}

export function addReleases(program: Command): void {
  const releases = program.command("releases").description("list and compare what deploys have released");
  releases
    .command("ls", { isDefault: true })
    .description("list the releases, newest first")
    .option(...TARGET)
    .option("--limit <n>", "how many of each target (default: 20)", wholeNumber)
    .does(list);
  releases
    .command("diff")
    .description("compare two releases")
    .requiredOption(...TARGET)
    .option("--from <n>", "the first (default: the one that was live before the second)", wholeNumber)
    .option("--to <n>", "the second (default: the newest)", wholeNumber)
    .does(diff);
  releases
    .command("discard")
    .description("end the staging of a release")
    .requiredOption(...TARGET)
    .does(discard);
  program
    .command("promote")
    .description("make the staged release live")
    .requiredOption(...TARGET)
    .option("--release <n>", "refuse if another one is staged by now", wholeNumber)
    .does(promote);
  program
    .command("rollback")
    .description("go back to an earlier release, whole")
    .requiredOption(...TARGET)
    .option("--to <n>", "the release (default: the one that was live before this one)", wholeNumber)
    .does(rollback);
}

/** Returns their count, in words. */
export function printChanges(cli: Invocation, { added, updated, removed, unchanged }: Changes): string {
  for (const [verb, names] of Object.entries({ added, updated, removed })) {
    for (const name of names) cli.print(`${verb.padEnd(7)}  ${name}`);
  }
  return `${added.length + updated.length + removed.length} changed, ${unchanged.length} unchanged`;
}

async function list(cli: Invocation, flags: Partial<Flags>): Promise<void> {
  cli.printList(
    await (await cli.runtime()).releases.list(flags),
    ["TARGET", "RELEASE", "STATE", "MADE", "BY", "CHANGES"],
    ({ target, number, state, createdAt, kind, origin, added, updated, removed }) => {
      const changes = [...added.map((name) => `+${name}`), ...updated, ...removed.map((name) => `-${name}`)];
      const by = origin === undefined ? kind : `${kind} ${kind === "rollback" ? "to" : "of"} ${origin}`;
      const made = createdAt.replace(/\.\d+/, "");
      return [target, String(number), state, made, by, oneLine(changes.join(" "), MAX_CHANGES_CHARS)];
    },
    'No releases. "anyrt deploy" makes one.',
  );
}

async function diff(cli: Invocation, { target, ...numbers }: Flags): Promise<void> {
  const found = await (await cli.runtime()).releases.diff(target, numbers);
  if (cli.json) return cli.printJson(found);
  const counts = printChanges(cli, found);
  cli.print(
    `${found.diff}From ${found.from === undefined ? "nothing" : `release ${found.from}`} to ${found.to}: ${counts}.`,
  );
}

async function discard(cli: Invocation, { target }: Flags): Promise<void> {
  const { release } = await (await cli.runtime()).releases.discard(target);
  cli.answer({ release }, `Release ${release} of "${target}" is no longer staged.`);
}

async function promote(cli: Invocation, flags: Flags): Promise<void> {
  const report = await (await cli.runtime()).promote(flags);
  if (cli.json) return cli.printJson(report);
  const { target, origin, release } = report;
  cli.print(
    `Promoted release ${origin} of "${target}": ${printChanges(cli, report)}. It has release ${release}.`,
  );
}

async function rollback(cli: Invocation, flags: Flags): Promise<void> {
  const report = await (await cli.runtime()).rollback(flags);
  if (cli.json) return cli.printJson(report);
  const { target, origin, release } = report;
  cli.print(
    `Rolled "${target}" back to release ${origin}: ${printChanges(cli, report)}. It has release ${release}.`,
  );
}
