// A server's settings for a caller who may change them, and must not learn the keys that are written in them.

import { z } from "zod";
import { parseArgument } from "../../base/arguments.ts";
import { AnyrtError, fieldError } from "../../base/errors.ts";
import {
  headersSchema,
  MCP_SERVER_KEYS,
  type McpServerConfig,
  mcpServerSchema,
} from "../../base/mcp-config.ts";
import { boundHost } from "../../store/secrets/rows.ts";

/** A few short words, as in /v1/mcp. Some services put the key in the path. */
const PLAIN_PATH = /^(\/(v\d|[a-z]{1,8})){0,3}\/?$/;
const ONLY_A_SECRET = /^((Bearer|Basic|Token) )?\$\{secret:[\w.-]+\}$/i;

export const serverChangeSchema = z.object({
  url: MCP_SERVER_KEYS.url,
  headers: z
    .record(headersSchema.keyType, z.string().nullable())
    .optional()
    .describe("`null` removes a header. Those that it leaves out stay."),
  oauth: MCP_SERVER_KEYS.oauth.nullable().describe("`null` removes it."),
});

type Change = z.output<typeof serverChangeSchema>;

interface ShownSettings extends Pick<McpServerConfig, "url" | "oauth"> {
  host?: string;
  headers: Record<string, string | null>;
}

export function shownSettings({ url = "", headers = {}, oauth }: McpServerConfig): ShownSettings {
  const parsed = URL.parse(url);
  const isPlain =
    parsed && parsed.href === parsed.origin + parsed.pathname && PLAIN_PATH.test(parsed.pathname);
  const shown = Object.entries(headers).map(([key, text]) => [key, ONLY_A_SECRET.test(text) ? text : null]);
  return {
    url: isPlain ? url : undefined,
    host: parsed ? boundHost(parsed) : undefined,
    headers: Object.fromEntries(shown),
    oauth,
  };
}

/** It would send any variable of the server's process to an address of the caller's choice. */
export function refuseVariables({ url, headers, oauth }: Change): void {
  if (!/\$\{(?!secret:)/.test(JSON.stringify([url, headers, oauth]))) return;
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it shows the form
  const fix = "Store the value as a secret and write ${secret:NAME}, or edit anyrt.yaml.";
  throw new AnyrtError("invalid_argument", `Only anyrt.yaml may send a variable to a server. ${fix}`);
}

export function changedSettings(before: McpServerConfig, change: Change): McpServerConfig {
  if (before.url === undefined)
    throw new AnyrtError("invalid_argument", "This server is a process, which only anyrt.yaml can change.");
  refuseVariables(change);
  const { url = before.url, headers = {}, oauth = before.oauth } = change;
  const kept = Object.entries(before.headers ?? {}).filter(([key]) => !Object.hasOwn(headers, key));
  const originOf = (address: string): string => URL.parse(address)?.origin ?? address;
  if (originOf(url) !== originOf(before.url)) {
    // A stored secret has hosts of its own, and a value in the file has none.
    const [hidden] = kept.find(([, text]) => !ONLY_A_SECRET.test(text)) ?? [];
    if (hidden) {
      const message = `The header ${hidden} may hold a key of the earlier server. Remove it, or give it again.`;
      throw fieldError("invalid_argument", "url", message);
    }
    refuseVariables({ oauth });
  }
  const all = [...kept, ...Object.entries(headers).filter(([, text]) => text !== null)];
  const after = { ...before, url, headers: all.length > 0 ? Object.fromEntries(all) : null, oauth };
  const given = Object.entries(after).filter(([, value]) => value !== null && value !== undefined);
  return parseArgument("settings", mcpServerSchema, Object.fromEntries(given));
}
