// This file loads undici and the MCP client, whose OAuth functions suit any service, so import it lazily.

import {
  type AuthorizationServerMetadata,
  exchangeAuthorization,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
} from "@modelcontextprotocol/client";
import { ZodError } from "zod";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { Scrubber } from "../../base/scrubber.ts";
import type { Renewal } from "../../store/secrets/rows.ts";
import type { Secrets } from "../../store/secrets.ts";
import { type Fetch, withBriefFetch } from "../http/library-fetch.ts";

const EARLY_MS = 60_000;
const MAX_CAUSE_CHARS = 300;
/** The service will not take this grant again. `bad_refresh_token` is GitHub's word for it. */
const REFUSALS = ["invalid_grant", "invalid_client", "unauthorized_client", "bad_refresh_token"];

interface Granted {
  value: string;
  renewal: Renewal;
}

export interface Code {
  authorizationCode: string;
  codeVerifier: string;
  redirectUri: string;
}

interface Asker {
  /** Those that are to hold the token. */
  secrets: Secrets;
  /** As `network.allow`. */
  allow: readonly string[];
}

type Shared = Omit<Parameters<typeof refreshAuthorization>[1], "refreshToken">;

export function exchangeCode(renewal: Renewal, code: Code, asker: Asker): Promise<Granted> {
  return ask(renewal, asker, (shared) => exchangeAuthorization(renewal.tokenUrl, { ...shared, ...code }));
}

export function refresh(renewal: Renewal, refreshToken: string, asker: Asker): Promise<Granted> {
  return ask(renewal, asker, (shared) => refreshAuthorization(renewal.tokenUrl, { ...shared, refreshToken }));
}

async function ask(
  renewal: Renewal,
  { secrets, allow }: Asker,
  send: (shared: Shared) => Promise<OAuthTokens>,
): Promise<Granted> {
  const askedAt = Date.now();
  const { clientSecretName: named, tokenUrl, hidden } = renewal;
  const clientSecret = named
    ? await secrets.home.reveal(named, new URL(tokenUrl)).catch(lacking)
    : hidden.clientSecret;
  const whole = { ...renewal, hidden: { ...hidden, clientSecret } };
  const tokens = await withBriefFetch(allow, (fetch) => send(sharedOptions(whole, fetch))).catch(
    (error: unknown) => {
      throw failureOf(error, whole);
    },
  );
  const lifeMs = tokens.expires_in ? tokens.expires_in * 1000 : undefined;
  return {
    value: tokens.access_token,
    renewal: {
      ...renewal,
      expiresAt: lifeMs && askedAt + lifeMs,
      renewAt: lifeMs && askedAt + lifeMs - Math.min(EARLY_MS, lifeMs / 2),
      hidden: { ...renewal.hidden, refreshToken: tokens.refresh_token || renewal.hidden.refreshToken },
    },
  };
}

/** Under its own code, the lack would pass for that of the customer's token. */
function lacking(error: unknown): never {
  if (!(error instanceof AnyrtError) || !error.code.startsWith("secret_")) throw error;
  throw new AnyrtError("oauth_failed", `The OAuth client lacks its secret. ${error.message}`);
}

function sharedOptions(
  { tokenUrl, clientId, clientAuth, resource, hidden }: Renewal,
  fetchFn: Fetch,
): Shared {
  const method = hidden.clientSecret === undefined ? "none" : (clientAuth ?? "client_secret_post");
  const metadata = { token_endpoint: tokenUrl, token_endpoint_auth_methods_supported: [method] };
  return {
    metadata: metadata as AuthorizationServerMetadata,
    clientInformation: { client_id: clientId, client_secret: hidden.clientSecret },
    resource,
    fetchFn,
  };
}

function failureOf(error: unknown, { connection, tokenUrl, clientSecretName, hidden }: Renewal): AnyrtError {
  if (error instanceof AnyrtError) return error;
  const known = Object.values(hidden).flatMap((value) => (value ? [{ name: connection, value }] : []));
  const cause = new Scrubber(known).text(causeOf(error)).slice(0, MAX_CAUSE_CHARS);
  const what = `${new URL(tokenUrl).host} gave no token for "${connection}": ${cause}.`;
  const code = error instanceof OAuthError ? error.code : "";
  // The owner can mend a client's secret in the home, and the grant is then good again.
  return REFUSALS.includes(code) && !(clientSecretName && code === "invalid_client")
    ? new AnyrtError("not_connected", `${what} To sign in again, run: anyrt connect ${connection}`)
    : new AnyrtError("oauth_failed", what);
}

/** A parser's message quotes the body, which may hold a token that nothing knows yet. */
function causeOf(error: unknown): string {
  const unreadable = "its reply is not OAuth's JSON";
  if (error instanceof SyntaxError || error instanceof ZodError) return unreadable;
  if (!(error instanceof OAuthError)) return messageOf(error);
  const { code, message } = error;
  if (message.includes("Raw body:")) return `${/^HTTP \d+: /.exec(message)?.[0] ?? ""}${unreadable}`;
  return message === code ? code : `${code} (${message})`;
}
