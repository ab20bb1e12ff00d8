import { readFile } from "node:fs/promises";
import { builtFile, missingFile } from "../base/paths.ts";
import { type Listed, renderListing } from "../language/listing.ts";
import { parseSpec } from "../language/program/spec.ts";
import type { HelpRequest } from "../language/script.ts";
import { hostListed, markdownOf, README, type VisibleProgram } from "./entries.ts";
import { beforeGlobal, describeGlobal, type Globals, hasNamesake } from "./globals.ts";
import { describe, describeServer, overview } from "./help-text.ts";
import { nameWithoutVersion, readProgram, resolve } from "./resolve.ts";
import { importSpec, readEntry, type View, visiblePrograms } from "./view.ts";

export async function help(
  view: View,
  { topic = "", path = [], bound = false }: HelpRequest,
): Promise<string> {
  const text = topic.trim();
  // A method may also be named in the text, as in "mailbox@v1.unread".
  const [spec = "", ...dotted] = text.split(".");
  if (parseSpec(spec)?.version !== undefined)
    return describe(await load(view, spec), [...dotted, ...path], bound);

  const programs = await visiblePrograms(view);
  const servers = view.hostProgram?.servers ?? [];
  if (text === "") return overview(programs, servers);
  const global = describeGlobal(await readGlobals(), text);
  const others = [view.space, ...view.overlays, ...servers.map(({ name }) => name)];
  if (global && !others.includes(text) && !hasNamesake(programs, text)) return global;
  return beforeGlobal(await lookUp(view, programs, text), global);
}

async function readGlobals(): Promise<Globals> {
  const json = await readFile(builtFile("engine/globals.json"), "utf8").catch((cause: unknown) => {
    throw missingFile("list of globals", cause);
  });
  return JSON.parse(json) as Globals;
}

async function lookUp(view: View, programs: VisibleProgram[], text: string): Promise<string> {
  const { hostProgram } = view;
  const server = hostProgram?.servers?.find(({ name }) => name === text);
  if (hostProgram && server) return describeServer(hostProgram, server);
  const named = programs.filter((program) => nameWithoutVersion(program) === text && !program.shadowed);
  if (named.length > 0) return named.map(renderListing).join("\n\n");
  if (text === view.space || view.overlays.includes(text)) {
    const readme = await readEntry(view, text, "readme", README);
    const listing = overview(programs.filter(({ space }) => space === text));
    return readme === undefined ? listing : `${markdownOf(readme).trim()}\n\n${listing}`;
  }
  const search = (await import("./find-tools.ts")).findTools(programs, text, view.work);
  for (let next = search.next(); ; next = search.next()) {
    if (next.done) return next.value;
    await view.work?.pause();
  }
}

async function load(view: View, spec: string): Promise<Listed> {
  const resolved = await resolve(view, spec);
  if ("hostProgram" in resolved) return hostListed(resolved.hostProgram);
  const { facts } = await readProgram(view, resolved.space, resolved.name);
  return { spec: importSpec(view, resolved.space, resolved.name), facts };
}
