// What `help` says of the programs that it has found.

import { AnyrtError } from "../base/errors.ts";
import { nearest } from "../base/nearest.ts";
import { type Listed, renderBound, renderListing, renderMethod, renderSummary } from "../language/listing.ts";
import type { MethodFacts } from "../language/program/facts.ts";
import {
  HOST_PROGRAM_SPEC,
  type HostProgram,
  hostListed,
  quoted,
  type ToolServer,
  type VisibleProgram,
} from "./entries.ts";

/** Of all servers together, in the overview. */
const MAX_INSTRUCTIONS_CHARS = 6000;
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

export function overview(programs: VisibleProgram[], servers: ToolServer[] = []): string {
  if (programs.length === 0) return "There are no programs.";
  const section = (title: string, isTool: boolean): string[] => {
    const lines = programs
      .filter(({ facts }) => facts.isTool === isTool)
      .map((program) => renderSummary(program) + (program.shadowed ? " (shadowed)" : ""));
    return lines.length > 0 ? [[title, ...lines].join("\n")] : [];
  };
  return [
    ...section("Tools:", true),
    ...section("Other programs:", false),
    ...serversSection(servers),
    `${NEXT_STEP} help("globals") lists the globals.`,
  ].join("\n\n");
}

function serversSection(servers: ToolServer[]): string[] {
  if (servers.length === 0) return [];
  const share = Math.floor(MAX_INSTRUCTIONS_CHARS / servers.length);
  const entryOf = ({ name, instructions, methods }: ToolServer): string => {
    const start =
      instructions.length > share ? `${instructions.slice(0, share).toWellFormed()}…` : instructions;
    return `## ${name}: ${methods.length === 1 ? "1 method" : `${methods.length} methods`}\n${start}`.trim();
  };
  const heading = `The servers behind ${HOST_PROGRAM_SPEC}. help("NAME") gives one's methods, and all of its instructions.`;
  return [heading, ...servers.map(entryOf)];
}

export function describeServer(program: HostProgram, { name, instructions, methods }: ToolServer): string {
  const own = program.methods.filter((method) => methods.includes(method.name));
  return renderListing(
    hostListed({ doc: `The MCP server "${name}".\n${instructions}`.trim(), methods: own }),
  );
}
