// A sign-in through the server, in two halves that may be in different processes: the link, and the browser's return.

import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Config } from "../../base/config.ts";
import { AnyrtError, isCutOff } from "../../base/errors.ts";
import { isLoopback } from "../../base/hosts.ts";
import { sha256 } from "../../base/ids.ts";
import { untilAborted } from "../../base/until-aborted.ts";
import { WORKING_SPACE } from "../../catalog/entries.ts";
import type { CallContext, SignInRequest } from "../../runs/effects/declaration.ts";
import { findRun } from "../../runs/table.ts";
import { answerSignIns, claimSignIn, stateOf } from "../../runs/waiting/sign-in-waits.ts";
import { pathOf } from "../../store/secrets/rows.ts";
import { type Secrets, setCommand } from "../../store/secrets.ts";
import type { Store } from "../../store/store.ts";
import { signInUri } from "./addresses.ts";
import type { Connection } from "./connection.ts";
import { HOME_STATE, keepAttempt, takeAttempt } from "./home-links.ts";
import type { Attempt, OAuthClient } from "./sign-in.ts";

/** A server may forget a client that registered itself, and would then never send a browser back. */
const CLIENT_MS = 3_600_000;

export interface LinkParts {
  store: Store;
  config: Config;
  secrets: Secrets;
  /** Where this process serves, if it does. */
  servedAt(): string | undefined;
}

export interface Finished {
  space: string;
  /** Of the credential. */
  name: string;
  /** The trees that waited for it. */
  rootIds: string[];
  /** The sign-in failed, and their calls with it. */
  failure?: AnyrtError;
}

export class Links {
  private readonly parts: LinkParts;
  /** By redirect URI. Discovery and registration are then done once for many customers. */
  private readonly clients = new LRUCache<string, Promise<OAuthClient>>({ max: 1000, ttl: CLIENT_MS });

  constructor(parts: LinkParts) {
    this.parts = parts;
  }

  begin(connection: Connection, { space, rootId, signal }: CallContext): Promise<SignInRequest> {
    return this.link(connection, this.parts.secrets.of({ space, reach: "none" }), rootId, signal);
  }

  /** For the home's own credential. Gives the link. */
  async beginForHome(connection: Connection, signal: AbortSignal): Promise<string> {
    const { store, secrets } = this.parts;
    const { input, stateHash, sealed, expiryMs } = await this.link(connection, secrets, HOME_STATE, signal);
    await keepAttempt(store, connection.secret, { stateHash, sealed, dueAt: Date.now() + expiryMs });
    return input.url;
  }

  /** `address` is where the browser came back to. With `only`, the sign-in must be that working space's. */
  async finish(address: string, only?: string): Promise<Finished> {
    const { store, secrets } = this.parts;
    const url = URL.parse(address, "http://localhost") ?? new URL("http://localhost");
    const state = url.searchParams.get("state") ?? "";
    if (only === undefined && state.startsWith(stateOf(HOME_STATE, ""))) {
      const name = url.pathname.slice(url.pathname.lastIndexOf("/") + 1);
      await this.redeem(secrets, await takeAttempt(store, name, state), url);
      return { space: WORKING_SPACE, name, rootIds: [] };
    }
    const { space, tool, rootId, sealed } = await claimSignIn(store, state, only);
    const failure = await this.redeem(secrets.of({ space, reach: "none" }), sealed, url).then(
      () => undefined,
      (error: unknown) => {
        // A fault of ours ends no call, and the link works again once the claim has lapsed.
        if (!(error instanceof AnyrtError) || isCutOff(error)) throw error;
        return new AnyrtError("oauth_failed", error.message);
      },
    );
    // A success serves every run of the space. A failure ends only the calls whose link it was.
    const rootIds = await store.write(async (tx) => {
      if (failure)
        return answerSignIns(tx, { space, tool, rootId }, { approved: false, reason: failure.message });
      // The space was erased during the exchange, and another of its name must not inherit the account.
      if (!(await findRun(tx, rootId)))
        await tx
          .deleteFrom("secrets")
          .where("name", "=", pathOf({ name: tool, space }))
          .execute();
      return answerSignIns(tx, { space, tool }, { approved: true });
    });
    return { space, name: tool, rootIds, failure };
  }

