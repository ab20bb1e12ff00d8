import { readFile } from "node:fs/promises";
import { setFlagsFromString } from "node:v8";
import { builtFile, missingFile } from "../base/paths.ts";
import type { Upgrade } from "./protocol.ts";
import type { Engine } from "./state.ts";

export interface EngineManifest extends Omit<Engine, "module"> {
  /** The boot image's id. */
  bootId: string;
}

/** The engine of this release, on which new kernels start. */
export interface BuiltEngine extends Engine, EngineManifest {
  wasm: Uint8Array;
  bootImage: Uint8Array;
  /** What brings a kernel of the level before to `level`. */
  upgradeTo(level: number): Promise<Upgrade>;
}

export async function loadEngine(folder: URL = builtFile("engine/")): Promise<BuiltEngine> {
  const read = (name: string): Promise<Buffer> =>
    readFile(new URL(name, folder)).catch((cause: unknown) => {
      throw missingFile(name, cause);
    });
  const [wasm, bootImage, manifest] = await Promise.all([
    read("engine.wasm"),
    read("boot.image"),
    read("engine.json"),
  ]);
  tuneCompiler();
  return {
    ...(JSON.parse(manifest.toString()) as EngineManifest),
    wasm,
    bootImage,
    module: await WebAssembly.compile(wasm),
    upgradeTo: async (level) => ({ level, code: (await read(`upgrades/${level}.js`)).toString() }),
  };
}

/** Each flag saves about a tenth of the time, and is what a later V8 does by itself. */
function tuneCompiler(): void {
  const node = Number.parseInt(process.versions.node, 10);
  // It affects only modules that have hints.
  if (node < 25) setFlagsFromString("--experimental-wasm-branch-hinting");
  // The interpreter's loop is such a function, and this allocator keeps few of its values in registers.
  if (node === 20) setFlagsFromString("--no-turbo-use-mid-tier-regalloc-for-huge-functions");
}
