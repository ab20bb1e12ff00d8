// The overlay of connectors is in the package, and in no home until one of them is wanted.

import { fileURLToPath } from "node:url";
import { builtFile } from "../../base/paths.ts";
import type { Invocation } from "../invocation.ts";

export const SHIPPED_CONNECTORS: readonly string[] = ["github", "gmail", "linear"];

export async function deployConnectors(cli: Invocation): Promise<void> {
  const source = fileURLToPath(builtFile("../overlays/connectors"));
  cli.log(`Deploying ${source} to the overlay "connectors".`);
  await (await cli.runtime()).deploy({ source, target: "connectors" });
}
