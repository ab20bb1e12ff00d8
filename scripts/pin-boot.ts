// Keeps the boot image of the last build for the small package. A saved state is a difference from one, so a file that
// has been released stays for good.

import { readFileSync, writeFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import { builtFile } from "../src/base/paths.ts";
import { BOOTS, bootIdOf, pinnedBoots } from "./boots.ts";

const image = readFileSync(builtFile("engine/boot.image"));
const pinned = pinnedBoots();
if (pinned.at(-1)?.id !== bootIdOf(image))
  writeFileSync(new URL(`${pinned.length + 1}.deflate`, BOOTS), deflateSync(image, { level: 9 }));
