// What can be connected, and when a confined run's call waits for its customer to sign in.

import { baseUrlOf, type Service } from "../../base/connections.ts";
import { AnyrtError } from "../../base/errors.ts";
import type { Env } from "../../base/home.ts";
import type { Catalog } from "../../catalog/catalog.ts";
import { CATALOG_COUNTER, type VisibleProgram, WORKING_SPACE } from "../../catalog/entries.ts";
import { programsIn } from "../../catalog/view.ts";
import type { CallContext, SignInTerms, SyncContext } from "../../runs/effects/declaration.ts";
import { readCounter } from "../../store/counters.ts";
import { mayGo } from "../../store/secrets/rows.ts";
import type { Secrets } from "../../store/secrets.ts";
import { mcpConnections } from "../mcp/connections.ts";
import { tokenSecret } from "../mcp/variables.ts";
import type { Connection } from "./connection.ts";
import { connectorsAmong } from "./connectors.ts";
import type { FreshTokens } from "./fresh-tokens.ts";
import { type LinkParts, Links } from "./links.ts";

/** What `FreshTokens.reveal` throws when only a sign-in helps. */
const LACKING = ["secret_missing", "secret_forbidden", "secret_unreadable", "not_connected"];

interface Parts extends LinkParts {
  env: Env;
  catalog: Catalog;
  tokens: FreshTokens;
}

/** A request that names a secret, and the secrets that it may use. */
interface Signed {
  secret: string;
  secrets: Secrets;
  url: URL;
}

export class SignIns {
  readonly links: Links;
  private readonly parts: Parts;
  private cache = { version: -1, connectors: [] as Connection[] };

  constructor(parts: Parts) {
    this.parts = parts;
    this.links = new Links(parts);
  }

  /** What the owner can connect: the overlays' connectors, then those of "home", then the MCP servers. */
  async connections(): Promise<Connection[]> {
    const { config, env } = this.parts;
    const programs = await this.deployed([WORKING_SPACE]);
    return [...connectorsAmong(programs, config.connections), ...mcpConnections(config, env)];
  }

  /** Whether a request of this run to the service would lead to a sign-in. */
  async isOffered(service: Service, { scope }: Pick<SyncContext, "scope">): Promise<boolean> {
    const connector = scope.isConfined ? await this.connector(service.name) : undefined;
    return connector?.baseUrl === baseUrlOf(service, this.parts.config.connections);
  }

  async ofRequest({ secret, secrets, url }: Signed, context: CallContext): Promise<SignInTerms | undefined> {
    const connector = context.scope.isConfined ? await this.connector(secret) : undefined;
    if (!connector || !mayGo(connector.hosts, url)) return undefined;
    const reveal = (): Promise<string> => this.parts.tokens.reveal(secrets, secret, url, context.signal);
    return {
      isLacking: () => failsWith(LACKING, reveal()),
      begin: () => this.links.begin(connector, context),
    };
  }

  /** `probe` reaches the server with the run's credentials, and does nothing there. */
  ofServer(name: string, context: CallContext, probe?: () => Promise<unknown>): SignInTerms | undefined {
    const { config, env } = this.parts;
    if (!context.scope.isConfined) return undefined;
    const server = mcpConnections(config, env).find(({ secret }) => secret === tokenSecret(name));
    return (
      server && {
        isLacking: async () => probe !== undefined && failsWith(["not_connected"], probe()),
        begin: () => this.links.begin(server, context),
      }
    );
  }

  /** Only an overlay's counts. A working space's program must not choose where a client's secret or a code goes. */
  private async connector(name: string): Promise<Connection | undefined> {
    const { store, config } = this.parts;
    const version = await readCounter(store.db, CATALOG_COUNTER);
    if (version !== this.cache.version)
      this.cache = { version, connectors: connectorsAmong(await this.deployed(), config.connections) };
    return this.cache.connectors.find((connector) => connector.name === name && connector.oauth);
  }

  private async deployed(workingSpaces: string[] = []): Promise<VisibleProgram[]> {
    const view = await this.parts.catalog.view(WORKING_SPACE);
    const programs: VisibleProgram[] = [];
    for (const space of [...view.overlays, ...workingSpaces])
      programs.push(...(await programsIn(view, space)));
    return programs;
  }
}

function failsWith(codes: string[], attempt: Promise<unknown>): Promise<boolean> {
  return attempt.then(
    () => false,
    (error: unknown) => {
      if (error instanceof AnyrtError && codes.includes(error.code)) return true;
      throw error;
    },
  );
}
