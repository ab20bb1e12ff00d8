// An OpenAPI 3 document as a set of call tools.

import { z } from "zod";
import { AnyrtError, messageOf } from "../../base/errors.ts";
import { choices, shown, strict } from "../../base/strict.ts";
import { isWrite } from "../../effects/http/client.ts";
import { CALL_KEYS, callTool, secretNamesOf } from "./call.ts";
import { argumentsIn, urlTemplate } from "./call-template.ts";
import { isRecord } from "./call-values.ts";
import { bindableIn } from "./method.ts";
import { faultInDocument, listOf, type Node, nodeOf, OpenApiDocument } from "./openapi-document.ts";
import { type Operation, operationsOf, serverOf, signatureOfOperation } from "./openapi-operations.ts";
import { readDocument } from "./openapi-source.ts";
import { entrySchema, type Finding, type Tool, type ToolKind, type ToolParts } from "./tool.ts";

const MAX_NAME_CHARS = 120;

const settings = strict({
  /** A URL or a path is replaced by the document when the agent is added. */
  document: z.union([z.string().min(1), z.custom<Node>(isRecord)], "expected a URL, a path, or the document"),
  /** Where the document was fetched. */
  document_url: z.string().optional(),
  base_url: urlTemplate.refine((url) => !url.includes("?"), "expected no query").optional(),
  operations: z.array(z.string()).min(1).optional(),
  tags: z.array(z.string()).min(1).optional(),
  approve_writes: z.boolean().optional(),
  ...CALL_KEYS,
}).refine(
  ({ base_url = "", headers = {} }) =>
    [base_url, ...Object.values(headers)].flatMap(argumentsIn).length === 0,
  "expected only {{context.NAME}} in base_url and headers",
);

export const openApiEntry = entrySchema({ type: z.literal("openapi"), openapi: settings });

type OpenApiEntry = z.output<typeof openApiEntry>;

export const openApiKind: ToolKind<OpenApiEntry> = {
  tools: toolsOf,
  secrets: ({ openapi }) => secretNamesOf(openapi),
  async inline({ openapi: { document: source } }, parts, read) {
    if (typeof source !== "string") return {};
    const { document, url } = await readDocument(source, parts, read);
    return { document, document_url: url };
  },
  async check(entry, parts): Promise<Finding[]> {
    const { document, auth } = entry.openapi;
    let tools: Tool[];
    try {
      // A YAML alias can make a circle, which could not be stored.
      JSON.stringify(document);
      tools = toolsOf(entry, parts);
    } catch (error) {
      const cause = error instanceof AnyrtError ? "" : "The document cannot be read: ";
      return [{ path: ["openapi"], message: cause + messageOf(error).split("\n")[0] }];
    }
    const schemes = Object.keys(nodeOf(nodeOf(nodeOf(document).components).securitySchemes));
    const message = `The document has security schemes (${schemes.join(", ")}), and this entry has no auth.`;
    const lacksAuth = schemes.length > 0 && !auth;
    return [
      ...(lacksAuth ? [{ path: ["openapi"], message, isWarning: true }] : []),
      ...unbound(entry, tools),
    ];
  },
};

/** Whoever binds a customer's id expects it to confine the agent, and these operations are not confined. */
function unbound({ bind = {} }: OpenApiEntry, tools: Tool[]): Finding[] {
  const keys = Object.keys(bind);
  const free = tools.filter((tool) => !bindableIn(tool).some((key) => keys.includes(key)));
  if (keys.length === 0 || free.length === 0 || free.length === tools.length) return [];
  const names = choices(
    "",
    free.map(({ name }) => name),
  );
  const message = `Nothing is fixed for ${names}, for lack of such an argument. "operations" can leave them out.`;
  return [{ path: ["bind"], message, isWarning: true }];
}

function toolsOf({ name: prefix, openapi }: OpenApiEntry, parts: ToolParts): Tool[] {
  const { auth, headers = {}, idempotency_key: idempotencyKey } = openapi;
  const document = new OpenApiDocument(nodeOf(openapi.document));
  if (!/^3(\.|$)/.test(String(document.root.openapi))) {
    const cause = document.root.swagger
      ? "This is Swagger 2. Convert it to"
      : "It has no key openapi: 3.x. Give";
    throw faultInDocument(`${cause} an OpenAPI 3 document, in JSON or YAML.`);
  }
  const authName = auth && "name" in auth ? auth.name : undefined;
  const fixed = [...Object.keys(headers), authName ?? "", idempotencyKey ?? ""].map((name) =>
    name.toLowerCase(),
  );
  const names = new Set<string>();
  return chosen(operationsOf(document), openapi).map((operation) => {
    const { id, method, path, node } = operation;
    const base = (openapi.base_url ?? serverOf(document, operation, openapi.document_url)).replace(
      /\/+$/,
      "",
    );
    const { endpoint, ...schemas } = signatureOfOperation(document, operation, base, fixed);
    const stem = `${prefix}_${id}`.replace(/\W+/g, "_").replace(/_$/, "").slice(0, MAX_NAME_CHARS);
    const name = names.has(stem) ? `${stem}_${names.size}` : stem;
    names.add(name);
    const lines = [
      node.summary,
      node.description,
      `${method} ${path}`,
      node.deprecated === true && "Deprecated.",
    ];
    const description = lines.filter((line) => typeof line === "string" && line !== "").join("\n\n");
    const isGuarded = openapi.approve_writes && isWrite(method);
    const tool = {
      name,
      description,
      ...schemas,
      formatIsHint: true,
      needsApproval: isGuarded ? async (): Promise<boolean> => true : undefined,
    };
    const all = { ...endpoint.headers, ...headers };
    return callTool(
      tool,
      { ...endpoint, headers: all, auth, idempotencyKey, isFull: openapi.response === "full" },
      parts,
    );
  });
}

function chosen(all: Operation[], { operations, tags }: OpenApiEntry["openapi"]): Operation[] {
  if (all.length === 0) throw faultInDocument('The document has no operation under "paths".');
  if (!operations && !tags) return all;
  const spellings = ({ id, method, path }: Operation): string[] => [id, `${method} ${path}`];
  const tagsOf = ({ node }: Operation): string[] => listOf(node.tags).map(String);
  requireKnown("operation", operations, all.flatMap(spellings));
  requireKnown("tag", tags, all.flatMap(tagsOf));
  return all.filter(
    (each) =>
      spellings(each).some((id) => operations?.includes(id)) ||
      tagsOf(each).some((tag) => tags?.includes(tag)),
  );
}

function requireKnown(what: string, wanted: string[] | undefined, known: string[]): void {
  const unknown = wanted?.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw faultInDocument(
    `The document has no ${what} ${shown(unknown)}. It has: ${choices(unknown, new Set(known))}.`,
  );
}
