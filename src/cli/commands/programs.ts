import type { Api } from "../../api/portable/api.ts";
import type { Command } from "../command.ts";
import { wholeNumber } from "../flags.ts";
import type { Invocation } from "../invocation.ts";
import { EXIT, type ExitStatus } from "../output.ts";
import { existingWorkspace } from "../spaces.ts";

const SPEC = "name@vN, or alias:name@vN";

interface Flags {
  revision?: number;
  force?: boolean;
}

export function addPrograms(program: Command): void {
  const programs = program
    .command("programs")
    .description("read, compare, restore and promote programs")
    .option("--space <name>", "the working space (default: home)");
  const about = (name: string, description: string): Command =>
    programs.command(name).description(description).argument("<spec>", SPEC);
  programs
    .command("ls")
    .description("list all programs, or the revisions of one")
    .argument("[spec]", SPEC)
    .does((cli, spec?: string) => (spec === undefined ? listPrograms(cli) : listRevisions(cli, spec)));
  about("show", "print a program's source")
    .option("--revision <n>", "an earlier revision", wholeNumber)
    .does(show);
  about("diff", "compare two revisions; by default, show the latest change")
    .argument("[from]", "a revision", wholeNumber)
    .argument("[to]", "a revision", wholeNumber)
    .does(diff);
  about("pull", "write a program into a folder that you deploy from")
    .argument("[dir]", "the folder that holds programs/", ".")
    .option("--revision <n>", "an earlier revision", wholeNumber)
    .option("--force", "replace files that have other text")
    .does(pull);
  about("restore", "save an earlier revision again; by default, undo the latest change")
    .option("--revision <n>", "the revision", wholeNumber)
    .does(restore);
  about("rm", "delete a program of the working space, and keep its revisions").does(remove);
}

async function programsOf(cli: Invocation): Promise<Api["programs"]> {
  return (await existingWorkspace(cli, "An overlay's program is named ALIAS:name@vN.")).programs;
}

async function listPrograms(cli: Invocation): Promise<void> {
  const programs = await programsOf(cli);
  cli.printList(await programs.list(), ["PROGRAM", "SPACE", "STATE", "SUMMARY"], (program) => {
    const { spec, space, anyTool, shadowed, unproven, summary } = program;
    const kind = anyTool ? "tool" : "program";
    return [spec, space, shadowed ? "shadowed" : unproven ? "unproven" : kind, summary];
  });
}

async function listRevisions(cli: Invocation, spec: string): Promise<void> {
  const programs = await programsOf(cli);
  cli.printList(
    await programs.revisions(spec),
    ["REVISION", "SAVED", "BY", ""],
    ({ revision, savedAt, runId = "deploy", current }) => [
      `${revision}`,
      savedAt,
      runId,
      current ? "current" : "",
    ],
  );
}

async function show(cli: Invocation, spec: string, { revision }: Flags): Promise<void> {
  const programs = await programsOf(cli);
  const text = await programs.get(spec, revision);
  if (cli.json) return cli.printJson(text);
  if (text.deleted) cli.log(`${text.spec} is deleted. This is its revision ${text.revision}.`);
  cli.print(text.source);
  for (const [path, source] of Object.entries(text.files)) cli.print(`\n==> ${path} <==\n${source}`);
}

async function diff(cli: Invocation, spec: string, from?: number, to?: number): Promise<void> {
  const programs = await programsOf(cli);
  const compared = await cli.unlessStopped(programs.diff(spec, from, to));
  if (compared.diff === "") cli.confirm(compared, "The revisions have the same text.");
  else cli.answer(compared, compared.diff);
}

async function pull(cli: Invocation, spec: string, dir: string, flags: Flags): Promise<void> {
  const programs = await programsOf(cli);
  const { writeProgram } = await import("../../catalog/authoring/pull.ts");
  const text = await programs.get(spec, flags.revision);
  const sources = { [text.entry]: text.source, ...text.files };
  const files = await writeProgram(text.spec, { sources }, cli.path(dir), flags.force === true);
  cli.answer({ spec: text.spec, revision: text.revision, files }, files.join("\n"));
}

async function restore(cli: Invocation, spec: string, { revision }: Flags): Promise<ExitStatus> {
  const programs = await programsOf(cli);
  const saved = await cli.unlessStopped(programs.restore(spec, revision));
  cli.answer(saved, `Restored ${saved.spec} as revision ${saved.revision}.`);
  if (saved.hint) cli.log(saved.hint);
  return saved.ok ? EXIT.done : EXIT.failed;
}

async function remove(cli: Invocation, spec: string): Promise<void> {
  const programs = await programsOf(cli);
  await programs.remove(spec);
  cli.answer({ removed: spec }, `Deleted ${spec}.`);
}
