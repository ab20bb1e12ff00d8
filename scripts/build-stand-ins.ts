// Bundlers ask for the export condition "module", which Node does not. They get these files, which load the installed
// package when the bundle runs. src/base/bundling.ts says why.

import { mkdirSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";
import { builtFile } from "../src/base/paths.ts";

const ENTRIES = ["index.js", "adapters/ai-sdk.js", "adapters/testing.js"];

export async function buildStandIns(): Promise<void> {
  mkdirSync(builtFile("stand-ins/"), { recursive: true });
  for (const entry of ENTRIES) {
    const input = fileURLToPath(builtFile(entry));
    const { output } = await build({
      input,
      external: (_id, importer) => importer !== undefined,
      write: false,
    });
    const code = `import { loadInstalled } from "../base/bundling.js";
export const { ${output[0].exports.join(", ")} } = loadInstalled("${entry}");\n`;
    writeFileSync(builtFile(`stand-ins/${basename(entry)}`), code);
  }
}
