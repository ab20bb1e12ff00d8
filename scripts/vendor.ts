// Some packages install many times the code that runs: maps, types, sources and a second module format. Those are
// devDependencies. Their code is bundled into dist/vendor/, and the imports in dist/ are pointed there.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { brotliCompressSync, constants } from "node:zlib";
import { transform } from "esbuild";
import { build, type Plugin } from "rolldown";
import { builtFile } from "../src/base/paths.ts";
import { packageOf, packagesIn } from "./bundle.ts";

const VENDORED = [
  "@ai-sdk/anthropic",
  "@ai-sdk/google",
  "@ai-sdk/openai",
  "@ai-sdk/openai-compatible",
  "@cfworker/json-schema",
  "@hono/node-server",
  "@inquirer/password",
  "@jridgewell/trace-mapping",
  "@modelcontextprotocol/client",
  "@modelcontextprotocol/server",
  "@opentelemetry/exporter-trace-otlp-proto",
  "@opentelemetry/resources",
  "@opentelemetry/sdk-trace-base",
  "@resvg/resvg-wasm",
  "diff",
  "docx",
  "encoding-sniffer",
  "esbuild",
  "fflate",
  "hast-util-from-parse5",
  "hast-util-to-mdast",
  "hastscript",
  "hono",
  "kysely",
  "lru-cache",
  "magic-string",
  "mammoth",
  "mdast-util-from-markdown",
  "mdast-util-gfm",
  "mdast-util-to-markdown",
  "micromark-extension-gfm",
  "numfmt",
  "papaparse",
  "parse5",
  "pg-boss",
  "pino",
  "prom-client",
  "smol-toml",
  "standardwebhooks",
  "sucrase",
  "tar",
  "typescript",
  "unpdf",
  "vega",
  "vega-interpreter",
  "vega-lite",
  "write-excel-file",
  "yaml",
  "yauzl",
  "yjs",
];

/** What draws a chart, stored with Brotli under these names. */
const ASSETS = {
  "resvg.wasm": "@resvg/resvg-wasm/index_bg.wasm",
  "font.ttf": "dejavu-fonts-ttf/ttf/DejaVuSans.ttf",
};

/** These find files beside their own, which a bundle would hide. */
const COPIED = ["esbuild", "typescript"];

/** What vendored code shares with anyrt and with the application. npm installs these. */
const SHARED = [
  "@ai-sdk/provider",
  "@ai-sdk/provider-utils",
  "@opentelemetry/api",
  "cross-spawn",
  "pg",
  "zod",
];

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const DIST = fileURLToPath(builtFile(""));
const VENDOR = join(DIST, "vendor");
const IMPORT = /(?<=from |import\()"([^".][^"]*)"/g;

/** Returns the packages that are inside. */
export async function vendorPackages(): Promise<string[]> {
  const specifiers = importedSpecifiers();
  const inputs = [join(ROOT, "package-lock.json"), fileURLToPath(import.meta.url)].map((file) =>
    readFileSync(file, "utf8"),
  );
  const stamp = createHash("sha256")
    .update([...specifiers, ...inputs].join("\n"))
    .digest("hex");
  const record = join(VENDOR, "built.json");
  const last = existsSync(record) ? JSON.parse(readFileSync(record, "utf8")) : {};
  if (last.stamp === stamp) return last.packages;

  rmSync(VENDOR, { recursive: true, force: true });
  const bundled = await bundle(specifiers.filter((specifier) => !COPIED.includes(specifier)));
  await copyTypeScript();
  copyEsbuild();
  // The public types are derived from the tables' types.
  copyFiles("kysely/dist/esm", "kysely", (name) => name.endsWith(".d.ts"));
  for (const [name, file] of Object.entries(ASSETS)) {
    const content = readFileSync(join(ROOT, "node_modules", file));
    const params = { [constants.BROTLI_PARAM_QUALITY]: 9 };
    writeFileSync(join(VENDOR, `${name}.br`), brotliCompressSync(content, { params }));
  }
  const assets = Object.values(ASSETS).map((file) => packageOf(file) as string);
  const packages = [...new Set([...bundled, ...COPIED, ...assets])];
  writeFileSync(record, JSON.stringify({ stamp, packages }));
  return packages;
}

/** Call it once the compiler and the bundler have written dist/. */
export function redirectImports(): void {
  const specifiers = importedSpecifiers();
  for (const file of filesIn(DIST, /\.(js|d\.ts)$/, /^(console|engine|standalone|vendor)[\\/]/)) {
    const isTypes = file.endsWith(".d.ts");
    const before = readFileSync(file, "utf8");
    const after = before.replace(IMPORT, (quoted, specifier: string) => {
      if (isTypes ? specifier !== "kysely" : !specifiers.includes(specifier)) return quoted;
      const target = join(VENDOR, isTypes ? "kysely/index.js" : `${nameOf(specifier)}.js`);
      return JSON.stringify(
        `./${relative(dirname(file), target).replaceAll("\\", "/")}`.replace("./../", "../"),
      );
    });
    if (after !== before) writeFileSync(file, after);
  }
}

function nameOf(specifier: string): string {
  return specifier.replace("@", "").replace(/\.js$/, "").replaceAll("/", "-");
}

function filesIn(folder: string, kept: RegExp, skipped: RegExp): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => kept.test(file) && !skipped.test(file))
    .map((file) => join(folder, file));
}

