// Builds `@anyrt/kernel` from src/standalone. All that it needs is inside its scripts, so no bundler has a file to lose.

import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { deflateSync } from "node:zlib";
import { type BuildOptions, build, type Plugin } from "rolldown";
import { builtFile } from "../src/base/paths.ts";
import type { EngineManifest } from "../src/kernel/engine.ts";
import { pinnedBoots } from "./boots.ts";
import { packagesIn } from "./bundle.ts";
import { GUEST_PACKAGES, writeNotices } from "./notices.ts";
import { declarationsOf } from "./package-types.ts";

const SOURCE = fileURLToPath(new URL("../src/standalone/", import.meta.url));
const ENTRIES = ["index", "workerd", "ai-sdk", "workerd-ai-sdk"];
const OUTPUT = new URL("../packages/kernel/dist/", import.meta.url);

const textOf = (file: string): string => readFileSync(builtFile(`engine/${file}`), "utf8");
const filesIn = (folder: string): string[] => readdirSync(builtFile(`engine/${folder}`));

/** Gives each of `built`'s values a module of its own, so that an entry holds only those that it uses. */
function standalone(built: Record<string, unknown>): Plugin {
  return {
    name: "standalone",
    resolveId(id) {
      if (/(^\.|\/base)\/platform\.ts$/.test(id)) return join(SOURCE, "platform.ts");
      if (id === "./engine.wasm" || /^ai($|\/)/.test(id)) return { id, external: true };
      if (id === "./built.js" || id.startsWith("\0built")) return id === "./built.js" ? "\0built" : id;
      if (id.startsWith("node:")) this.error(`The small package must not import ${id}.`);
      return undefined;
    },
    load(id) {
      const [, name] = /^\0built (\w+)$/.exec(id) ?? [];
      if (name)
        return { code: `export const ${name} = ${JSON.stringify(built[name])};`, moduleSideEffects: false };
      if (id !== "\0built") return undefined;
      return Object.keys(built)
        .map((each) => `export { ${each} } from "\\0built ${each}";`)
        .join("\n");
    },
  };
}

function optionsFor(built: Record<string, unknown>): BuildOptions {
  return { platform: "browser", plugins: [standalone(built)], checks: { ineffectiveDynamicImport: false } };
}

export async function buildPackage(): Promise<void> {
  rmSync(OUTPUT, { recursive: true, force: true });
  const worker = await build({
    ...optionsFor({}),
    input: join(SOURCE, "worker.ts"),
    write: false,
    output: { format: "iife", minify: true, comments: false },
  });
  const { tag, layout } = JSON.parse(textOf("engine.json")) as EngineManifest;
  const built = {
    ENGINE: { tag, layout },
    WASM: deflateSync(readFileSync(builtFile("engine/engine.wasm"))).toString("base64"),
    BOOT_IMAGES: pinnedBoots().map(({ id, deflated }) => ({ id, image: deflated.toString("base64") })),
    UPGRADES: filesIn("upgrades").map((_, index) => textOf(`upgrades/${index + 1}.js`)),
    GUEST_FILES: {
      libraries: Object.fromEntries(
        filesIn("libraries").map((file) => [file.replace(/\.js$/, ""), textOf(`libraries/${file}`)]),
      ),
      globals: JSON.parse(textOf("globals.json")),
    },
    WORKER: worker.output[0].code,
  };
  const { output } = await build({
    ...optionsFor(built),
    input: Object.fromEntries(ENTRIES.map((entry) => [entry, join(SOURCE, `${entry}.ts`)])),
    output: {
      dir: fileURLToPath(OUTPUT),
      chunkFileNames: "chunk-[name].js",
      minify: true,
      keepNames: true,
      comments: false,
    },
  });
  copyFileSync(builtFile("engine/engine.wasm"), new URL("engine.wasm", OUTPUT));
  for (const file of ["index.d.ts", "ai-sdk.d.ts"])
    writeFileSync(new URL(file, OUTPUT), declarationsOf(fileURLToPath(builtFile(`standalone/${file}`))));
  writeNotices(new URL("THIRD-PARTY-NOTICES.txt", OUTPUT), [...GUEST_PACKAGES, ...packagesIn(output)]);
}
