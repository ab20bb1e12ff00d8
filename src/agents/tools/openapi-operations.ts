// Reads each operation of a document as the endpoint and the schemas of a call tool.

import { settableHeaderName } from "../../effects/http/headers.ts";
import { METHODS } from "./call.ts";
import { type Body, type Endpoint, isJson, MEDIA_TYPES } from "./call-request.ts";
import type { Place } from "./call-values.ts";
import { faultInDocument, listOf, type Node, nodeOf, type OpenApiDocument } from "./openapi-document.ts";
import type { Schema, Tool } from "./tool.ts";

/** The specification has these ignored as parameters. */
const RESERVED_HEADERS = /^(accept|content-type|authorization)$/i;
const MAX_MERGED_DEPTH = 10;

export interface Operation {
  /** Its `operationId`, else its method and path. */
  id: string;
  method: string;
  path: string;
  /** With the parameters and servers of its path. */
  node: Node;
}

export interface Signature {
  endpoint: Endpoint;
  inputSchema: Schema;
  outputSchema?: Schema;
  wholeBody?: Tool["wholeBody"];
}

export function operationsOf(document: OpenApiDocument): Operation[] {
  const paths = Object.entries(nodeOf(document.root.paths)).filter(([path]) => path.startsWith("/"));
  return paths.flatMap(([path, given]) => {
    const item = document.resolved(given);
    return METHODS.filter((method) => item[method.toLowerCase()]).map((method) => {
      const own = nodeOf(item[method.toLowerCase()]);
      const parameters = [...listOf(item.parameters), ...listOf(own.parameters)];
      const node = { servers: item.servers, ...own, parameters };
      return { id: String(own.operationId ?? `${method} ${path}`), method, path, node };
    });
  });
}

/** The arguments of one operation, side by side in one object. */
class Arguments {
  readonly properties = new Map<string, unknown>();
  readonly required: string[] = [];

  /** Returns the key that it got. */
  add(name: string, where: string, schema: unknown, isRequired: boolean): string {
    let key = name;
    while (this.properties.has(key)) key += `_${where}`;
    this.properties.set(key, schema);
    if (isRequired) this.required.push(key);
    return key;
  }
}

/** `fixed` are the headers and parameters that the definition sets, in lower case. */
export function signatureOfOperation(
  document: OpenApiDocument,
  { method, path, node }: Operation,
  base: string,
  fixed: string[],
): Signature {
  const args = new Arguments();
  const places: Record<string, Place> = {};
  const headers: Record<string, string> = {};
  let [template = ""] = path.split("#");
  for (const parameter of parametersOf(document, node, path)) {
    const { in: where, description, required, content } = parameter;
    const name = String(parameter.name);
    if (where !== "path" && fixed.includes(name.toLowerCase())) continue;
    if (where === "header" && (RESERVED_HEADERS.test(name) || !settableHeaderName.safeParse(name).success))
      continue;
    if (where !== "path" && where !== "query" && where !== "header") continue;
    const [[mediaType = "", media] = []] = Object.entries(nodeOf(content));
    const schema = {
      ...nodeOf(parameter.schema ?? nodeOf(media).schema),
      ...(description ? { description } : {}),
    };
    const spelled = where === "query" ? name : name.replace(/[^\w$.-]/g, "_");
    const key = args.add(spelled, where, schema, where === "path" || required === true);
    const usual = where === "query" ? "form" : "simple";
    const style = isJson(mediaType) ? "json" : String(parameter.style ?? usual);
    places[key] = { name, style, explode: parameter.explode as boolean | undefined };
    if (where === "path") template = template.replaceAll(`{${name}}`, () => `{${key}}`);
    if (where === "header") headers[name.toLowerCase()] = `{${key}}`;
  }
  const body = method === "GET" || method === "HEAD" ? undefined : addBody(document, node, args);
  const properties = Object.fromEntries(args.properties);
  const key = body?.key;
  const input = { type: "object", properties, required: args.required, additionalProperties: false };
  return {
    endpoint: { method, url: base + template, headers, places, body },
    inputSchema: document.standalone(input),
    outputSchema: outputOf(document, node),
    wholeBody: key === undefined ? undefined : { key, fields: anyFieldsOf(document, properties[key], 0) },
  };
}

/** An operation's own parameter replaces its path's, and one that the path names need not be declared. */
function parametersOf(document: OpenApiDocument, { parameters }: Node, path: string): Node[] {
  const implied = Array.from(path.matchAll(/\{([^{}]+)\}/g), ([, name]) => ({ name, in: "path" }));
  const all: Node[] = [...implied, ...listOf(parameters).map((each) => document.resolved(each))];
  return [...new Map(all.map((each) => [`${each.in} ${each.name}`, each])).values()];
}

