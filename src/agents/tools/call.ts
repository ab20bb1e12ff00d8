// One HTTP request, made on the host, whose response is the result.

import { z } from "zod";
import type { FileReference } from "../../base/file-reference.ts";
import { choices, strict } from "../../base/strict.ts";
import type { EffectContext } from "../../effects/effect.ts";
import { HostFiles } from "../../effects/files/host-files.ts";
import { type Auth, authSchema } from "../../effects/http/auth.ts";
import { isWrite } from "../../effects/http/client.ts";
import { bodyTooLarge, headerOf } from "../../effects/http/exchange.ts";
import { settableHeaderName, withHeader } from "../../effects/http/headers.ts";
import { secretsOf } from "../../effects/secrets.ts";
import { undeliverable } from "../../effects/undeliverable.ts";
import type { SignInTerms } from "../../runs/effects/declaration.ts";
import { secretName } from "../../store/secrets.ts";
import { readScope } from "../scope.ts";
import { type Endpoint, MEDIA_TYPES, requestOf, templateArguments } from "./call-request.ts";
import { requireSuccess, resultOf } from "./call-response.ts";
import { headerTemplates, pathArgumentsIn, urlTemplate } from "./call-template.ts";
import { propertiesOf } from "./method.ts";
import {
  entrySchema,
  type Finding,
  type Input,
  jsonSchema,
  objectSchema,
  type Schema,
  type Tool,
  type ToolKind,
  type ToolParts,
} from "./tool.ts";

export const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] as const;
const WITH_BODY = ["POST", "PUT", "PATCH"];
/** With one of these, `properties` need not name all that a schema allows. */
const OPENING_KEYWORDS = ["allOf", "anyOf", "oneOf", "$ref", "if", "patternProperties"];

const apiKey = strict({
  type: z.literal("api_key"),
  secret: secretName,
  header: settableHeaderName.default("x-api-key"),
}).transform(({ secret, header }): Auth => ({ type: "header", secret, name: header }));

/** What every kind that makes a request has. */
export const REQUEST_KEYS = {
  headers: headerTemplates.optional(),
  auth: z.discriminatedUnion("type", [...authSchema.options, apiKey]).optional(),
};

export const CALL_KEYS = {
  ...REQUEST_KEYS,
  idempotency_key: settableHeaderName.optional(),
  response: z.enum(["body", "full"]).optional(),
};

const request = strict({
  method: z.string().toUpperCase().pipe(z.enum(METHODS)).default("GET"),
  url: urlTemplate,
  body: z.enum(["json", "form", "multipart"]).optional(),
  ...CALL_KEYS,
}).refine(({ method, body }) => !body || isWrite(method), {
  path: ["body"],
  message: "GET and HEAD have no body. Give a method, such as POST",
});

export const callEntry = entrySchema({
  type: z.literal(["call", "http"]),
  input_schema: objectSchema.optional(),
  output_schema: jsonSchema.optional(),
  read_only: z.boolean().optional(),
  call: request.optional(),
  http: request.optional(),
}).refine(({ call, http }) => !call !== !http, 'expected "call", with the url, or "http" in its place');

type CallEntry = z.output<typeof callEntry>;

function declaredRequest({ call, http }: CallEntry): z.output<typeof request> {
  return (call ?? http) as z.output<typeof request>;
}

export const callKind: ToolKind<CallEntry> = {
  tools(entry, parts) {
    const { body, idempotency_key, response, ...declared } = declaredRequest(entry);
    const format = body ?? (WITH_BODY.includes(declared.method) ? "json" : undefined);
    const endpoint = {
      ...declared,
      body: format && { mediaType: MEDIA_TYPES[format] },
      idempotencyKey: idempotency_key,
      isFull: response === "full",
    };
    const { name, output_schema: outputSchema, read_only: readOnly } = entry;
    const inputSchema = inputSchemaOf(entry, endpoint);
    return [callTool({ name, inputSchema, outputSchema, readOnly }, endpoint, parts)];
  },
  secrets: (entry) => secretNamesOf(declaredRequest(entry)),
  check: async (entry) => undeclaredArguments(entry, entry.call ? "call" : "http", declaredRequest(entry)),
};

type Templates = Pick<Endpoint, "url" | "headers">;
type Declaring = Pick<CallEntry, "input_schema" | "bind">;

export function secretNamesOf({ auth }: { auth?: Auth }): string[] {
  return auth ? [auth.secret] : [];
}

