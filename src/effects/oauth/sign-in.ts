// This file loads the MCP client, whose OAuth functions suit any service, so import it lazily.

import { type AuthorizationServerMetadata, startAuthorization } from "@modelcontextprotocol/client";
import { AnyrtError } from "../../base/errors.ts";
import { untilAborted } from "../../base/until-aborted.ts";
import type { Renewal } from "../../store/secrets/rows.ts";
import { type Secrets, secretSchema } from "../../store/secrets.ts";
import { listenForRedirect, type Redirect } from "./redirect.ts";
import { exchangeCode } from "./token-requests.ts";

const PATIENCE_MS = 10 * 60_000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** A service's endpoints, and who anyrt is to it. */
export interface OAuthClient {
  authorizationUrl: string;
  tokenUrl: string;
  clientId: string;
  clientSecret?: string;
  /** How the client's secret is sent. Default: in the body. */
  clientAuth?: Renewal["clientAuth"];
  /** They are joined with spaces. */
  scopes?: string[];
  /** More of the authorization URL's query, such as Google's `access_type`. */
  parameters?: Record<string, string>;
  /** The token's audience (RFC 8707). */
  resource?: string;
  /** An answer that names another issuer is refused, and so is one that names none if `isSent` (RFC 9207). */
  issuer?: { url: string; isSent: boolean };
}

export interface SignIn {
  /** What follows `anyrt connect`. */
  connection: string;
  /** The secret that is to hold the access token, and the hosts that it may go to. */
  secret: string;
  hosts: string[];
  client(redirectUri: string): Promise<OAuthClient>;
  /** Sends the person to `url`. */
  visit(url: URL, offer: Redirect["offer"]): void;
  /** `network.allow`. The token URL may also be on one of `hosts`. */
  allow: readonly string[];
  port?: number;
  signal: AbortSignal;
}

/** The authorization code flow with PKCE. What was stored before stays, unless it succeeds. */
export async function signIn(secrets: Secrets, request: SignIn): Promise<void> {
  const { connection, secret: name, hosts, allow, port = 0, signal } = request;
  const redirect = await listenForRedirect(port);
  try {
    const client = await untilAborted(request.client(redirect.uri), signal);
    const { url, codeVerifier } = await authorization(client, redirect);
    request.visit(url, redirect.offer);
    const authorizationCode = codeOf(await answerOf(redirect, signal), client);
    const { tokenUrl, clientId, clientAuth, clientSecret, resource } = client;
    const { value, renewal } = await exchangeCode(
      { connection, tokenUrl, clientId, clientAuth, resource, hidden: { clientSecret } },
      { authorizationCode, codeVerifier, redirectUri: redirect.uri },
      [...allow, ...hosts],
    );
    const secret = secretSchema.safeParse({ name, value, hosts });
    if (!secret.success) throw failed(`Its token cannot be stored: ${secret.error.issues[0]?.message}.`);
    await secrets.set(secret.data, renewal);
  } catch (error) {
    throw signal.aborted ? new AnyrtError("cancelled", "The sign-in was cancelled.") : error;
  } finally {
    redirect.close();
  }
}

async function authorization(
  { authorizationUrl, tokenUrl, clientId, scopes, parameters = {}, resource }: OAuthClient,
  { uri, state }: Redirect,
): Promise<{ url: URL; codeVerifier: string }> {
  const endpoint = secureUrl(authorizationUrl);
  secureUrl(tokenUrl);
  for (const [name, value] of Object.entries(parameters)) endpoint.searchParams.set(name, value);
  const metadata = { authorization_endpoint: endpoint.href, response_types_supported: ["code"] };
  const { authorizationUrl: url, codeVerifier } = await startAuthorization(endpoint, {
    metadata: metadata as AuthorizationServerMetadata,
    clientInformation: { client_id: clientId },
    redirectUrl: uri,
    scope: scopes?.join(" "),
    state,
    resource,
  });
  return { url, codeVerifier };
}

/** Another scheme would have the desktop start whatever handles it. */
function secureUrl(text: string): URL {
  const url = URL.parse(text);
  if (url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.test(url.hostname))) return url;
  throw failed(`OAuth needs an https:// address, and got ${text}.`);
}

function answerOf({ answer }: Redirect, signal: AbortSignal): Promise<URLSearchParams> {
  const patience = AbortSignal.timeout(PATIENCE_MS);
  return untilAborted(untilAborted(answer, signal), patience).catch(() => {
    throw failed("The browser did not come back within 10 minutes. Run the command again.");
  });
}

function codeOf(answer: URLSearchParams, { issuer }: OAuthClient): string {
  const { code, iss, error = "no code", error_description: detail } = Object.fromEntries(answer);
  if (issuer && (iss === undefined ? issuer.isSent : iss !== issuer.url)) {
    throw failed(`The answer does not name ${issuer.url} as its issuer.`);
  }
  if (code) return code;
  throw failed(`The service answered: ${error}${detail ? ` (${detail})` : ""}.`);
}

function failed(cause: string): AnyrtError {
  return new AnyrtError("oauth_failed", `The sign-in failed. ${cause}`);
}
