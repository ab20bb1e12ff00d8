// The MCP servers of a home. Their lists of tools are stored, so a prompt needs no server.

import type { Tool } from "@modelcontextprotocol/client";
import type { Config } from "../../base/config.ts";
import { AnyrtError } from "../../base/errors.ts";
import type { Env } from "../../base/home.ts";
import { isAnyrt, type McpServerConfig, type McpTransport, transportOf } from "../../base/mcp-config.ts";
import type { Scrubber } from "../../base/scrubber.ts";
import { choices, shown } from "../../base/strict.ts";
import { WORKING_SPACE } from "../../catalog/entries.ts";
import type { CallContext } from "../../runs/effects/declaration.ts";
import { findSpace } from "../../spaces/spaces.ts";
import { scrubValue } from "../../store/scrubbing.ts";
import type { Secrets } from "../../store/secrets.ts";
import type { Store } from "../../store/store.ts";
import type { FreshTokens } from "../oauth/fresh-tokens.ts";
import { secretsOf as secretsOfRun } from "../secrets.ts";
import { ACCESS_REFUSED, credentialsOf } from "./credentials.ts";
import { type McpTool, ToolLists } from "./lists.ts";
import type { Session } from "./session.ts";
import type { Sessions, Use } from "./sessions.ts";
import { Shelf } from "./shelf.ts";
import type { CallTerms } from "./terms.ts";
import { credentialsIn, secretsOf, tokenSecret, withVariables } from "./variables.ts";

const MAX_INSTRUCTIONS_CHARS = 20_000;

export const OFFLINE = "An eval does not reach the MCP server";

export interface McpServerSummary {
  name: string;
  transport: McpTransport;
  /** `anyrt connect` has stored a token for it. */
  hasToken: boolean;
  /** How many it had when it was last asked. Absent: it never answered. */
  tools?: number;
}

/** The run that asks. */
type Asker = Pick<CallContext, "space" | "scope" | "signal">;

interface Parts {
  store: Store;
  config: Config;
  env: Env;
  secrets: Secrets;
  tokens: FreshTokens;
  isOffline?: boolean;
}

export class McpServers {
  readonly lists: ToolLists;
  private readonly parts: Parts;
  private readonly shelf: Shelf;
  private readonly sessions = new Map<string, Sessions>();
  /** Those of settings that no longer hold. */
  private readonly draining = new Set<Sessions>();
  private isClosed = false;

