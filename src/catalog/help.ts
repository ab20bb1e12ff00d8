import { AnyrtError } from "../base/errors.ts";
import { nearest } from "../base/nearest.ts";
import { type Listed, renderBound, renderListing, renderMethod, renderSummary } from "../language/listing.ts";
import type { MethodFacts } from "../language/program/facts.ts";
import { parseSpec } from "../language/program/spec.ts";
import type { HelpRequest } from "../language/script.ts";
import { addressOf, readValue } from "../spaces/objects.ts";
import { spaceId } from "../spaces/spaces.ts";
import { markdownOf, README } from "./entries.ts";
import { nameWithoutVersion, quoted, readProgram, resolve } from "./resolve.ts";
import { hostListed, importSpec, type View, type VisibleProgram, visiblePrograms } from "./view.ts";

const NEXT_STEP = 'help("name@vN") lists a program\'s methods, and help(program.method) describes one.';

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
  if (text === "") return overview(programs);
  const named = programs.filter((program) => nameWithoutVersion(program) === text && !program.shadowed);
  if (named.length > 0) return named.map(renderListing).join("\n\n");
  if (text === view.space || view.overlays.includes(text)) {
    const readme = await readValue(view.db, addressOf(spaceId(text), "readme", README));
    const listing = overview(programs.filter(({ space }) => space === text));
    return readme === undefined ? listing : `${markdownOf(readme).trim()}\n\n${listing}`;
  }
  return (await import("./find-tools.ts")).findTools(programs, text, view.work);
}

async function load(view: View, spec: string): Promise<Listed> {
  const resolved = await resolve(view, spec);
  if ("hostProgram" in resolved) return hostListed(resolved.hostProgram);
  const { facts } = await readProgram(view, resolved.space, resolved.name);
  return { spec: importSpec(view, resolved.space, resolved.name), facts };
}

function describe(program: Listed, path: string[], bound: boolean): string {
  let methods = program.facts.methods;
  let owner = program.spec;
  let method: MethodFacts | undefined;
  for (const name of path) {
    method = methods.find((candidate) => candidate.name === name);
    if (!method) throw noSuchMethod(owner, name, methods);
    methods = method.members ?? [];
    owner = `What ${name}() returns`;
  }
  if (!method) return renderListing(program);
  return bound ? renderBound(program.spec, method) : renderMethod(method);
}

function noSuchMethod(owner: string, name: string, methods: MethodFacts[]): AnyrtError {
  const near = nearest(
    name,
    methods.map((method) => method.name),
  );
  const hint = near.length > 0 ? ` Nearest: ${near.join(", ")}.` : "";
  return new AnyrtError("method_not_found", `${owner} has no method ${quoted(name)}.${hint} ${NEXT_STEP}`);
}

function overview(programs: VisibleProgram[]): string {
  if (programs.length === 0) return "There are no programs.";
  const section = (title: string, isTool: boolean): string[] => {
    const lines = programs
      .filter(({ facts }) => facts.isTool === isTool)
      .map((program) => renderSummary(program) + (program.shadowed ? " (shadowed)" : ""));
    return lines.length > 0 ? [[title, ...lines].join("\n")] : [];
  };
  return [...section("Tools:", true), ...section("Other programs:", false), NEXT_STEP].join("\n\n");
}
