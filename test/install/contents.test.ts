// The project's node_modules has more than a user's, so no other test would miss a package.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { read, root } from "../docs/pages.ts";

const { dependencies, peerDependencies, exports } = JSON.parse(read("package.json"));

function importsOf(file: string): string[] {
  return ts.preProcessFile(readFileSync(file, "utf8")).importedFiles.map(({ fileName }) => fileName);
}

function lacking(specifiers: string[]): string[] {
  const isInstalled = (specifier: string) =>
    Object.keys({ ...dependencies, ...peerDependencies }).some((name) =>
      `${specifier}/`.startsWith(`${name}/`),
    );
  return specifiers.filter((each) => !each.startsWith(".") && !isBuiltin(each) && !isInstalled(each));
}

test("the built code imports only packages that are installed with it", () => {
  const files = readdirSync(join(root, "dist"), { recursive: true, encoding: "utf8" }).filter(
    (file) => file.endsWith(".js") && !/^(console|engine|standalone|vendor\/esbuild)\//.test(file),
  );
  expect(files).toContain("vendor/kysely.js");
  expect(lacking(files.flatMap((file) => importsOf(join(root, "dist", file))))).toEqual([]);
});

test("every module of the library links against the vendored packages", () => {
  const importers = readdirSync(join(root, "dist"), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".js") && !/^(vendor|cli\/main)|worker\.js$/.test(file))
    .map((file) => join(root, "dist", file))
    .filter((file) => readFileSync(file, "utf8").includes("/vendor/"));
  expect(importers).toContain(join(root, "dist/language/parsing/sucrase.js"));
  const program = "for (const file of process.argv.slice(1)) await import(file)";
  execFileSync(process.execPath, ["--input-type=module", "-e", program, ...importers]);
});

test("the public types import only packages that are installed with them", () => {
  const entries = [".", "./ai-sdk", "./client", "./testing"];
  const files = new Set(entries.map((entry) => join(root, exports[entry].types)));
  const specifiers: string[] = [];
  for (const file of files) {
    for (const each of importsOf(file)) {
      if (each.startsWith(".")) files.add(join(dirname(file), each.replace(/\.[jt]s$/, ".d.ts")));
      else specifiers.push(each);
    }
  }
  expect(specifiers).toContain("zod");
  expect(lacking(specifiers)).toEqual([]);
});

test("the package leaves out no file that its code or its public types import", () => {
  const args = ["pack", "--dry-run", "--json", "--ignore-scripts"];
  const [{ files }] = JSON.parse(execFileSync("npm", args, { cwd: root, encoding: "utf8", stdio: "pipe" }));
  const packed = new Set(files.map(({ path }: { path: string }) => join(root, path)));
  const entries = [".", "./ai-sdk", "./client", "./testing"].flatMap((entry) =>
    Object.values(exports[entry]),
  );
  const needed = new Set([...entries, "dist/cli/main.js"].map((file) => join(root, file as string)));
  for (const file of needed) {
    if (file.includes("/vendor/") && file.endsWith(".js")) continue;
    const ending = file.endsWith(".d.ts") ? ".d.ts" : ".js";
    for (const each of importsOf(file).filter((specifier) => specifier.startsWith(".")))
      needed.add(join(dirname(file), each.replace(/\.[jt]s$/, ending)));
  }
  expect(needed).toContain(join(root, "dist/documents/tasks.js"));
  expect([...needed].filter((file) => !packed.has(file))).toEqual([]);
});

test("the notices name what is bundled, and what that brings along", () => {
  const notices = read("dist/THIRD-PARTY-NOTICES.txt");
  for (const name of ["@photostructure/sqlite", "typescript", "yjs", "lib0", "luxon"])
    expect(notices).toContain(`== ${name} ==`);
});