  constructor(parts: Parts) {
    this.parts = parts;
    this.lists = new ToolLists(parts.store);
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

  /** Those that a gateway offers. One that is anyrt itself would start copies without end. */
  behindGateway(): string[] {
    const servers = Object.entries(this.parts.config.mcpServers);
    return servers.flatMap(([name, server]) => (isAnyrt(server) ? [] : [name]));
  }

  /** Those that belong to a server, whether they are set or not. */
  secretNames(): string[] {
    return Object.entries(this.parts.config.mcpServers).flatMap(([name, config]) => secretsOf(name, config));
  }

  /** What the server listed last for the home's credentials, to any process. */
  async stored(name: string): Promise<McpTool[] | undefined> {
    this.declared(name);
    return this.lists.read(name);
  }

  /** Those of `listed` that its settings permit. */
  permitted(name: string, listed: McpTool[]): McpTool[] {
    const { enabledTools, disabledTools = [] } = this.declared(name);
    return listed.filter(
      (tool) => (enabledTools?.includes(tool.name) ?? true) && !disabledTools.includes(tool.name),
    );
  }

  /** What a server told the owner's account is not for a customer. */
  async instructions(name: string, isConfined: boolean): Promise<string> {
    const text = await this.lists.instructions(name);
    if (!text || !isConfined) return text;
    return (await this.list()).some((server) => server.name === name && server.hasToken) ? "" : text;
  }

  /** The server has other settings now, or is gone. Calls that are under way go on. */
  async changed(name: string, before: McpServerConfig | undefined): Promise<void> {
    const sessions = this.sessions.get(name);
    this.sessions.delete(name);
    if (sessions) {
      this.draining.add(sessions);
      void sessions.drain().then(() => this.draining.delete(sessions));
    }
    const now = this.parts.config.mcpServers[name];
    const placeOf = (server?: McpServerConfig): string =>
      JSON.stringify([server?.command, server?.args, server?.url]);
    // The next session lists the tools again. Until then they stay, unless this is another server.
    if (!before || placeOf(before) === placeOf(now)) return;
    const wasListed = (await this.lists.read(name)) !== undefined;
    await this.lists.clear(name);
    // If this fails, its agents have a method that connects.
    if (wasListed && now) this.tools(name).catch(() => {});
  }

  /** Asks the server, and stores what it lists. With no `space` it is asked with the home's credentials. */
  async tools(name: string, given: Partial<Asker> = {}): Promise<McpTool[]> {
    const { space, scope = {}, signal = new AbortController().signal } = given;
    const known = this.parts.isOffline && (await this.stored(name));
    if (known) return this.permitted(name, known);
    await this.use(name, { space, scope, signal }, async (session, { isNew, listed }) => {
      if (!isNew) await listed(await session.tools(), session.instructions());
    });
    return this.permitted(name, (await this.lists.read(name, space)) ?? (await this.stored(name)) ?? []);
  }

  /** Opens the run's session and renews its token, as a call would first. */
  async reach(name: string, asker: Asker): Promise<void> {
    await this.use(name, asker, async (_session, { credentials }) => {
      const [token, url] = [tokenSecret(name), new URL(this.settings(name).url as string)];
      const source = credentials.sourceOf(token);
      if (credentials.hasToken && (await source.mayGoTo(token, url)))
        await this.parts.tokens.reveal(source, token, url, asker.signal);
    });
  }

  /** Drops what was listed for a sign-in that a working space no longer has. */
  async forget(secret: string, space: string): Promise<void> {
    for (const name of Object.keys(this.parts.config.mcpServers))
      if (tokenSecret(name) === secret) await this.lists.write(name, space, undefined);
  }

  /** Gives the JSON of the server's message, which is still to be scrubbed. `inputOf` can put bytes in the input. */
  async call(
    name: string,
    tool: McpTool,
    inputOf: (asValue: (bytes: Uint8Array) => string) => Promise<Record<string, unknown>>,
    terms: CallTerms & Asker,
  ): Promise<string> {
    const definition = { name: tool.name, inputSchema: tool.inputSchema } as Tool;
    const write = tool.readOnly ? undefined : tool.name;
    return this.shelf.lending(async (asValue) => {
      const input = await inputOf(asValue);
      return this.use(name, { ...terms, write }, async (session) =>
        this.shelf.messageOf(await session.call(definition, input, terms)),
      );
    });
  }

  /** For what comes from the server. A process has only the secrets that its settings name. */
  async scrubber(name: string, secrets: Secrets): Promise<Scrubber> {
    const config = this.settings(name);
    const [all, named] = [await secrets.scrubber(), secretsOf(name, config)];
    const given =
      config.url === undefined
        ? all.only((secret) => named.includes(secret.name))
        : all.from(new URL(config.url));
    return given.with(credentialsIn(config));
  }

  /** As it is written. It throws for a name that no server has. */
  declared(name: string): McpServerConfig {
    const { mcpServers } = this.parts.config;
    if (Object.hasOwn(mcpServers, name)) return mcpServers[name] as McpServerConfig;
    const fix = 'Add it under mcpServers in anyrt.yaml, or run "anyrt mcp import FILE".';
    const known = choices(name, Object.keys(mcpServers));
    throw new AnyrtError("unknown_server", `No MCP server ${shown(name)}. There are: ${known}. ${fix}`);
  }

  /** With its variables filled in. */
  settings(name: string): McpServerConfig {
    return withVariables(name, this.declared(name), this.parts.env);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.sessions.values(), ...this.draining].map((sessions) => sessions.close()));
  }

  /** A space that is removed and made again must not get the old one's session. */
  private async ownerOf(space: string): Promise<string> {
    return `${(await findSpace(this.parts.store.db, space))?.created_at} ${space}`;
  }

  private async use<Result>(
    name: string,
    { space, scope, signal, write }: Omit<Asker, "space"> & { space?: string; write?: string },
    work: (
      session: Session,
      terms: Pick<Use, "credentials" | "listed"> & { isNew: boolean },
    ) => Promise<Result>,
  ): Promise<Result> {
    const { secrets: home, isOffline } = this.parts;
    if (isOffline) throw new AnyrtError("mcp_failed", `${OFFLINE} "${name}".`);
    const ofRun = space === undefined ? home : secretsOfRun(home, { space, scope });
    const credentials = await credentialsOf(name, this.settings(name), { home, ofRun });
    // The space may have had credentials of its own before.
    if (credentials.areHomes && space !== undefined) await this.lists.write(name, space, undefined);
    const declared = this.declared(name);
    const listed: Use["listed"] = async (tools, instructions) => {
      if (this.parts.config.mcpServers[name] !== declared) return;
      await this.keep(
        name,
        { tools, instructions },
        credentials.areHomes ? undefined : space,
        credentials.all,
      );
    };
    const terms = { owner: await this.ownerOf(space ?? WORKING_SPACE), credentials, listed, signal, write };
    const sessions = await this.sessionsOf(name);
    return sessions
      .use(terms, (session, isNew) => work(session, { credentials, listed, isNew }))
      .catch((error: unknown) => {
        if (!(error instanceof AnyrtError) || error.code !== ACCESS_REFUSED) throw error;
        if (!scope.isConfined) throw new AnyrtError("not_connected", error.message);
        const fix = `If it needs more scopes, the owner can set mcpServers.${name}.oauth.scopes, and drop this sign-in.`;
        throw new AnyrtError("mcp_failed", `The MCP server "${name}" refuses access (status 403). ${fix}`);
      });
  }

  private async sessionsOf(name: string): Promise<Sessions> {
    const { Sessions } = await import("./sessions.ts");
    if (this.isClosed) throw new AnyrtError("closed", "The runtime is closed.");
    const { config, tokens } = this.parts;
    const server = { name, config: this.settings(name), network: config.network, tokens, shelf: this.shelf };
    const sessions = this.sessions.get(name) ?? new Sessions(server);
    this.sessions.set(name, sessions);
    return sessions;
  }

  private async keep(
    name: string,
    { tools: listed, instructions }: { tools: Tool[]; instructions: string },
    space: string | undefined,
    secrets: Secrets,
  ): Promise<void> {
    // One that runs only as a task cannot be called without that extension.
    const callable = listed.filter(({ execution }) => execution?.taskSupport !== "required");
    const byName = new Map(callable.map((tool) => [tool.name, factsOf(tool)]));
    // Sorted, so that the prompt does not change with the order of a server's answer.
    const sorted = [...byName.keys()].sort().map((each) => byName.get(each));
    const told = [sorted, instructions.slice(0, MAX_INSTRUCTIONS_CHARS).trim().toWellFormed()];
    const [tools, text] = (await scrubValue(
      await this.scrubber(name, secrets),
      told,
      this.parts.store.work,
    )) as unknown[];
    if (space === undefined) await this.lists.writeInstructions(name, text as string);
    await this.lists.write(name, space, tools as McpTool[]);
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
