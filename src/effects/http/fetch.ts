import { isUtf8 } from "node:buffer";
import { z } from "zod";
import type { FileReference } from "../../base/file-reference.ts";
import { putFile } from "../../store/files.ts";
import type { Secrets } from "../../store/secrets.ts";
import { defineEffect, type Effect, type EffectContext } from "../effect.ts";
import { joinParts, partsSchema, sizeOf } from "../files/parts.ts";
import type { SignIns } from "../oauth/sign-ins.ts";
import { secretsOfFetch } from "../secrets.ts";
import { undeliverable } from "../undeliverable.ts";
import { authSchema } from "./auth.ts";
import { type HttpClient, type HttpResponse, isWrite } from "./client.ts";
import { bodyTooLarge, headerOf } from "./exchange.ts";
import { fileNameOf } from "./file-name.ts";
import { headerName, headerValue, settableHeaderName, token, withHeader } from "./headers.ts";
import { httpUrl } from "./redirects.ts";

const MAX_INLINE_BYTES = 256 * 1024;
const MAX_HEADERS = 1000;
const MAX_LABEL_CHARS = 200;

const input = z
  .object({
    url: httpUrl,
    method: token.refine((method) => !/^(connect|trace|track)$/i.test(method), "expected another method"),
    headers: z.array(z.tuple([headerName, headerValue])).max(MAX_HEADERS),
    body: partsSchema.optional(),
    redirect: z.enum(["follow", "manual", "error"]).optional(),
    auth: authSchema.optional(),
    /** The header that carries the key. */
    idempotencyKey: settableHeaderName.optional(),
  })
  .refine(({ method, body }) => isWrite(method) || !body, "expected no body with GET or HEAD");

export type FetchInput = z.output<typeof input>;

export function fetchEffect(
  client: Pick<HttpClient, "request">,
  homeSecrets: Secrets,
  signIns: SignIns,
  network: { maxBodyBytes: number },
): Effect {
  /** Short text travels with the response. Anything else stays here, as a file. */
  async function bodyOf(
    response: HttpResponse,
    name: string,
    { limits: { valueBytes }, space, store }: EffectContext,
  ): Promise<string | FileReference> {
    const { body, headers } = response;
    // As JSON, a byte takes up to six characters.
    const isShort = body.length <= Math.min(MAX_INLINE_BYTES, valueBytes / 8);
    if (isShort && isUtf8(body)) return Buffer.from(body).toString();
    return putFile(store, body, { name, type: headerOf(headers, "content-type") ?? "", space });
  }

  return defineEffect({
    name: "http.fetch",
    class: ({ method }) => (isWrite(method) ? "mutate" : "read"),
    cost: "outside",
    input,
    label: ({ method, url }) => `${method} ${url.origin}${url.pathname}`.slice(0, MAX_LABEL_CHARS),
    signIn: async ({ auth, url }, context) =>
      auth &&
      signIns.ofRequest({ secret: auth.secret, secrets: secretsOfFetch(homeSecrets, context), url }, context),
    run: ({ body: parts, idempotencyKey, ...request }, context) =>
      context.work.holding(async (take) => {
        const { signal, space, store, work } = context;
        const size = sizeOf(parts ?? []);
        if (size > network.maxBodyBytes) throw bodyTooLarge("request", network.maxBodyBytes);
        take(size);
        const body = parts && (await joinParts(store, space, parts));
        const headers = idempotencyKey
          ? withHeader(request.headers, idempotencyKey, context.idempotencyKey)
          : request.headers;
        const secrets = secretsOfFetch(homeSecrets, context);
        const response = await client.request({ ...request, headers, body, secrets, signal, work, take });
        const name = fileNameOf(response);
        const { origin: _origin, ...scrubbed } = response;
        return { ...scrubbed, name, body: await bodyOf(response, name, context).catch(undeliverable) };
      }),
  });
}