function importedSpecifiers(): string[] {
  const imported = filesIn(join(ROOT, "src"), /\.ts$/, /^console[\\/]/).flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(IMPORT)].map((match) => match[1] as string),
  );
  return [...new Set(imported)].filter((specifier) => VENDORED.includes(packageOf(specifier) ?? "")).sort();
}

/** The exports that Node finds. A process of its own asks, because tsx changes what `import()` gives. */
function exportsOf(specifiers: string[]): Record<string, string[]> {
  const program = `const found = {};
    for (const each of process.argv.slice(1)) found[each] = Object.keys(await import(each));
    console.log(JSON.stringify(found));`;
  const args = ["--input-type=module", "-e", program, ...specifiers];
  return JSON.parse(execFileSync(process.execPath, args, { cwd: ROOT, encoding: "utf8" }));
}

/** A CommonJS package would have only a default export, so each entry names its exports. */
function entries(exported: Record<string, string[]>): Plugin {
  return {
    name: "vendor-entries",
    resolveId: (id) => (id.startsWith("\0vendor ") ? id : undefined),
    load(id) {
      const [, specifier = ""] = /^\0vendor (.+)\.mjs$/.exec(id) ?? [];
      const names = exported[specifier]?.filter((name) => /^(?!__esModule)[\w$]+$/.test(name));
      return names && `export { ${names.join(", ")} } from "${specifier}";`;
    },
    // Yjs warns of a second copy, such as the application's. No object of this copy leaves anyrt.
    transform: (code, id) =>
      id.endsWith("yjs.mjs") ? code.replace("__ $YJS$ __", "__ Yjs in anyrt __") : undefined,
  };
}

async function bundle(specifiers: string[]): Promise<string[]> {
  const { output } = await build({
    input: Object.fromEntries(
      specifiers.map((specifier) => [nameOf(specifier), `\0vendor ${specifier}.mjs`]),
    ),
    cwd: ROOT,
    preserveEntrySignatures: "strict",
    platform: "node",
    // Its build for Node awaits an import of "canvas", and would lay charts out by whatever the application has.
    resolve: {
      alias: { "vega-canvas": join(ROOT, "node_modules/vega-canvas/build/vega-canvas.browser.js") },
    },
    // unpdf draws with this if it is there, and anyrt never asks it to.
    external: (id) => [...SHARED, "@napi-rs/canvas"].includes(packageOf(id) ?? ""),
    plugins: [entries(exportsOf(specifiers))],
    output: {
      dir: VENDOR,
      chunkFileNames: "chunk-[name].js",
      minify: true,
      keepNames: true,
      comments: false,
    },
  });
  return packagesIn(output);
}

/** The compiler finds the standard library beside its own file. A kernel has no DOM. */
async function copyTypeScript(): Promise<void> {
  copyFiles("typescript/lib", "typescript", (name) => /^lib\.(es|decorators).*\.d\.ts$/.test(name));
  const source = readFileSync(join(ROOT, "node_modules/typescript/lib/typescript.js"), "utf8");
  writeFileSync(join(VENDOR, "typescript/typescript.cjs"), (await transform(source, { minify: true })).code);
  // Before an `import`, Node scans a CommonJS file for its exports. For TypeScript that triples the time to load.
  const entry = `import { createRequire } from "node:module";
export default createRequire(import.meta.url)("./typescript/typescript.cjs");\n`;
  writeFileSync(join(VENDOR, "typescript.js"), entry);
}

/** pnpm fails an install that has a script it was not told of, as esbuild has. Its binaries are packages with none. */
function copyEsbuild(): void {
  const [own, esbuild] = ["", "node_modules/esbuild"].map((folder) =>
    JSON.parse(readFileSync(join(ROOT, folder, "package.json"), "utf8")),
  );
  if (!isDeepStrictEqual(own.optionalDependencies, esbuild.optionalDependencies))
    throw new Error("Copy the optionalDependencies of esbuild into package.json.");
  copyFiles("esbuild/lib", "esbuild/lib", (name) => name === "main.js");
  writeFileSync(join(VENDOR, "esbuild/package.json"), '{ "type": "commonjs" }\n');
  writeFileSync(join(VENDOR, "esbuild.js"), 'export * from "./esbuild/lib/main.js";\n');
}

function copyFiles(from: string, to: string, isKept: (name: string) => boolean): void {
  const folder = join(ROOT, "node_modules", from);
  for (const file of readdirSync(folder, { recursive: true, encoding: "utf8" }))
    if (isKept(basename(file))) cpSync(join(folder, file), join(VENDOR, to, file));
}
