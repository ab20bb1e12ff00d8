// Reads the cases of a folder's `evals/`, and the files that they name.

import { stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { AnyrtError, type Fault, faultsError } from "../../base/errors.ts";
import { leavesOf } from "../../base/leaves.ts";
import { choices, shown } from "../../base/strict.ts";
import { parseYaml } from "../../base/yaml.ts";
import { SourceFiles } from "../../catalog/source-files.ts";
import { openExport } from "../../runs/replaying/export.ts";
import type { Db } from "../../store/schema.ts";
import { type Case, type CaseFiles, caseSchema } from "./case.ts";
import { Recording } from "./recording.ts";
import { treeOf } from "./tree.ts";

export const EVALS = "evals";

const MAX_FILE_MIB = 32;
const CASE_FILE = /^([^/]+)\.ya?ml$/i;
const RUN_ID = /^run_\w+$/;

export interface Suite {
  cases: Case[];
  warnings: string[];
}

export async function readCaseFiles(folder: string): Promise<CaseFiles> {
  if (!(await stat(join(folder, EVALS)).catch(() => undefined))?.isDirectory()) {
    const fix = 'Give the folder that holds evals/. "anyrt eval add RUN" makes a first case.';
    throw new AnyrtError("no_cases", `There is no folder ${join(folder, EVALS)}. ${fix}`);
  }
  const source = new SourceFiles(folder);
  const files: CaseFiles = new Map();
  const found = await source.list(EVALS);
  for (const { path, isFolder } of found) {
    if (isFolder) found.push(...(await source.list(path)));
    const bytes = isFolder ? undefined : await source.readBytes(path, MAX_FILE_MIB);
    if (bytes) files.set(path.slice(EVALS.length + 1), bytes);
  }
  if (source.faults.length > 0) throw refusal(source.faults);
  return files;
}

/** Throws with every fault. `only` names the cases that are wanted. `db` has the runs that cases name. */
export async function parseSuite(db: Db, files: CaseFiles, only?: string[]): Promise<Suite> {
  const paths = [...files.keys()].filter((path) => CASE_FILE.test(path)).sort();
  const names = paths.map(nameOf);
  const unknown = only?.map(nameOf).find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new AnyrtError("no_cases", `No case ${shown(unknown)}. There are: ${choices(unknown, names)}.`);
  if (paths.length === 0)
    throw new AnyrtError("no_cases", "evals/ has no case. A case is a file such as evals/sums.yaml.");

  const [cases, faults]: [Case[], Fault[]] = [[], []];
  for (const [index, path] of paths.entries()) {
    if (only && !only.map(nameOf).includes(nameOf(path))) continue;
    const message = "Another case has this name. Rename one.";
    if (names.indexOf(nameOf(path)) < index) faults.push({ file: `${EVALS}/${path}`, line: 1, message });
    const parsed = await parseCase(db, path, files);
    if (Array.isArray(parsed)) faults.push(...parsed);
    else cases.push(parsed);
  }
  if (faults.length > 0) throw refusal(faults);
  const isUsed = (path: string): boolean =>
    paths.includes(path) || /\.md$/i.test(path) || cases.some((each) => each.files.has(path));
  const unused = only ? [] : [...files.keys()].filter((path) => !isUsed(path));
  const warnings = unused.map(
    (path) => `${EVALS}/${path} is not run, and no case uses it. A case is evals/NAME.yaml.`,
  );
  return { cases, warnings };
}

function nameOf(path: string): string {
  return posix.basename(path).replace(CASE_FILE, "$1");
}

function refusal(faults: Fault[]): AnyrtError {
  return faultsError("invalid_case", "No case was run, since there are faults:", faults);
}

async function parseCase(db: Db, path: string, all: CaseFiles): Promise<Case | Fault[]> {
  const parsed = parseYaml(`${EVALS}/${path}`, all.get(path) as Uint8Array, caseSchema);
  if ("faults" in parsed) return parsed.faults;
  const { faultAt, data } = parsed;
  const { ask = "", files: attached, turns: several, answers = [], ...rest } = data;
  const turns = several?.map((turn, index) => ({ ...turn, path: ["turns", index] })) ?? [
    { ask, files: attached, path: [] },
  ];
  const [files, faults]: [CaseFiles, Fault[]] = [new Map(), []];

  function take(given: unknown, ...keys: PropertyKey[]): Uint8Array | undefined {
    const wanted = posix.normalize(String(given).replaceAll("\\", "/")).normalize();
    const [stored, content] = [...all].find(([name]) => name.normalize() === wanted) ?? [];
    const near = choices(wanted, all.keys());
    if (stored && content) files.set(String(given), content).set(stored, content);
    else faults.push(faultAt(keys, `evals/ has no file ${shown(given)}. It has: ${near}.`));
    return content;
  }

  for (const turn of turns)
    for (const [index, file] of (turn.files ?? []).entries()) take(file, ...turn.path, "files", index);
  for (const [leaf, keys] of leavesOf(answers))
    if (keys[1] === "result" && keys.at(-1) === "$file") take(leaf, "answers", ...keys);

  const recording = new Recording(files, "recorded");
  try {
    const exported = rest.recorded && !RUN_ID.test(rest.recorded) && take(rest.recorded, "recorded");
    if (exported) await recordExport(recording, exported);
    else if (rest.recorded && faults.length === 0) await recording.add(db, await treeOf(db, rest.recorded));
  } catch (error) {
    if (!(error instanceof AnyrtError)) throw error;
    faults.push(faultAt(["recorded"], error.message));
  }
  if (faults.length > 0) return faults;
  return { ...rest, name: nameOf(path), turns, answers: [...answers, ...recording.answers], files, faultAt };
}

async function recordExport(recording: Recording, exported: Uint8Array): Promise<void> {
  const { store, runId } = await openExport(exported);
  try {
    await recording.add(store.db, await treeOf(store.db, runId));
  } finally {
    await store.close();
  }
}
