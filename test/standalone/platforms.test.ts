// The packed package, installed in an empty folder, on each platform. Chromium and the bundlers are this project's own.
// The others are tried where ANYRT_TEST_PLATFORMS names the folder that .ci/platforms has filled.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { openKernel } from "@anyrt/kernel";
import { build as esbuild } from "esbuild";
import { build as vite } from "vite";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { serve } from "../network/server.ts";
import { describeInBrowser } from "../support/browser.ts";
import { writeFiles } from "../support/folders.ts";

const SLOW = { timeout: 180_000 };
const KEY = "a key that only these tests use, ever";
const platforms = process.env.ANYRT_TEST_PLATFORMS;
const run = promisify(execFile);
let app: string;

beforeAll(async () => {
  app = mkdtempSync(join(tmpdir(), "anyrt-small-"));
  const { stdout } = await run("npm", ["pack", "-w", "@anyrt/kernel", "--pack-destination", app]);
  writeFiles(app, { "package.json": '{ "type": "module" }' });
  await run("npm", ["install", "--offline", "--no-audit", `./${stdout.trim()}`], { cwd: app });

  // Every platform also goes on with a cell that this one has suspended.
  const kernel = await openKernel({ key: KEY, tools: { pay: { needsApproval: true, execute() {} } } });
  await kernel.runCell('const seven = 7; await use("tools@v1").pay({ cents: seven }); "paid elsewhere"');
  const given = JSON.stringify({ key: KEY, state: Buffer.from(await kernel.save()).toString("base64") });
  const head = 'import { openKernel } from "@anyrt/kernel"; import { tour } from "./tour.mjs";';
  const touring = `tour(openKernel, ${given})`;
  copyFileSync(new URL("tour.mjs", import.meta.url), join(app, "tour.mjs"));
  writeFiles(app, {
    "main.js": `${head} ${touring}.then((seen) => console.log(JSON.stringify(seen)));`,
    "worker.js": `${head} export default { fetch: async () => Response.json(await ${touring}) };`,
    "index.html": '<script type="module" src="./main.js"></script>',
  });
}, SLOW.timeout);

afterAll(() => rmSync(app, { recursive: true, force: true }));

/** `depth` is the one that the guide states. */
function check(seen: any, depth: number, leavesTheThread = true) {
  expect(seen).toEqual({
    typed: 3,
    wrongInput: "invalid_input",
    globals: ["http://xn--bcher-kva.de/a%20b", "1.234,5", 14, "aäz", "あ", "2", 2, 0xba, "é", "woke"],
    libraries: ["a & b", "1", "2030-08-01T21:00:00+09:00[Asia/Tokyo]", "c3a9", [1, 2]],
    network: "forbidden",
    runaway: "out_of_fuel",
    leavesTheThread,
    full: "out_of_memory",
    endlessCalls: "too_large",
    kept: 3,
    cold: [depth, expect.any(Number), expect.any(Number), expect.any(Number)],
    warm: seen.cold,
    inLongSteps: seen.cold,
    resumed: ["paid", "paid elsewhere"],
    paid: [3, 7],
  });
}

const DEPTH = { node: 11_910, fixed: 739, shallow: 227 };

async function seenBy(command: string, ...args: string[]) {
  const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1", DENO_DIR: join(app, ".deno"), DO_NOT_TRACK: "1" };
  return JSON.parse((await run(command, args, { cwd: app, env })).stdout);
}

