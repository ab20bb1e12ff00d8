// The MCP servers of a home. Their lists of tools are stored, so a prompt needs no server.

import type { Tool } from "@modelcontextprotocol/client";
import type { Json } from "../../base/codec.ts";
import type { Config } from "../../base/config.ts";
import { AnyrtError } from "../../base/errors.ts";
import type { Env } from "../../base/home.ts";
import { type McpServerConfig, type McpTransport, transportOf } from "../../base/mcp-config.ts";
import type { Scrubber } from "../../base/scrubber.ts";
import { choices, shown } from "../../base/strict.ts";
import { CATALOG_COUNTER, WORKING_SPACE } from "../../catalog/entries.ts";
import { findSpace } from "../../spaces/spaces.ts";
import { raiseCounter, readCounter } from "../../store/counters.ts";
import { scrubValue } from "../../store/scrubbing.ts";
import type { Secrets } from "../../store/secrets.ts";
import { readSetting, writeSetting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";
import type { FreshTokens } from "../oauth/fresh-tokens.ts";
import type { CallTerms } from "./session.ts";
import type { Sessions } from "./sessions.ts";
import { Shelf } from "./shelf.ts";
import { credentialsIn, secretsOf, tokenSecret, withVariables } from "./variables.ts";

/** The lists are settings of a space that no run can name. */
const LISTS = "_/mcp";

export interface McpServerSummary {
  name: string;
  transport: McpTransport;
  /** `anyrt connect` has stored a token for it. */
  hasToken: boolean;
  /** How many it had when it was last asked. Absent: it never answered. */
  tools?: number;
}

export interface McpTool {
  /** As the server has it, and as `tool_name` and `tools` name it. */
  name: string;
  description: string;
  readOnly: boolean;
  /** JSON Schemas. */
  inputSchema: Record<string, unknown>;
  outputSchema?: Record<string, unknown>;
}

interface Asker {
  space: string;
  signal: AbortSignal;
}

interface Parts {
  store: Store;
  config: Config;
  env: Env;
  secrets: Secrets;
  tokens: FreshTokens;
}

export class McpServers {
  private readonly parts: Parts;
  private readonly shelf: Shelf;
  private readonly sessions = new Map<string, Sessions>();
  private cache = { version: -1, lists: new Map<string, Promise<McpTool[] | undefined>>() };
  private isClosed = false;

  constructor(parts: Parts) {
    this.parts = parts;
    this.shelf = new Shelf(parts.store.work);
  }

  async list(): Promise<McpServerSummary[]> {
    const stored = new Set((await this.parts.secrets.list()).map(({ name }) => name));
    return Promise.all(
      Object.entries(this.parts.config.mcpServers).map(async ([name, config]) => ({
        name,
        transport: transportOf(config),
        hasToken: stored.has(tokenSecret(name)),
        tools: (await this.stored(name))?.length,
      })),
    );
  }

  /** Those that belong to a server, whether they are set or not. */
  secretNames(): string[] {
    return Object.entries(this.parts.config.mcpServers).flatMap(([name, config]) => secretsOf(name, config));
  }

  /** What the server listed last, to any process. */
  async stored(name: string): Promise<McpTool[] | undefined> {
    this.declared(name);
    const { db } = this.parts.store;
    const version = await readCounter(db, CATALOG_COUNTER);
    if (version !== this.cache.version) this.cache = { version, lists: new Map() };
    const { lists } = this.cache;
    const list = lists.get(name) ?? (readSetting(db, LISTS, name) as Promise<McpTool[] | undefined>);
    lists.set(name, list);
    list.catch(() => lists.delete(name));
    return list;
  }

  /** Asks the server, and stores what it lists. */
  async tools(
    name: string,
    { space = WORKING_SPACE, signal = new AbortController().signal }: Partial<Asker> = {},
  ): Promise<McpTool[]> {
    const owner = await this.ownerOf(space);
    await (await this.sessionsOf(name)).use({ owner, signal }, async (session, isNew) => {
      if (!isNew) await this.keep(name, await session.tools());
    });
    return (await this.stored(name)) ?? [];
  }

  /** Gives the JSON of the server's message, which is still to be scrubbed. `inputOf` can put bytes in the input. */
  async call(
    name: string,
    tool: McpTool,
    inputOf: (asValue: (bytes: Uint8Array) => string) => Promise<Record<string, unknown>>,
    terms: CallTerms & Asker,
  ): Promise<string> {
    const definition = { name: tool.name, inputSchema: tool.inputSchema } as Tool;
    const use = {
      signal: terms.signal,
      owner: await this.ownerOf(terms.space),
      write: tool.readOnly ? undefined : tool.name,
    };
    const sessions = await this.sessionsOf(name);
    return this.shelf.lending(async (asValue) => {
      const input = await inputOf(asValue);
      return sessions.use(use, async (session) =>
        this.shelf.messageOf(await session.call(definition, input, terms)),
      );
    });
  }

  /** For what comes from the server. A process has only the secrets that its settings name. */
  async scrubber(name: string): Promise<Scrubber> {
    const config = this.settings(name);
    const [all, named] = [await this.parts.secrets.scrubber(), secretsOf(name, config)];
    const given =
      config.url === undefined
        ? all.only((secret) => named.includes(secret.name))
        : all.from(new URL(config.url));
    return given.with(credentialsIn(config));
  }

  /** With its variables filled in. */
  settings(name: string): McpServerConfig {
    return withVariables(name, this.declared(name), this.parts.env);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(Array.from(this.sessions.values(), (sessions) => sessions.close()));
  }

  private declared(name: string): McpServerConfig {
    const { mcpServers } = this.parts.config;
    if (Object.hasOwn(mcpServers, name)) return mcpServers[name] as McpServerConfig;
    const fix = 'Add it under mcpServers in anyrt.yaml, or run "anyrt mcp import FILE".';
    const known = choices(name, Object.keys(mcpServers));
    throw new AnyrtError("unknown_server", `No MCP server ${shown(name)}. There are: ${known}. ${fix}`);
  }

  /** A space that is removed and made again must not get the old one's session. */
  private async ownerOf(space: string): Promise<string> {
    return `${(await findSpace(this.parts.store.db, space))?.created_at} ${space}`;
  }

  private async sessionsOf(name: string): Promise<Sessions> {
    const { Sessions } = await import("./sessions.ts");
    if (this.isClosed) throw new AnyrtError("closed", "The runtime is closed.");
    const { config, secrets, tokens } = this.parts;
    const server = {
      name,
      config: this.settings(name),
      network: config.network,
      secrets,
      tokens,
      shelf: this.shelf,
    };
    const sessions = this.sessions.get(name) ?? new Sessions(server, (tools) => this.keep(name, tools));
    this.sessions.set(name, sessions);
    return sessions;
  }

  /** A change raises the catalog's counter, so every agent in every process gets the new signatures. */
  private async keep(name: string, listed: Tool[]): Promise<void> {
    // One that runs only as a task cannot be called without that extension.
    const callable = listed.filter(({ execution }) => execution?.taskSupport !== "required");
    const byName = new Map(callable.map((tool) => [tool.name, factsOf(tool)]));
    // Sorted, so that the prompt does not change with the order of a server's answer.
    const sorted = [...byName.keys()].sort().map((each) => byName.get(each));
    const tools = await scrubValue(await this.scrubber(name), sorted, this.parts.store.work);
    if (JSON.stringify(tools) === JSON.stringify(await this.stored(name))) return;
    await this.parts.store.write(async (tx) => {
      await writeSetting(tx, LISTS, name, tools as unknown as Json);
      await raiseCounter(tx, CATALOG_COUNTER);
    });
  }
}

function factsOf({ name, title, description, annotations, inputSchema, outputSchema }: Tool): McpTool {
  return {
    name,
    description: description ?? title ?? annotations?.title ?? "",
    readOnly: annotations?.readOnlyHint === true,
    inputSchema,
    outputSchema,
  };
}
