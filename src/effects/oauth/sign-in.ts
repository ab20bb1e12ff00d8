// This file loads the MCP client, whose OAuth functions suit any service, so import it lazily.

import { type AuthorizationServerMetadata, startAuthorization } from "@modelcontextprotocol/client";
import { AnyrtError } from "../../base/errors.ts";
import { isLoopback } from "../../base/hosts.ts";
import { untilAborted } from "../../base/until-aborted.ts";
import type { Renewal } from "../../store/secrets/rows.ts";
import { type Secrets, secretSchema } from "../../store/secrets.ts";
import { listenForRedirect, type Redirect } from "./redirect.ts";
import { exchangeCode } from "./token-requests.ts";

const PATIENCE_MS = 10 * 60_000;
const MAX_SAID_CHARS = 300;

/** A service's endpoints, and who anyrt is to it. */
export interface OAuthClient {
  authorizationUrl: string;
  tokenUrl: string;
  clientId: string;
  clientSecret?: string;
  /** The home's secret that holds it, in its place. */
  clientSecretName?: string;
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

/** A sign-in that waits for the browser to come back. */
export interface Attempt {
  /** The secret that is to hold the access token, and the hosts that it may go to. */
  secret: string;
  hosts: string[];
  client: OAuthClient;
  codeVerifier: string;
  redirectUri: string;
}

export interface SignIn extends Pick<Attempt, "secret" | "hosts"> {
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
  const { secret, hosts, allow, port = 0, signal } = request;
  const redirect = await listenForRedirect(port);
  try {
    const client = await untilAborted(request.client(redirect.uri), signal);
    const { url, codeVerifier } = await authorization(client, redirect);
    request.visit(url, redirect.offer);
    const attempt = { secret, hosts, client, codeVerifier, redirectUri: redirect.uri };
    await redeem(secrets, attempt, await answerOf(redirect, signal), allow);
  } catch (error) {
    throw signal.aborted ? new AnyrtError("cancelled", "The sign-in was cancelled.") : error;
  } finally {
    redirect.close();
  }
}

/** Exchanges the code in the browser's answer for tokens, and stores them in `secrets`. */
export async function redeem(
  secrets: Secrets,
  { secret: name, hosts, client, codeVerifier, redirectUri }: Attempt,
  answer: URLSearchParams,
  allow: readonly string[],
): Promise<void> {
  const code = { authorizationCode: codeOf(answer, client), codeVerifier, redirectUri };
  const { tokenUrl, clientId, clientAuth, clientSecret, clientSecretName, resource } = client;
  const connection = secrets.holder ? `${name} --space ${secrets.holder.space}` : name;
  const terms = { connection, tokenUrl, clientId, clientAuth, clientSecretName, resource };
  const { value, renewal } = await exchangeCode(
    { ...terms, signedInAt: Date.now(), hidden: { clientSecret } },
    code,
    { secrets, allow: [...allow, ...hosts] },
  );
  const secret = secretSchema.safeParse({ name, value, hosts });
  if (!secret.success) throw failed(`Its token cannot be stored: ${secret.error.issues[0]?.message}.`);
  await secrets.set(secret.data, renewal);
}

export async function authorization(
  { authorizationUrl, tokenUrl, clientId, scopes, parameters = {}, resource }: OAuthClient,
  { uri, state }: Pick<Redirect, "uri" | "state">,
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
  if (url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url))) return url;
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
  const said = `${error}${detail ? ` (${detail})` : ""}`.slice(0, MAX_SAID_CHARS).toWellFormed();
  throw failed(`The service answered: ${said}.`);
}

function failed(cause: string): AnyrtError {
  return new AnyrtError("oauth_failed", `The sign-in failed. ${cause}`);
}