test(
  "it installs as one package of under 6 MB, with no script, and its types need no other",
  SLOW,
  async () => {
    const modules = join(app, "node_modules");
    const files = readdirSync(modules, { recursive: true, encoding: "utf8" }).map((file) =>
      join(modules, file),
    );
    expect(files.reduce((sum, file) => sum + statSync(file).size, 0)).toBeLessThan(6_000_000);
    expect(files.filter((file) => /package\.json$|\.node$/.test(file))).toEqual([
      join(modules, "@anyrt/kernel/package.json"),
    ]);
    expect(
      JSON.parse(readFileSync(join(modules, "@anyrt/kernel/package.json"), "utf8")).scripts,
    ).toBeUndefined();
    writeFiles(app, {
      "typed.ts": `import { AnyrtError, openKernel } from "@anyrt/kernel";
      const result = await (await openKernel({ tools: { a: { execute: (_, { idempotencyKey }) => idempotencyKey } } })).runCell("1");
      export const ids: string[] = result.status === "suspended" ? result.interrupts.map(({ id }) => id) : [AnyrtError.name];
      // @ts-expect-error
      await openKernel({ state: "text" });`,
    });
    const tsc = join(process.cwd(), "node_modules/typescript/bin/tsc");
    await run(process.execPath, [tsc, "--noEmit", "--strict", "--module", "nodenext", "typed.ts"], {
      cwd: app,
    });
  },
);

test("on this Node, bundled by esbuild as CommonJS", SLOW, async () => {
  await esbuild({
    absWorkingDir: app,
    entryPoints: ["main.js"],
    bundle: true,
    minify: true,
    platform: "node",
    outfile: "out/main.cjs",
  });
  check(await seenBy(process.execPath, "out/main.cjs"), DEPTH.node);
});

test.skipIf(!platforms).for([
  ["node22", DEPTH.node, []],
  ["node24", DEPTH.node, []],
  ["node26", DEPTH.node, []],
  ["bun", DEPTH.fixed, []],
  ["deno", DEPTH.fixed, ["run"]],
] as const)("on %s", SLOW, async ([name, depth, args], { skip }) => {
  const command = join(platforms as string, "bin", name);
  skip(name.startsWith("node") && !existsSync(command), "Other versions of Node come from conda-forge.");
  check(await seenBy(command, ...args, "main.js"), depth);
});

test.skipIf(!platforms)("on workerd, bundled as Wrangler does it", SLOW, async () => {
  await esbuild({
    absWorkingDir: app,
    entryPoints: ["worker.js"],
    bundle: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    loader: { ".wasm": "copy" },
    assetNames: "[name]",
    outdir: "edge",
  });
  writeFiles(app, {
    "edge/config.capnp": `using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (
        services = [(name = "main", worker = (compatibilityDate = "2026-01-01", modules = [
          (name = "worker.js", esModule = embed "worker.js"), (name = "engine.wasm", wasm = embed "engine.wasm")]))],
        sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")]);`,
  });
  const args = ["serve", "edge/config.capnp", "--control-fd=3"];
  const child = spawn(join(platforms as string, "bin/workerd"), args, {
    cwd: app,
    stdio: ["ignore", "inherit", "inherit", "pipe"],
  });
  onTestFinished(() => void child.kill());
  const [line] = await once(createInterface(child.stdio[3] as any), "line");
  check(await (await fetch(`http://127.0.0.1:${JSON.parse(line).port}`)).json(), DEPTH.shallow, false);
});

describeInBrowser("in Chromium, built by Vite", (newPage) => {
  beforeAll(
    async () => void (await vite({ root: app, logLevel: "error", build: { outDir: "site" } })),
    SLOW.timeout,
  );

  test.for([
    ["with workers", "worker-src blob:", true],
    ["with a policy that forbids them", "worker-src 'none'", false],
  ] as const)("%s", SLOW, async ([, workers, leavesTheThread]) => {
    const { url } = await serve((request, response) => {
      const file = join(app, "site", request.url === "/" ? "index.html" : request.url);
      response.setHeader("content-type", file.endsWith(".js") ? "text/javascript" : "text/html");
      response.setHeader("content-security-policy", `script-src 'self' 'wasm-unsafe-eval'; ${workers}`);
      response.end(existsSync(file) ? readFileSync(file) : "");
    });
    const page = await newPage();
    const printed = page.waitForEvent("console", {
      predicate: (line) => line.type() === "log",
      timeout: SLOW.timeout,
    });
    const failed = new Promise((_, reject) => page.on("pageerror", reject));
    await page.goto(url);
    const line: any = await Promise.race([printed, failed]);
    check(JSON.parse(line.text()), DEPTH.shallow, leavesTheThread);
  });
});