/** Whatever a cell gives is sent, so a schema that lists its properties takes no others unless it says so. */
export function inputSchemaOf({ input_schema: schema, bind = {} }: Declaring, templates: Templates): Schema {
  const names = [...templateArguments(templates), ...Object.keys(bind)];
  const implied = {
    properties: Object.fromEntries(names.map((name) => [name, {}])),
    additionalProperties: Object.keys(bind).length === 0,
  };
  const isClosed = schema?.properties && !OPENING_KEYWORDS.some((keyword) => keyword in schema);
  const required = [...((schema?.required ?? []) as string[]), ...pathArgumentsIn(templates.url)];
  return {
    type: "object",
    ...(isClosed ? { additionalProperties: false } : {}),
    ...(schema ?? implied),
    required: [...new Set(required)],
  };
}

export function undeclaredArguments(
  { input_schema }: Declaring,
  key: string,
  templates: Templates,
): Finding[] {
  const declared = Object.keys(propertiesOf(input_schema));
  return templateArguments(templates)
    .filter((name) => declared.length > 0 && !declared.includes(name))
    .map((name) => ({
      path: [key, templates.url.includes(`{${name}}`) ? "url" : "headers"],
      message: `{${name}} is not in input_schema, which has: ${choices(name, declared)}.`,
    }));
}

export function callTool(tool: Omit<Tool, "run">, endpoint: Endpoint, parts: ToolParts): Tool {
  const readOnly = tool.readOnly ?? !isWrite(endpoint.method);
  const places = Object.entries(endpoint.places ?? {});
  const { auth } = endpoint;
  return {
    ...tool,
    readOnly,
    parameterNames: Object.fromEntries(places.map(([key, { name }]) => [key, name])),
    sendsRequest: true,
    outputSchema: endpoint.isFull ? fullSchema(tool.outputSchema) : tool.outputSchema,
    signIn: auth && ((context) => signInFor(auth, endpoint.url, context, parts)),
    run: (input, context) => call(endpoint, input, context, parts),
  };
}

/** A tool whose secret is a connector's, and whose host is one of that connector's, waits for its sign-in. */
async function signInFor(
  { secret }: Auth,
  template: string,
  context: EffectContext,
  { secrets, signIns }: ToolParts,
): Promise<SignInTerms | undefined> {
  const url = URL.parse(template);
  return url ? signIns.ofRequest({ secret, secrets: secretsOf(secrets, context), url }, context) : undefined;
}

/** What references point to stays at the root. */
function fullSchema(body: Schema = {}): Schema {
  const headers = { type: "object", additionalProperties: { type: "string" } };
  const properties = { status: { type: "integer" }, headers, body };
  const { $defs, definitions } = body;
  return { type: "object", properties, required: Object.keys(properties), $defs, definitions };
}

function call(
  endpoint: Endpoint,
  input: Input,
  context: EffectContext,
  { http, config, ...parts }: ToolParts,
): Promise<unknown> {
  const secrets = secretsOf(parts.secrets, context);
  const { auth, idempotencyKey } = endpoint;
  const { signal, space, store, work } = context;
  const { maxBodyBytes } = config.network;
  return work.holding(async (take) => {
    let loadedBytes = 0;
    const load = (file: FileReference): Promise<File> => {
      loadedBytes += file.size;
      if (loadedBytes > maxBodyBytes) throw bodyTooLarge("request", maxBodyBytes);
      take(file.size);
      return new HostFiles(store).load(space, file);
    };
    const outgoing = await requestOf(endpoint, { input, context: readScope(context).context }, load, work);
    take(outgoing.body?.length ?? 0);
    if (idempotencyKey)
      outgoing.headers = withHeader(outgoing.headers, idempotencyKey, context.idempotencyKey);
    if (!headerOf(outgoing.headers, "accept"))
      outgoing.headers.push(["accept", "application/json, */*;q=0.8"]);
    // Followed, a 301 turns a POST into a GET, whose success would pass for the write's.
    const redirect = isWrite(endpoint.method) ? "manual" : "follow";
    const response = await http.request({ ...outgoing, auth, secrets, redirect, signal, work, take });
    if (!endpoint.isFull) requireSuccess(response);
    const scrubber = (await secrets.scrubber()).from(new URL(response.origin));
    return resultOf(response, { isFull: endpoint.isFull, scrubber }, context).catch(undeliverable);
  });
}
