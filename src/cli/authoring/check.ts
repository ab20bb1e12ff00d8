import { realpath } from "node:fs/promises";
import { basename, posix, resolve } from "node:path";
import { AnyrtError, type Fault, messageOf } from "../../base/errors.ts";
import { HOST_PROGRAM_SPEC } from "../../catalog/entries.ts";
import { compileSource, requireContent } from "../../catalog/source.ts";
import { createChecker } from "../../language/check/checker.ts";
import type { CheckRequest, TypeFault } from "../../language/check/request.ts";
import { checkAgents } from "../../releases/folder-agents.ts";
import { likelyTarget } from "../../releases/target.ts";
import type { System } from "../../runtime.ts";
import { writeEditorTypes } from "./editor-types.ts";
import { deployedPrograms, ownPrograms, withoutAliases } from "./programs.ts";

const TIMEOUT_MS = 300_000;
/** The validator and the checker each find these, and the validator says what to do. */
const FOUND_BY_BOTH = /^(Syntax error|Cannot find (module|name .node:))/;

interface CheckReport {
  programs: string[];
  /** `file` is a path from the folder. */
  faults: TypeFault[];
  warnings: string[];
}

export async function checkFolder(system: System, folder: string): Promise<CheckReport> {
  const { faults, warnings } = await validate(system, folder);
  const root = await realpath(folder);
  const own = await ownPrograms(root);
  const deployed = await deployedPrograms(system);
  const targets = Object.keys(own);
  const found = await checkTypes({
    programs: { ...deployed, ...withoutAliases(deployed), ...own },
    targets,
    root,
    loadable: [...targets, ...Object.keys(deployed), HOST_PROGRAM_SPEC],
  });
  const typed = found.filter(({ spec }) => spec === undefined);
  warnings.push(...found.flatMap((fault) => useWarnings(fault, targets, Object.keys(deployed))));
  await writeEditorTypes(root, own, deployed).catch((error: unknown) => warnings.push(messageOf(error)));
  return { programs: targets, faults: merged(faults, typed), warnings };
}

/** These are no faults, since the folder may be meant for another home, or for the working space. */
function useWarnings(
  { file, line, column, message, spec }: TypeFault,
  own: string[],
  deployed: string[],
): string[] {
  // With an alias, it may be the folder's own program under the name that the folder will get.
  if (spec === undefined || own.includes(spec.replace(/^.*:/, ""))) return [];
  const aliased = deployed.find((each) => each.endsWith(`:${spec}`));
  const needsAlias = `An overlay finds "${spec}" only among its own programs. Write use("${aliased}").`;
  return [`${file}:${line}:${column}: ${aliased ? needsAlias : message}`];
}

/** The folder may be meant for any target, so nothing is said of what would shadow it. */
async function validate(
  { catalog, agents }: System,
  source: string,
): Promise<{ faults: readonly Fault[]; warnings: string[] }> {
  try {
    const content = await compileSource(source, catalog.compile, { readme: true });
    requireContent(source, content);
    const target = await likelyTarget(catalog, content, basename(resolve(source)));
    const { faults, warnings } = await checkAgents(agents, content, { target });
    return { faults, warnings: [...content.warnings, ...warnings] };
  } catch (error) {
    if (error instanceof AnyrtError && error.faults) return { faults: error.faults, warnings: [] };
    throw error;
  }
}

async function checkTypes(request: CheckRequest): Promise<TypeFault[]> {
  const checker = createChecker(TIMEOUT_MS);
  try {
    return (await checker.check(request)).map((fault) => ({
      ...fault,
      file: posix.join("programs", fault.file),
    }));
  } finally {
    await checker.close();
  }
}

/** The validator knows only lines, so its faults have column 1 unless the checker found the same. */
function merged(validated: readonly Fault[], typed: TypeFault[]): TypeFault[] {
  const left = new Set(typed);
  const placed = validated.map(({ file, line, message }) => {
    const twin = typed.find(
      (other) => other.file === file && other.line === line && FOUND_BY_BOTH.test(other.message),
    );
    if (twin) left.delete(twin);
    return { file, line, column: twin?.column ?? 1, message };
  });
  return [...placed, ...left].sort(
    (a, b) => a.file.localeCompare(b.file) || a.line - b.line || a.column - b.column,
  );
}