/** The fields of an object stand beside the parameters. Any other body is `body`. */
function addBody(document: OpenApiDocument, { requestBody }: Node, args: Arguments): Body | undefined {
  const { content, required } = document.resolved(requestBody);
  const types = Object.keys(nodeOf(content));
  const isForm = (type: string): boolean => type === MEDIA_TYPES.form || type === MEDIA_TYPES.multipart;
  const declared = types.find(isJson) ?? types.find(isForm) ?? types[0];
  if (declared === undefined) return undefined;
  const { schema = {}, encoding } = nodeOf(nodeOf(content)[declared]);
  const fields = fieldsOf(document, schema, 0);
  const mediaType = declared.includes("*") && (fields || isJson(declared)) ? MEDIA_TYPES.json : declared;
  const styled = Object.entries(nodeOf(encoding)).filter(([, each]) => nodeOf(each).style);
  const places = Object.fromEntries(styled.map(([name, each]) => [name, { ...nodeOf(each), name }]));
  const isData = isJson(mediaType) || isForm(mediaType);
  if (
    !isData ||
    !fields?.properties.length ||
    fields.properties.some(([name]) => args.properties.has(name))
  ) {
    const whole = isData ? schema : { anyOf: [{ type: "string" }, { type: "string", format: "binary" }] };
    return { mediaType, places, key: args.add("body", "body", whole, required === true) };
  }
  for (const [name, field] of new Map(fields.properties)) {
    if (document.resolved(field).readOnly === true) continue;
    args.add(name, "body", field, required === true && fields.required.includes(name));
  }
  return { mediaType, places, isOptional: required !== true };
}

interface Fields {
  properties: [string, unknown][];
  required: unknown[];
}

/** `undefined` unless the schema is an object whose fields can be listed. */
function fieldsOf(document: OpenApiDocument, given: unknown, depth: number): Fields | undefined {
  const {
    type = "object",
    properties,
    required,
    allOf,
    anyOf,
    oneOf,
    additionalProperties,
  } = document.resolved(given);
  const isMap = Object.keys(nodeOf(additionalProperties)).length > 0 || additionalProperties === true;
  if (![type].flat().includes("object") || anyOf || oneOf || isMap || depth > MAX_MERGED_DEPTH)
    return undefined;
  const parts = listOf(allOf).map((part) => fieldsOf(document, part, depth + 1));
  if (!parts.every((part) => part !== undefined)) return undefined;
  return {
    properties: [...parts.flatMap((part) => part.properties), ...Object.entries(nodeOf(properties))],
    required: [...parts.flatMap((part) => part.required), ...listOf(required)],
  };
}

/** The fields that the schema has in any of its variants, or in its items. */
function anyFieldsOf(document: OpenApiDocument, given: unknown, depth: number): Record<string, Schema> {
  if (given === undefined || depth > MAX_MERGED_DEPTH) return {};
  const { properties, items, allOf, anyOf, oneOf } = document.resolved(given);
  const parts = [items, ...[allOf, anyOf, oneOf].flatMap(listOf)];
  const own = Object.entries(nodeOf(properties)).map(([name, field]) => [name, document.resolved(field)]);
  const inner = parts.flatMap((part) => Object.entries(anyFieldsOf(document, part, depth + 1)));
  return Object.fromEntries([...inner, ...own]);
}

function outputOf(document: OpenApiDocument, { responses }: Node): Schema | undefined {
  const [, success] = Object.entries(nodeOf(responses)).find(([status]) => status.startsWith("2")) ?? [];
  const content = Object.entries(nodeOf(document.resolved(success).content));
  const [, media] = content.find(([type]) => isJson(type)) ?? [];
  return media === undefined ? undefined : document.standalone(nodeOf(media).schema);
}

/** The first server of the operation, else of the document. It may be relative to where the document was. */
export function serverOf({ root }: OpenApiDocument, { node }: Operation, source?: string): string {
  const { url = "/", variables } = nodeOf(listOf(node.servers)[0] ?? listOf(root.servers)[0]);
  const text = String(url).replace(/\{([^{}]+)\}/g, (slot, name: string) =>
    String(nodeOf(nodeOf(variables)[name]).default ?? slot),
  );
  const whole = text.includes("{") ? null : (URL.parse(text) ?? URL.parse(text, source));
  if (whole && /^https?:$/.test(whole.protocol)) return whole.origin + whole.pathname;
  throw faultInDocument(`The document's server, "${text}", is no whole URL. Give base_url.`);
}