  /** All that the second half needs is sealed, so a service cannot name another token URL in between. */
  private async link(
    connection: Connection,
    own: Secrets,
    waiter: string,
    signal: AbortSignal,
  ): Promise<SignInRequest> {
    const { name, secret, hosts } = connection;
    const redirectUri = this.redirectUriOf(connection);
    const client = await untilAborted(this.clientOf(connection, redirectUri), signal);
    await this.requireClientSecret(name, client);
    const state = stateOf(waiter, randomBytes(32).toString("base64url"));
    const { authorization } = await import("./sign-in.ts");
    const { url, codeVerifier } = await authorization(client, { uri: redirectUri, state });
    const attempt: Attempt = { secret, hosts, client, codeVerifier, redirectUri };
    return {
      tool: secret,
      input: { service: name, url: url.href },
      expiryMs: this.parts.config.waits.signInExpiryMs,
      stateHash: sha256(state),
      sealed: await own.seal(JSON.stringify(attempt)),
    };
  }

  private async redeem(own: Secrets, sealed: string, url: URL): Promise<void> {
    const attempt = JSON.parse(await own.unseal(sealed)) as Attempt;
    // Each service has a redirect URI of its own, so one cannot pass off another's code (RFC 9700, 4.4.2.2).
    if (!url.pathname.endsWith(`/${attempt.secret}`))
      throw new AnyrtError("oauth_failed", "The sign-in failed. The answer came from another service.");
    const { redeem } = await import("./sign-in.ts");
    await redeem(own, attempt, url.searchParams, this.parts.config.network.allow);
  }

  private redirectUriOf({ name, secret }: Connection): string {
    const { url = this.parts.servedAt() } = this.parts.config.server;
    const base = url === undefined ? undefined : new URL(url);
    if (base && (base.protocol === "https:" || isLoopback(base))) return signInUri(base.href, secret);
    const cause = `A sign-in to ${name} needs an address for the browser to come back to.`;
    const fix =
      "The owner must set server.url in anyrt.yaml to the server's public https:// address, and restart it.";
    throw new AnyrtError("oauth_failed", `${cause} ${fix}`);
  }

  private clientOf(connection: Connection, redirectUri: string): Promise<OAuthClient> {
    const { secret, ...registered } = connection.customers ?? {};
    const documents = this.parts.config.server;
    const given = { ...registered, documents, hasSecret: secret !== undefined, isForCustomers: true };
    const make = async (): Promise<OAuthClient> => ({
      ...((await connection.oauth?.(redirectUri, given)) as OAuthClient),
      clientSecretName: secret,
    });
    // A connector's endpoints are in its program, which a deploy may change.
    if (connection.kind !== "mcp") return make();
    // The server of this name may have been replaced, and must not get a token of the earlier one's.
    const key = JSON.stringify([redirectUri, connection.baseUrl, connection.customers]);
    const client = this.clients.get(key) ?? make();
    this.clients.set(key, client, { noUpdateTTL: true });
    client.catch(() => this.clients.delete(key));
    return client;
  }

  /** Else the customer would learn of it only after giving their consent. */
  private async requireClientSecret(
    name: string,
    { clientSecretName, tokenUrl }: OAuthClient,
  ): Promise<void> {
    if (clientSecretName === undefined) return;
    await this.parts.secrets.reveal(clientSecretName, new URL(tokenUrl)).catch((error: unknown) => {
      if (!(error instanceof AnyrtError) || !error.code.startsWith("secret_")) throw error;
      const fix = setCommand(clientSecretName, new URL(tokenUrl));
      throw new AnyrtError(
        "oauth_failed",
        `The OAuth client of ${name} lacks its secret. The owner must run: ${fix}`,
      );
    });
  }
}
