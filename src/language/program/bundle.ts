import { posix } from "node:path";
import { type BuildFailure, build, type Loader, type Message, type Plugin } from "esbuild";
import type { Fault } from "../../base/errors.ts";
import { nearest } from "../../base/nearest.ts";
import type { ProgramSource } from "./facts.ts";
import { importRefusal, libImport } from "./imports.ts";
import { PackageTrail, packagePath } from "./packages.ts";
import { ENTRY, findFile, importedPath, isOutside, isRelative, plainPath } from "./paths.ts";

/** The namespace of the program's own files, which come from memory. */
const OWN = "program";
const OWN_PREFIX = `${OWN}:`;
/** With the way up to lib/, so that a fault there reads the same from every program. */
const QUOTED_OWN = new RegExp(`"${OWN_PREFIX}(\\.\\./)*`, "g");

const LOADERS: Record<string, Loader> = {
  ".ts": "ts",
  ".mts": "ts",
  ".js": "js",
  ".mjs": "js",
  ".json": "json",
};

export interface Bundle {
  code: string;
  map: { mappings: string; sources: string[] };
}

export async function bundle(source: ProgramSource): Promise<Bundle | { faults: Fault[] }> {
  const trail = new PackageTrail(source);
  try {
    const { outputFiles } = await build({
      entryPoints: [source.entry],
      // The paths that the bundler writes into the code are relative to this.
      absWorkingDir: source.packagesFrom,
      outfile: "bundle.js",
      plugins: [ownFiles(source, trail)],
      bundle: true,
      write: false,
      format: "cjs",
      target: "es2023",
      // A package's build for browsers is the one that does without Node.
      platform: "browser",
      define: { "process.env.NODE_ENV": '"production"' },
      tsconfigRaw: {},
      sourcemap: "external",
      sourcesContent: false,
      logLevel: "silent",
    });
    const output = (ending: string): string =>
      outputFiles.find(({ path }) => path.endsWith(ending))?.text ?? "";
    const { mappings, sources } = JSON.parse(output(".js.map")) as Bundle["map"];
    return {
      code: output(".js"),
      map: { mappings, sources: sources.map((path) => stackName(path, source)) },
    };
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    const isOwn = ({ location }: Message): boolean => location?.file.startsWith(OWN_PREFIX) === true;
    const inPackages = trail.faults(errors.filter((message) => !isOwn(message)));
    return { faults: [...errors.filter(isOwn).map(ownFault), ...inPackages] };
  }
}

function ownFiles(source: ProgramSource, trail: PackageTrail): Plugin {
  return {
    name: "program",
    setup(bundler) {
      bundler.onResolve({ filter: /^/ }, ({ path, importer, namespace, kind }) => {
        if (kind === "entry-point") return { path: source.entry, namespace: OWN };
        if (!isRelative(path)) trail.note(path, importer, namespace === OWN);
        if (namespace !== OWN) return undefined;
        // The allowlist has reported it. Going on finds the faults in the rest.
        if (importRefusal(path, importer, source)) return { path, external: true };
        if (!isRelative(path)) return undefined;
        const found = findFile(importedPath(path, importer), (file) => Object.hasOwn(source.files, file));
        if (found) return { path: found, namespace: OWN };
        return { errors: [{ text: missingFile(path, importer, source) }] };
      });
      bundler.onLoad({ filter: /^/, namespace: OWN }, ({ path }) => {
        const loader = LOADERS[posix.extname(path)] ?? "text";
        const text = source.files[path] ?? "";
        // A shebang would be kept, and is a syntax error inside a function.
        const contents = loader === "text" ? text : text.replace(/^#!/, "//");
        return { contents, loader, resolveDir: source.packagesFrom };
      });
    },
  };
}

function missingFile(specifier: string, importer: string, source: ProgramSource): string {
  const { spec, files, entry } = source;
  const path = importedPath(specifier, importer);
  if (isOutside(path)) {
    const rule =
      "A deploy gives a program the code, .json, .md and .txt files that it imports from lib/, but no tests.";
    return `There is no ${plainPath(path)}. ${rule}`;
  }
  const missing = `The program has no file "${specifier}".`;
  if (!ENTRY.test(entry)) {
    const share = `Put that in the overlay's lib/ and import ${libImport(specifier, importer, source)}.`;
    return `${missing} ${share} To give the program a folder, move it to ${spec}/program.ts. For another program, call use().`;
  }
  const [near] = nearest(posix.normalize(specifier), Object.keys(files), 1);
  return `${missing} ${near ? `Nearest: ${near}.` : "It can import its folder's code, .json, .md and .txt files."}`;
}

function stackName(path: string, source: ProgramSource): string {
  if (!path.startsWith(OWN_PREFIX)) return `${source.spec}/node_modules/${packagePath(path)}`;
  return frameName(path.slice(OWN_PREFIX.length), source);
}

/** What a stack trace calls one of the program's files. */
export function frameName(file: string, { spec, entry }: ProgramSource): string {
  if (isOutside(file)) return plainPath(file);
  return file === entry ? spec : `${spec}/${file}`;
}

function ownFault({ text, location }: Message): Fault {
  const at = { file: location?.file.slice(OWN_PREFIX.length) ?? "", line: location?.line ?? 1 };
  const unresolved = /^Could not resolve "(.*)"$/.exec(text)?.[1];
  if (unresolved) {
    return { ...at, message: `Cannot find the package "${unresolved}". Install it in the overlay's folder.` };
  }
  if (text.startsWith("Top-level await")) {
    return { ...at, message: "A program's top level is synchronous. Move this await into a function." };
  }
  return { ...at, message: text.replace(QUOTED_OWN, '"') };
}
