import { readFileSync } from "node:fs";
import { brotliDecompressSync } from "node:zlib";
import { initWasm, Resvg } from "@resvg/resvg-wasm";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { grouped } from "../../base/measure.ts";
import { builtFile } from "../../base/paths.ts";
import { shown } from "../../base/strict.ts";
import { DOCUMENT_PRICES } from "../../work/prices.ts";
import type { Meter } from "../../work/task.ts";
import { descendants, parseXml, textIn } from "../xml.ts";

export const FONT = "DejaVu Sans, Verdana, sans-serif";

/** Providers scale a longer side down, or refuse it. */
const SHARP_PIXELS = 2000;
const MAX_PIXELS = 5000;
/** The scripts that the font has letters for. */
const UNDRAWN =
  /[^\P{L}\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Armenian}\p{sc=Georgian}\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Common}]/u;

function asset(name: string): Buffer {
  return brotliDecompressSync(readFileSync(builtFile(`vendor/${name}.br`)));
}

/** Starts resvg, and gives the font. */
async function load(): Promise<Uint8Array> {
  // The library and its bundles each have a copy of this file, and share one resvg.
  await initWasm(asset("resvg.wasm")).catch((error: unknown) => {
    if (!messageOf(error).startsWith("Already initialized")) throw error;
  });
  return asset("font.ttf");
}

/** Not awaited here: a bundler refuses that in CommonJS, before anyrt can say that it must not be bundled. */
const loading = load();

export async function pngOf(svg: string, meter: Meter): Promise<Uint8Array> {
  const font = {
    fontBuffers: [await loading],
    defaultFontFamily: "DejaVu Sans",
    sansSerifFamily: "DejaVu Sans",
  };
  const root = parseXml(svg);
  const label = descendants(root, "text")
    .map(textIn)
    .find((text) => UNDRAWN.test(text));
  if (label !== undefined) {
    const fix = 'Pass { format: "svg" }, which the user\'s own fonts draw.';
    throw new AnyrtError("invalid_input", `The font of a PNG has no letters for ${shown(label)}. ${fix}`);
  }
  const { width, height } = descendants(root, "svg")[0]?.attribs ?? {};
  const side = Math.max(Number(width), Number(height));
  if (!(side <= MAX_PIXELS)) {
    const message = `The chart has ${width} by ${height} pixels, and the most is ${grouped(MAX_PIXELS)}.`;
    throw new AnyrtError("too_large", `${message} Give it a width and a height, or fewer categories.`);
  }
  const zoom = Math.min(2, Math.max(1, SHARP_PIXELS / side));
  meter.charge(Number(width) * Number(height) * zoom ** 2 * DOCUMENT_PRICES.pixel);
  const renderer = new Resvg(svg, { font, fitTo: { mode: "zoom", value: zoom }, background: "white" });
  const image = renderer.render();
  try {
    return image.asPng();
  } finally {
    image.free();
    renderer.free();
  }
}
