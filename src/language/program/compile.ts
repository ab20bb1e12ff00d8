// Loads TypeScript and esbuild. A running host reaches this file only through the worker in compiler.ts.

import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import { type Fault, messageOf } from "../../base/errors.ts";
import { MiB } from "../../base/limits.ts";
import { toProgramScript } from "../program-script.ts";
import { type Bundle, bundle, frameName } from "./bundle.ts";
import { complexityFaults } from "./complexity.ts";
import { readFacts } from "./exports.ts";
import type { Compiled, ProgramSource } from "./facts.ts";
import { parseFolder, pathOf } from "./folder.ts";
import { importFaults } from "./imports.ts";
import { reachOf } from "./reach.ts";

const MAX_BUNDLE_MIB = 4;

/** Validates a program, and gives either its facts and script or every fault that was found. */
export async function compileProgram(source: ProgramSource): Promise<Compiled> {
  const tooComplex = complexityFaults(source.files);
  if (tooComplex.length > 0) return { faults: tooComplex };

  const folder = parseFolder(source.files, source.entry);
  const { kept, running } = reachOf(folder, source.files);
  const syntaxFaults = folder.syntaxFaults.filter(({ file }) => kept.has(file));
  const faults: Fault[] = [...syntaxFaults];
  const facts = readFacts(folder, faults);
  for (const file of folder.files.filter((each) => running.has(pathOf(each)))) {
    faults.push(...importFaults(file, source, folder.checker));
  }
  if (syntaxFaults.length > 0) return { faults };

  const bundled = await bundle(source);
  if ("faults" in bundled) return { faults: [...faults, ...bundled.faults] };
  if (bundled.code.length > MAX_BUNDLE_MIB * MiB) {
    const message = `With its imports the program is larger than ${MAX_BUNDLE_MIB} MiB. Import less, or split it.`;
    faults.push({ file: source.entry, line: 1, message });
  }
  if (faults.length > 0) return { faults };

  const sources = Object.fromEntries(Object.entries(source.files).filter(([path]) => kept.has(path)));
  try {
    return { sources, entry: source.entry, facts, script: toProgramScript(bundled.code, bundled.map) };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return { faults: [lateSyntaxFault(error, bundled, source)] };
  }
}

/** Some faults, such as a bad regular expression, are first seen in the bundle. */
function lateSyntaxFault(error: SyntaxError, { map }: Bundle, source: ProgramSource): Fault {
  const message = `Syntax error: ${messageOf(error).replace(/ \(\d+:\d+\)$/, "")}`;
  const { loc } = error as { loc?: { line: number; column: number } };
  const place = loc && originalPositionFor(new TraceMap({ version: 3, names: [], ...map }), loc);
  const file = Object.keys(source.files).find((path) => frameName(path, source) === place?.source);
  if (file && place?.line) return { file, line: place.line, message };
  const inPackage = place?.source?.slice(source.spec.length + 1);
  return { file: source.entry, line: 1, message: inPackage ? `${message} (in ${inPackage})` : message };
}
