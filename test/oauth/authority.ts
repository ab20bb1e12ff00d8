import { createHash, randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import { type Handler, type Seen, serve } from "../network/server.ts";

export function json(response: ServerResponse, status: number, body: unknown) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

/**
 * An OAuth service with /authorize and /token. It checks PKCE, and a refresh token works once.
 * Every other path goes to `rest`, which by default is an API that echoes a valid token.
 */
export async function serveAuthority(rest?: Handler) {
  const codes = new Map<string, URLSearchParams>();
  const state = {
    expiresIn: 3600 as number | undefined,
    access: new Set<string>(),
    refresh: new Set<string>(),
    issued: [] as string[],
    grants: [] as Record<string, string>[],
    /** Those of `grants` that got tokens. */
    granted: [] as Record<string, string>[],
    /** Runs before each answer of /token. It may answer itself. */
    before: (_response: ServerResponse): unknown => undefined,
  };
  const accepts = ({ headers }: Seen) =>
    state.access.has(headers.authorization?.replace("Bearer ", "") ?? "");

  function isValid(form: Record<string, string>) {
    if (form.grant_type === "refresh_token") return state.refresh.delete(form.refresh_token ?? "");
    const asked = codes.get(form.code ?? "");
    const challenge = createHash("sha256").update(form.code_verifier ?? "");
    return (
      codes.delete(form.code ?? "") &&
      asked?.get("code_challenge") === challenge.digest("base64url") &&
      asked.get("redirect_uri") === form.redirect_uri
    );
  }

  const server = await serve(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, "http://x");
    if (pathname === "/authorize") {
      const code = randomUUID();
      codes.set(code, query);
      const answer = new URLSearchParams({ code, state: query.get("state") ?? "" });
      return response.writeHead(302, { location: `${query.get("redirect_uri")}?${answer}` }).end();
    }
    if (pathname !== "/token") {
      if (rest) return rest(request, response);
      return accepts(request) ? json(response, 200, state.issued) : json(response, 401, {});
    }
    const form = Object.fromEntries(new URLSearchParams(request.body.toString()));
    state.grants.push(form);
    await state.before(response);
    if (response.writableEnded) return;
    if (!isValid(form)) return json(response, 400, { error: "invalid_grant" });
    const [access_token, refresh_token] = [`at-${randomUUID()}`, `rt-${randomUUID()}`];
    state.access.add(access_token);
    state.refresh.add(refresh_token);
    state.granted.push(form);
    state.issued.push(access_token, refresh_token);
    json(response, 200, { access_token, refresh_token, token_type: "Bearer", expires_in: state.expiresIn });
  });
  return { ...server, state, accepts };
}
