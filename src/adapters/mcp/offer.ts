// What a client's model is told, by what its cells reach.

import { contextSection } from "../../agents/context.ts";
import { joinParts } from "../../catalog/prompt.ts";
import type { System } from "../../runtime.ts";
import type { LentKernel } from "../lender.ts";

/** Some clients cut a description or the instructions here, and some drop the instructions. */
const MAX_DESCRIPTION_CHARS = 2048;

const OPENING =
  "Run TypeScript in a sandboxed kernel that keeps its variables between calls. Returns its output, value or error.";
const CLOSING = "Loop, filter and add up in code, and return only what you need to see.";

const WITH_PROGRAMS = [
  OPENING,
  "Top-level await works, and the last expression is the value. There is fetch, and no import or Node API.",
  'Run help() to list the programs, help("name@v1") for the methods of one, and help("some words") to search.',
  'Load one with const p = use("name@v1"), and await its methods. show(file) gives the user a file.',
  CLOSING,
].join("\n");

const GATEWAY = [
  OPENING,
  "Top-level await works, and the last expression is the value. There is no import, Node API or network.",
  'Call the tools of the servers below as await use("tools@v1").SERVER_tool({ ... }).',
  'First read help("SERVER") for its instructions and signatures, or search all with help("some words").',
  CLOSING,
].join("\n");

export interface Offer {
  description: string;
  instructions?: string;
}

export async function offerOf(system: System, { reach, space, borrower }: LentKernel): Promise<Offer> {
  const { isConfined, isCustomer, isOwner } = borrower;
  const scope = { context: {}, ...reach, isLent: true, isConfined };
  const agent = await system.agents.of(scope);
  // The client's agent has an identity already.
  if (!agent) {
    const instructions = await system.catalog.systemPrompt(space, { without: ["_soul"], isConfined });
    return { description: WITH_PROGRAMS, instructions };
  }
  const { catalog } = await agent.authorityOf(scope, space);
  const { servers = [] } = (await catalog.view(space)).hostProgram ?? {};
  if (reach.only) return { description: withServers(GATEWAY, servers) };
  const isWithheld = isCustomer && !isOwner && !agent.definition.show_work;
  const dropped = isWithheld ? ["_soul", "Instructions", "Context"] : ["_soul"];
  const parts = (await agent.promptParts(space, scope)).filter(({ name }) => !dropped.includes(name));
  const unshown = agent.definition.context.map((field) => ({ ...field, in_prompt: false }));
  if (isWithheld) parts.push({ name: "Context", text: contextSection(unshown, scope.context) });
  return { description: withServers(WITH_PROGRAMS, servers), instructions: joinParts(parts) };
}

/** Every server's name comes before any server's tools. */
function withServers(description: string, servers: { name: string; methods: string[] }[]): string {
  if (servers.length === 0) return description;
  const start = `${description}\n\nServers:\n`;
  const room = MAX_DESCRIPTION_CHARS - start.length;
  const names = servers.map(({ name }) => name);
  const spare = room - names.reduce((sum, { length }) => sum + length + ": \n".length, 0);
  if (spare < 0) return start + listWithin(names, room);
  const lineOf = ({ name, methods }: (typeof servers)[number]): string => {
    const tools = listWithin(methods, Math.floor(spare / servers.length));
    return tools ? `${name}: ${tools}` : name;
  };
  return start + servers.map(lineOf).join("\n");
}

function listWithin(items: string[], maxChars: number): string {
  if (items.join(", ").length <= maxChars) return items.join(", ");
  let list = "";
  for (let count = 0; ; count++) {
    const longer = [...items.slice(0, count), `${items.length - count} ${count > 0 ? "more" : "tools"}`].join(
      ", ",
    );
    if (longer.length > maxChars) return list;
    list = longer;
  }
}
