import { createHash } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const SOURCE_FOLDERS = ["src/console", "src/client", "src/api/portable"];
const OTHER_INPUTS = ["package-lock.json", "scripts/build-console.ts"];

/** The result is cached by the hash of its inputs. */
export async function buildConsole(target: URL): Promise<void> {
  const cached = join(root, ".cache", `console-${hashOfInputs()}`);
  if (!existsSync(cached)) {
    const partial = `${cached}.${process.pid}.partial`;
    await bundle(partial);
    // Another build may have come first.
    if (existsSync(cached)) rmSync(partial, { recursive: true });
    else renameSync(partial, cached);
  }
  rmSync(target, { recursive: true, force: true });
  cpSync(cached, target, { recursive: true });
}

async function bundle(outDir: string): Promise<void> {
  const { build } = await import("vite");
  await build({
    root: join(root, "src/console"),
    base: "./",
    configFile: false,
    logLevel: "warn",
    resolve: { alias: { "anyrt/client": join(root, "src/client/index.ts") } },
    build: {
      outDir,
      emptyOutDir: true,
      assetsDir: "",
      target: "esnext",
      modulePreload: false,
      reportCompressedSize: false,
      chunkSizeWarningLimit: 1000,
    },
  });
}

function hashOfInputs(): string {
  const sources = SOURCE_FOLDERS.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => relative(root, join(parentPath, name))),
  );
  const hash = createHash("sha256");
  for (const file of [...sources, ...OTHER_INPUTS].sort())
    hash.update(`\0${file}\0`).update(readFileSync(join(root, file)));
  return hash.digest("hex").slice(0, 16);
}
