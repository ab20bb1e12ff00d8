import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import type { EvalOptions } from "../../api/portable/evals.ts";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import type { EvalReport } from "../../evals/reports/report.ts";
import type { Command } from "../command.ts";
import { repeated, wholeNumber } from "../flags.ts";
import type { Invocation } from "../invocation.ts";
import { EXIT, type ExitStatus } from "../output.ts";
import { withActivity } from "../views/activity.ts";
import { renderReport } from "../views/eval.ts";
import { junitOf } from "../views/junit.ts";
import { compile } from "./authoring.ts";
import { withModelFlags } from "./turns.ts";

type Flags = Omit<EvalOptions, "only"> & { case?: string[]; junit?: string };

export function addEval(program: Command): void {
  const evals = withModelFlags(program.command("eval"))
    .description("run the cases in a folder's evals/ with a model; exits with 1 if one fails")
    .argument("[dir]", "the folder, whose programs, skills and agents are under test (default: .)")
    .option("--everyday", "run the suite that ships with anyrt, in place of a folder")
    .option(
      "--target <name>",
      "the overlay that the folder replaces (default: the one with most of its names)",
    )
    .option("--staged <target>", "test this overlay's staged release, with the folder's cases")
    .option("--release <n>", "test this release of the target, with the folder's cases", wholeNumber)
    .option("--case <name>", "run only this case; may be repeated", repeated)
    .option("--repeat <n>", "run each case this often (default: 1)", wholeNumber)
    .option("--concurrency <n>", "how many run side by side (default: 4)", wholeNumber)
    .option("--suite <name>", "compare with the evals of this name (default: the folder's)")
    .option("--junit <file>", "also write the report as JUnit XML")
    .does(run);
  evals
    .command("add")
    .description("make a case of a turn, with its calls answered as they were")
    .argument("<run>", "the turn's id")
    .argument("[dir]", "the folder that holds evals/", ".")
    .option("--name <name>", "the case's (default: the first words of the question)")
    .does(add);
  evals
    .command("ls")
    .description("list evals, newest first")
    .option("--limit <n>", "how many (default: 20)", wholeNumber)
    .does(list);
  evals
    .command("show")
    .description("show an eval's report, with the cells of each run that failed")
    .argument("<id>", "its id")
    .does(show);
  evals.command("rm").description("remove an eval's report").argument("<id>", "its id").does(remove);
}

async function run(cli: Invocation, dir: string | undefined, flags: Flags): Promise<ExitStatus> {
  const { case: only, junit: _junit, ...terms } = flags;
  if (terms.everyday && dir !== undefined) cli.refuse("--everyday stands in place of a folder");
  cli.needsThread = true;
  const source = terms.everyday ? {} : await sourceOf(cli, cli.path(dir ?? "."), terms);
  const { evals } = await cli.runtime();
  const report = await withActivity(cli.io, ({ signal, onEvent }) =>
    evals.run({
      ...{ ...terms, ...source, only, signal },
      onProgress: ({ id: runId, suite: label, done, total }) =>
        onEvent?.({ type: "progress", runId, space: "", job: runId, label, done, total, state: "running" }),
    }),
  );
  await print(cli, report, { hasCells: false });
  return report.status === "passed" ? EXIT.done : EXIT.failed;
}

/** A server reads no path, so it is sent the cases and the compiled version. */
async function sourceOf(
  cli: Invocation,
  folder: string,
  { staged, release, suite }: Flags,
): Promise<Partial<EvalOptions>> {
  if (!cli.url) return { source: folder };
  const { EVALS, readCaseFiles } = await import("../../evals/cases/suite.ts");
  const files = Array.from(await readCaseFiles(folder), ([path, content]) => [`${EVALS}/${path}`, content]);
  const name = basename(resolve(folder));
  const compiled = (staged ?? release) === undefined ? await compile(folder) : undefined;
  return {
    files: Object.fromEntries(files),
    suite: suite ?? name,
    compiled: compiled && { ...compiled, source: name },
  };
}

async function print(cli: Invocation, report: EvalReport, terms: { hasCells: boolean }): Promise<void> {
  for (const warning of report.warnings) cli.log(`Warning: ${warning}`);
  if (cli.json || report.cases.length > 0 || !report.error) cli.answer(report, renderReport(report, terms));
  if (report.error) cli.log(`The eval stopped after ${report.done} of ${report.total} runs. ${report.error}`);
  const { junit } = cli.command.optsWithGlobals<Flags>();
  if (junit !== undefined) await write(cli.path(junit), junitOf(report));
}

async function write(file: string, content: string | Uint8Array): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content);
  } catch (cause) {
    throw new AnyrtError("unwritable_file", `Cannot write ${file}: ${messageOf(cause)}.`, { cause });
  }
}

async function add(cli: Invocation, runId: string, dir: string, flags: { name?: string }): Promise<void> {
  const { name, files, warnings } = await (await cli.runtime()).evals.caseOf(runId, flags);
  const paths = Object.keys(files).map((path) => join(dir, path));
  const outside = Object.keys(files).find(
    (path) => !path.startsWith("evals/") || /(^|[/\\])\.\.[/\\]/.test(path),
  );
  if (outside)
    throw new AnyrtError("invalid_reply", `The server names ${outside}, which is not below evals/.`);
  const taken = paths.find((path) => existsSync(cli.path(path)));
  if (taken)
    throw new AnyrtError("file_exists", `${taken} is there already. Choose another name with --name.`);
  for (const [path, content] of Object.entries(files))
    await write(
      cli.path(join(dir, path)),
      typeof content === "string" ? content : Buffer.from(content.base64, "base64"),
    );
  for (const warning of warnings) cli.log(`Warning: ${warning}`);
  cli.answer({ name, files: paths, warnings }, paths.map((path) => `created  ${path}`).join("\n"));
  if (!cli.json) cli.log("The case holds what the user and the tools said. Read it before you commit it.");
}

async function list(cli: Invocation): Promise<void> {
  const { suite, limit } = cli.command.optsWithGlobals<{ suite?: string; limit?: number }>();
  cli.printList(
    await (await cli.runtime()).evals.list({ suite, limit }),
    ["EVAL", "STARTED", "SUITE", "STATUS", "PASSED", "MODEL"],
    ({ id, startedAt, suite, status, passed, total, repeat, model = "" }) => [
      ...[id, startedAt.replace(/\.\d+/, ""), suite, status],
      ...[`${passed}/${total / repeat}`, model],
    ],
    "No evals. Try: anyrt eval --everyday",
  );
}

async function show(cli: Invocation, id: string): Promise<void> {
  await print(cli, await (await cli.runtime()).evals.get(id), { hasCells: true });
}

async function remove(cli: Invocation, id: string): Promise<void> {
  await (await cli.runtime()).evals.remove(id);
  cli.answer({ removed: id }, `Removed ${id}.`);
}
