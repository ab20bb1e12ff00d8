import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { builtFile } from "../../base/paths.ts";
import type { System } from "../../runtime.ts";
import { writeEditorTypes } from "./editor-types.ts";
import { deployedPrograms, ownPrograms } from "./programs.ts";

const PACKAGE_ROOT = resolve(fileURLToPath(builtFile("..")));
const FILES = [
  ".gitignore",
  "README.md",
  "evals/convert.yaml",
  "package.json",
  "programs/rates@v1.ts",
  "skills/_rates.md",
  "test/rates.test.mjs",
  "tsconfig.json",
];

interface InitReport {
  created: string[];
  /** Files that were there already, and are as they were. */
  kept: string[];
  /** Commands to run in the folder. */
  next: string[];
}

export async function initFolder(system: System, folder: string): Promise<InitReport> {
  const origin = await installedFrom();
  const created: string[] = [];
  const kept: string[] = [];
  for (const file of FILES) {
    // npm leaves a .gitignore out of a package, so the template has no dot.
    const template = await readFile(join(PACKAGE_ROOT, "templates/overlay", file.replace(/^\./, "")), "utf8");
    const text = file === "package.json" && origin ? withDependency(template, origin) : template;
    ((await create(join(folder, file), text)) ? created : kept).push(file);
  }
  // npm 12 refuses a git URL without it.
  const mayBeGit = origin === undefined || !/^file:|\.tgz$/.test(origin);
  if (origin && mayBeGit)
    ((await create(join(folder, ".npmrc"), "allow-git=root\n")) ? created : kept).push(".npmrc");
  await writeEditorTypes(folder, await ownPrograms(folder), await deployedPrograms(system));

  const npm = mayBeGit && !created.includes(".npmrc") ? "npm install --allow-git=root" : "npm install";
  const install =
    origin && created.includes("package.json")
      ? npm
      : `${npm} --save-dev ${origin ? JSON.stringify(origin) : "<the git URL or tarball of anyrt>"}`;
  const next = [
    install,
    "npx anyrt check",
    "node --test",
    "npx anyrt eval",
    "npx anyrt deploy --source . --target team",
  ];
  return { created, kept, next };
}

/** Whether the file is new. */
async function create(path: string, text: string): Promise<boolean> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text, { flag: "wx" });
    return true;
  } catch (cause) {
    const { code, syscall } = cause as NodeJS.ErrnoException;
    if (code === "EEXIST" && syscall === "open") return false;
    throw new AnyrtError("unwritable_file", `Cannot write ${path}: ${messageOf(cause)}.`, { cause });
  }
}

function withDependency(manifest: string, anyrt: string): string {
  return `${JSON.stringify({ ...JSON.parse(manifest), devDependencies: { anyrt } }, null, 2)}\n`;
}

/**
 * How npm can get this same anyrt: as the project that installed it asks for it, or as the checkout that it is.
 * A bare name could fetch a stranger's package. A global install keeps no record of where it came from.
 */
async function installedFrom(): Promise<string | undefined> {
  const at = PACKAGE_ROOT.search(/[\\/]node_modules[\\/]/);
  if (at < 0) return existsSync(join(PACKAGE_ROOT, "scripts")) ? `file:${PACKAGE_ROOT}` : undefined;
  const project = PACKAGE_ROOT.slice(0, at);
  const { dependencies, devDependencies } = await readFile(join(project, "package.json"), "utf8")
    .then(JSON.parse)
    .catch(() => ({}));
  const spec: string | undefined = dependencies?.anyrt ?? devDependencies?.anyrt;
  return spec?.replace(/^file:(?!\/)(.*)/, (_all, path: string) => `file:${resolve(project, path)}`);
}
