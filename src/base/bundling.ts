// anyrt starts threads and loads its engine and SQLite from its own folder, so it cannot run from inside a bundle. A
// bundler is given a stand-in for each entry (scripts/build-stand-ins.ts), which loads the installed package from here.

export const BUNDLING_ADVICE =
  "anyrt cannot run from inside a bundle. Install it where the bundle runs, and mark it external: " +
  '--external:anyrt in esbuild, ssr.external: ["anyrt"] in Vite, serverExternalPackages: ["anyrt"] in Next.js. ' +
  'For a browser or an edge runtime, import "anyrt/client" or "anyrt/kernel", which can be bundled.';

/** Loads a file of the installed `dist/`. No bundler follows it, since it has no `import` and no `require`. */
export function loadInstalled(file: string): unknown {
  const modules = globalThis.process?.getBuiltinModule?.("node:module");
  if (!modules) throw notInstalled();
  // In a CommonJS bundle `import.meta` is empty.
  const bundle = import.meta.url ?? (typeof __filename === "string" ? __filename : undefined);
  for (const from of [bundle, `${process.cwd()}/`]) {
    let manifest: string;
    try {
      manifest = modules.createRequire(from).resolve("anyrt/package.json");
    } catch {
      continue;
    }
    return modules.createRequire(manifest)(`./dist/${file}`);
  }
  throw notInstalled();
}

function notInstalled(): Error {
  return Object.assign(new Error(BUNDLING_ADVICE), { code: "not_built" });
}
