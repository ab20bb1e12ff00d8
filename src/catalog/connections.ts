// What the prompt leaves out until a service is connected.

import type { Declaration } from "../base/connections.ts";
import { renderSummary } from "../language/listing.ts";
import type { VisibleProgram } from "./entries.ts";

const ONCE_CONNECTED = /^<!-- once connected: ([\w-]+) -->[ \t]*$/m;

export type IsConnected = (declaration: Declaration) => Promise<boolean>;

export async function connectedAmong(
  programs: VisibleProgram[],
  isConnected: IsConnected,
): Promise<Set<Declaration>> {
  const connected = new Set<Declaration>();
  for (const { facts } of programs)
    if (facts.connection && (await isConnected(facts.connection))) connected.add(facts.connection);
  return connected;
}

/** What stands above the mark until its service is connected, and from then on what stands below it. */
export function skillText(text: string, connected: Set<Declaration>): string {
  const mark = ONCE_CONNECTED.exec(text);
  if (!mark) return text;
  const isConnected = [...connected].some(({ name }) => name === mark[1]);
  return (isConnected ? text.slice(mark.index + mark[0].length) : text.slice(0, mark.index)).trim();
}

/** A line for each tool, as one part of the prompt. */
export function unconnectedLines(tools: VisibleProgram[]): string[] {
  const lineOf = (tool: VisibleProgram): string =>
    `${renderSummary(tool)} Not connected until the user runs: anyrt connect ${tool.facts.connection?.name}`;
  return tools.length > 0 ? [tools.map(lineOf).join("\n")] : [];
}
