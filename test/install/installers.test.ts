// The packed package, installed from the registry into an empty folder by each installer, with no compiler on the path.
// It runs where ANYRT_TEST_PLATFORMS names the folder that .ci/platforms has filled.

import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { transform } from "esbuild";
import { imageDimensionsFromData } from "image-dimensions";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { patternOf, read, root, stepsOf } from "../docs/pages.ts";
import { scripts } from "../docs/stand-ins.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { scriptedModel } from "../support/scripted-model.ts";

const MAX_BYTES = 110_000_000;
const SLOW = { timeout: 400_000 };
const platforms = process.env.ANYRT_TEST_PLATFORMS ?? "";
const run = promisify(execFile);

function onPath(name: string): string {
  const places = [join(platforms, "bin"), ...(process.env.PATH ?? "").split(delimiter)];
  return places.map((place) => join(place, name)).find((file) => existsSync(file)) ?? "";
}

const INSTALLERS = [
  { name: "npm with no scripts", command: "npm", args: ["install", "--ignore-scripts", "--no-audit"] },
  { name: "npm 12", command: "npm12", args: ["install", "--no-audit"], node: "node24" },
  { name: "pnpm", command: "pnpm", args: ["add"] },
  { name: "Bun", command: "bun", args: ["add"] },
];

describe.skipIf(!platforms)("the packed package", () => {
  let packed: string;
  let tarball: string;

  beforeAll(async () => {
    packed = mkdtempSync(join(tmpdir(), "anyrt-packed-"));
    const { stdout } = await run("npm", ["pack", "--ignore-scripts", "--pack-destination", packed], {
      cwd: root,
    });
    tarball = join(packed, stdout.trim());
  }, SLOW.timeout);

  afterAll(() => rmSync(packed, { recursive: true, force: true }));

  test.for(INSTALLERS)(
    "is installed by $name, and works",
    SLOW,
    async ({ command, args, node }, { skip }) => {
      const nodeFile = node ? onPath(node) : process.execPath;
      skip(!nodeFile, `It needs ${node}.`);
      const model = await scriptedModel(scripts["README.md"]!);
      const parent = tempFolder({
        "app/package.json": "{}",
        "home/anyrt.yaml": JSON.stringify(model.config),
      });
      const [cwd, bin] = [join(parent, "app"), join(parent, "bin")];
      mkdirSync(bin);
      symlinkSync(realpathSync(nodeFile), join(bin, "node"));
      // The installers' shims use these.
      for (const name of ["sh", "sed", "dirname", "uname"]) symlinkSync(onPath(name), join(bin, name));
      await run(onPath(command), [...args, tarball], { cwd, env: { ...process.env, PATH: bin } });

      const { stdout: used } = await run("du", ["-sk", "node_modules"], { cwd });
      console.log(`${command}: ${Math.round((Number.parseInt(used, 10) * 1024) / 1e6)} MB`);
      expect(Number.parseInt(used, 10) * 1024).toBeLessThan(MAX_BYTES);

      const options = { cwd, env: { PATH: bin, ANYRT_HOME: join(parent, "home") } };
      for (const step of stepsOf(read("README.md"))) {
        if (step.kind !== "program") continue;
        const { code } = await transform(step.code.replace("@anyrt/kernel", "anyrt/kernel"), {
          loader: "ts",
        });
        const { stdout } = await run(join(bin, "node"), ["--input-type=module", "-e", code], options);
        expect(stdout).toMatch(patternOf(step.prints));
      }

      // A deploy needs esbuild's binary, and a check needs TypeScript's standard library.
      const anyrt = async (...given: string[]) =>
        (await run(join(cwd, "node_modules/.bin/anyrt"), given, options)).stdout;
      const program =
        "/** Doubles. */\nexport function twice(n: number): number[] {\n  return [n].map((x) => 2 * x);\n}\n";
      writeFiles(cwd, { "team/programs/twice@v1.ts": program });
      await anyrt("check", "team");
      await anyrt("deploy", "--source", "team", "--target", "team");
      expect(await anyrt("cell", "-e", 'use("twice@v1").twice(21)[0]')).toBe("42\n");

      // These need vendored libraries, a wasm file and a font.
      const pdf = readFileSync(join(root, "test/documents/samples/report.pdf"), "base64");
      const job = `const docs = use("documents@v1");
        const { rows } = await docs.read_table(new File([Buffer.from("${pdf}", "base64")], "a.pdf"));
        const encoding = { x: { field: "Region" }, y: { field: "Units", type: "quantitative" } };
        show(await docs.chart({ data: { values: rows }, mark: "bar", encoding }));
        rows[2].Units`;
      expect(await anyrt("cell", "-e", job, "--out", "out")).toBe("140\n");
      expect(imageDimensionsFromData(readFileSync(join(cwd, "out/chart.png")))?.type).toBe("png");
    },
  );
});
