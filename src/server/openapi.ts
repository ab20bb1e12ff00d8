// OpenAPI 3.1 takes JSON Schema as it is, which zod writes.

import { z } from "zod";
import { faultSchema, runningSchema } from "../api/schemas.ts";
import { version } from "../base/version.ts";
import { placesOf, type Route } from "./route.ts";

type Schema = z.core.JSONSchema.JSONSchema;

const errorSchema = z
  .object({
    error: z.object({
      code: z.string(),
      message: z.string(),
      faults: z.array(faultSchema).optional(),
      fields: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
    }),
  })
  .meta({ id: "Failure" });

const NEEDS: Record<Route["access"], string> = {
  open: "Needs no token.",
  signed: "Needs a credential of its own.",
  read: "Needs the scope `read`.",
  run: "Needs the scope `run`.",
  admin: "Needs the scope `admin`.",
  owner: "Needs the scope `admin`, in a token that is bound to no working space.",
};

const WORKSPACE = {
  name: "workspace",
  in: "query",
  description: 'The working space. Absent: the token\'s own, else "home".',
  schema: { type: "string" },
};

const IDEMPOTENCY_KEY = {
  name: "Idempotency-Key",
  in: "header",
  description: "Requests with one key start one run. One with another body is refused.",
  schema: { type: "string" },
};

const IDEMPOTENCY_CANCEL = {
  name: "Idempotency-Cancel",
  in: "header",
  description: "Cancels the run of this key and body, whether or not its request has arrived yet.",
  schema: { type: "string", enum: ["true"] },
};

export function openApiDocument(routes: Route[]): object {
  const components = new Components();
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)(\{.*?\})?/g, "{$1}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route, path, components) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "anyrt", version },
    paths,
    components: {
      schemas: components.schemas,
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
    },
  };
}

function operationOf(route: Route, path: string, components: Components): object {
  const { method, summary, access, output, envelope, waits } = route;
  const places = placesOf(route);
  const fields = (names: string[]): z.ZodType =>
    z.strictObject(Object.fromEntries(names.map((name) => [name, route.input?.shape[name]])));
  const reply = route.replyType ?? (output && envelope ? z.object({ [envelope]: output }) : output);
  const words = path.replaceAll("{", "by-").match(/[a-z0-9]+/gi) ?? [];
  const operationId =
    method.toLowerCase() + words.map((word) => word[0]?.toUpperCase() + word.slice(1)).join("");
  const content = (given: z.ZodType | string): object =>
    typeof given === "string" ? { [given]: {} } : { "application/json": { schema: components.of(given) } };
  const { properties: query = {}, required = [] } = components.of(fields(places.query));
  const hasToken = access !== "open" && access !== "signed";
  const body = places.body.length > 0 ? fields(places.body) : route.takes;
  return {
    operationId,
    summary,
    description: NEEDS[access] + (route.isForChats ? " A token that is bound to an agent may call it." : ""),
    tags: words.slice(0, 1),
    security: hasToken ? [{ token: [] }] : [],
    parameters: [
      ...places.path.map((name) => ({
        name,
        in: "path",
        required: true,
        schema: { type: "string" },
      })),
      ...Object.entries(query).map(([name, schema]) => ({
        name,
        in: "query",
        required: required.includes(name),
        schema,
        // A list has commas between its items.
        explode: false,
      })),
      ...(hasToken ? [WORKSPACE] : []),
      ...(waits === "start" ? [IDEMPOTENCY_KEY, IDEMPOTENCY_CANCEL] : []),
    ],
    ...(body && { requestBody: { content: content(body) } }),
    responses: {
      ...(reply
        ? { 200: { description: "Done.", content: content(reply) } }
        : { 204: { description: "Done." } }),
      ...(waits &&
        !(output instanceof z.ZodArray) && {
          202: { description: "The run goes on.", content: content(runningSchema) },
        }),
      default: { description: "Refused or failed.", content: content(errorSchema) },
    },
  };
}

/** Gathers the schemas that have an `id`, or refer to themselves, in the one place where OpenAPI looks for them. */
class Components {
  readonly schemas: Record<string, Schema> = {};
  private converted = 0;

  of(given: z.ZodType): Schema {
    const unnamed = `Part${++this.converted}_`;
    const nameOf = (key: string): string => key.replace(/^__schema/, unnamed);
    // Inside a tuple, so that no reference means the root.
    const text = JSON.stringify(z.toJSONSchema(z.tuple([given]), { io: "input", unrepresentable: "any" }));
    const { prefixItems, $defs = {} } = JSON.parse(text, (key, value) => {
      // A File or bytes, which only the library takes as they are, would make the union admit anything.
      if (key === "anyOf" && Array.isArray(value)) return value.filter((one) => Object.keys(one).length > 0);
      if (key !== "$ref" || typeof value !== "string") return value;
      return `#/components/schemas/${nameOf(value.replace("#/$defs/", ""))}`;
    }) as { prefixItems: [Schema]; $defs?: Record<string, Schema> };
    for (const [key, schema] of Object.entries($defs)) this.schemas[nameOf(key)] = schema;
    return prefixItems[0];
  }
}
