// Why an entry's calls would fail now, as far as the store and the settings tell. It asks no server.

import { AnyrtError } from "../../base/errors.ts";
import { secretsIn } from "../../base/references.ts";
import type { Secrets } from "../../store/secrets.ts";
import { findStored } from "../stored.ts";
import { kindOf, type ToolEntry } from "./kinds.ts";
import type { ToolParts } from "./tool.ts";

/** `secrets` are those that its calls would have. */
export async function faultsOf(entry: ToolEntry, parts: ToolParts, secrets: Secrets): Promise<string[]> {
  try {
    const tools = await kindOf(entry).tools(entry, parts);
    if (tools.length === 0) return ["None of the tools that it names is offered."];
  } catch (error) {
    if (!(error instanceof AnyrtError)) throw error;
    if (error.code === "unknown_server" && entry.type === "mcp")
      return [`There is no MCP server "${entry.mcp.server}".`];
    return [error.message];
  }
  if (entry.type === "agent" && !(await findStored(parts.store.db, entry.agent.name)))
    return [`There is no agent "${entry.agent.name}".`];
  return secretFaults(entry, parts, secrets);
}

async function secretFaults(
  entry: ToolEntry,
  { config, mcp }: ToolParts,
  secrets: Secrets,
): Promise<string[]> {
  const ofServer = entry.type === "mcp" ? mcp.declared(entry.mcp.server) : undefined;
  const names = ofServer
    ? Object.values({ ...ofServer.env, ...ofServer.headers }).flatMap(secretsIn)
    : (kindOf(entry).secrets?.(entry, config) ?? []);
  const url = ofServer ? URL.parse(ofServer.url ?? "") : addressOf(entry);
  const signing = entry.type === "hook" ? entry.hook.secret : undefined;
  const faults: string[] = [];
  for (const name of new Set(names)) {
    if (!(await secrets.originOf(name))) faults.push(`The secret "${name}" is not set.`);
    else if (url && !url.host.includes("{") && name !== signing && !(await secrets.mayGoTo(name, url)))
      faults.push(`The secret "${name}" may not be sent to ${url.origin}. Add that to its hosts.`);
  }
  return faults;
}

function addressOf(entry: ToolEntry): URL | null {
  if (entry.type === "hook") return URL.parse(entry.hook.url);
  if (entry.type === "openapi") return URL.parse(entry.openapi.base_url ?? "");
  return entry.type === "call" || entry.type === "http"
    ? URL.parse((entry.call ?? entry.http)?.url ?? "")
    : null;
}
