import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { REMOVED_GLOBALS } from "../runtime/guest/library-table.ts";
import { sha256 } from "../src/base/ids.ts";
import { BRIDGE_VERSION } from "../src/kernel/abi.ts";
import type { EngineManifest } from "../src/kernel/engine.ts";
import { Instance } from "../src/kernel/instance.ts";
import { LAYOUT, type Layout } from "../src/kernel/layout.ts";
import { imageId } from "../src/runs/checkpoints/images.ts";
import { describeGlobals } from "./build-globals.ts";
import { buildLibraries } from "./build-libraries.ts";

const GUEST = new URL("../runtime/guest/", import.meta.url);

/** Statements that leave the file's exports in `bundle`. */
async function bundleOf(file: string): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL(file, GUEST))],
    bundle: true,
    format: "iife",
    globalName: "bundle",
    target: "es2023",
    // QuickJS keeps each function's text, so every kernel pays for comments and spaces.
    minifyWhitespace: true,
    minifySyntax: true,
    write: false,
  });
  return outputFiles.map(({ text }) => text).join("");
}

/** Binds the globals that `code` mentions, so that it keeps them when a cell reuses their names. */
function installer(globalNames: string[], code: string, entry: string): string {
  const words = new Set(code.match(/\w+/g));
  const bound = globalNames.filter((name) => words.has(name) && name !== "eval" && name !== "undefined");
  return `(host, entry) => { "use strict"; const {${bound.join()}} = this; ${code}; return ${entry} }`;
}

/** Writes the engine, its boot image, the upgrades for earlier kernels and the guest's libraries into `folder`. */
export async function buildKernel(folder: URL, wasm: Uint8Array, layout: Layout = LAYOUT): Promise<void> {
  const tag = `${sha256(wasm).slice(0, 16)}.${BRIDGE_VERSION}`;
  const level = readdirSync(new URL("upgrades/", GUEST)).length;
  const prelude = await bundleOf("prelude.ts");
  let globalNames: string[] = [];
  const bootImage = new Instance({ tag, layout, module: new WebAssembly.Module(wasm) }).boot((names) => {
    globalNames = names;
    return installer(names, prelude, "bundle.entry");
  }, level);
  const manifest: EngineManifest = { tag, layout, bootId: imageId(tag, sha256(bootImage)) };
  mkdirSync(new URL("upgrades/", folder), { recursive: true });
  writeFileSync(new URL("engine.wasm", folder), wasm);
  writeFileSync(new URL("boot.image", folder), bootImage);
  writeFileSync(new URL("engine.json", folder), JSON.stringify(manifest));
  const builtIn = globalNames.filter((name) => !REMOVED_GLOBALS.includes(name));
  writeFileSync(new URL("globals.json", folder), JSON.stringify(describeGlobals(builtIn)));
  for (let next = 1; next <= level; next++) {
    const code = installer(globalNames, await bundleOf(`upgrades/${next}.ts`), "bundle.upgrade(entry)");
    writeFileSync(new URL(`upgrades/${next}.js`, folder), code);
  }
  await buildLibraries(new URL("libraries/", folder));
}
