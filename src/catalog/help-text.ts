// What `help` says of the programs that it has found.

import { AnyrtError } from "../base/errors.ts";
import { nearest } from "../base/nearest.ts";
import { type Listed, renderBound, renderListing, renderMethod, renderSummary } from "../language/listing.ts";
import type { MethodFacts } from "../language/program/facts.ts";
import { quoted, type VisibleProgram } from "./entries.ts";

const NEXT_STEP = 'help("name@vN") lists a program\'s methods, and help(program.method) describes one.';

export function describe(program: Listed, path: string[], bound: boolean): string {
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

export function overview(programs: VisibleProgram[]): string {
  if (programs.length === 0) return "There are no programs.";
  const section = (title: string, isTool: boolean): string[] => {
    const lines = programs
      .filter(({ facts }) => facts.isTool === isTool)
      .map((program) => renderSummary(program) + (program.shadowed ? " (shadowed)" : ""));
    return lines.length > 0 ? [[title, ...lines].join("\n")] : [];
  };
  return [...section("Tools:", true), ...section("Other programs:", false), NEXT_STEP].join("\n\n");
}
