import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { buildEngine, RELEASE_TUNING } from "../runtime/engine/build.ts";
import { builtFile } from "../src/base/paths.ts";
import { buildShippedOverlay } from "../src/catalog/shipped.ts";
import { buildConsole } from "./build-console.ts";
import { buildKernel } from "./build-kernel.ts";
import { buildMethods } from "./build-methods.ts";
import { bundleEntries } from "./bundle.ts";
import { writeNotices } from "./notices.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");

await buildMethods();
execFileSync(process.execPath, [tsc, "-p", "tsconfig.build.json"], { cwd: root, stdio: "inherit" });
const bundled = await bundleEntries();
chmodSync(builtFile("cli/main.js"), 0o755);
await buildKernel(builtFile("engine/"), await buildEngine(RELEASE_TUNING));
await buildShippedOverlay(root, fileURLToPath(builtFile("overlays/agent.json")));
await buildConsole(builtFile("console/"));
writeNotices(builtFile("THIRD-PARTY-NOTICES.txt"), bundled);
