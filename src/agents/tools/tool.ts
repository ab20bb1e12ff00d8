// What each kind of declared tool provides. Context, bound arguments, validation and approval are done for all alike.

import { z } from "zod";
import type { Config } from "../../base/config.ts";
import type { FileReference } from "../../base/file-reference.ts";
import type { Env } from "../../base/home.ts";
import { SchemaInspector } from "../../base/json-schema.ts";
import { grouped } from "../../base/measure.ts";
import { strict } from "../../base/strict.ts";
import type { Catalog } from "../../catalog/catalog.ts";
import type { EffectContext } from "../../effects/effect.ts";
import type { HttpClient } from "../../effects/http/client.ts";
import type { Usage } from "../../effects/llm/messages.ts";
import type { McpServers } from "../../effects/mcp/servers.ts";
import type { SignIns } from "../../effects/oauth/sign-ins.ts";
import type { BoundTool } from "../../effects/tools/host-tools.ts";
import type { SignInTerms, Waiting } from "../../runs/effects/declaration.ts";
import type { Secrets } from "../../store/secrets.ts";
import type { Store } from "../../store/store.ts";
import type { Scope } from "../scope.ts";
import type { Callbacks } from "./hook-callbacks.ts";

export type Schema = Record<string, unknown>;
export type Input = Record<string, unknown>;

/** Gives a file that a definition names. */
export type ReadFile = (path: string) => Promise<Uint8Array>;

export interface ToolParts {
  store: Store;
  config: Config;
  env: Env;
  catalog: Catalog;
  secrets: Secrets;
  http: HttpClient;
  callbacks: Callbacks;
  /** The `tools` of `openRuntime`. */
  hostTools: Map<string, BoundTool>;
  mcp: McpServers;
  signIns: SignIns;
  /** Runs a sub-agent as the one child of this call. */
  delegate(context: EffectContext, delegation: Delegation): Promise<Report | Waiting>;
}

export interface Delegation {
  /** Absent: the agent that delegates. */
  agent?: string;
  text: string;
  /** Absent: that of the chat that delegates. */
  context?: Record<string, string>;
  /** Below the agent's own limit. */
  steps?: number;
  tier?: Scope["tier"];
  /** Of the data that it must finish with. `null`: none, whatever the agent declares. */
  schema?: Scope["schema"] | null;
}

export interface Report {
  text: string;
  output?: unknown;
  /** What it passed to `show`, if anything. */
  files?: FileReference[];
  stop: string;
  steps: number;
  /** Its own, with that of its cells and its sub-agents. */
  usage: Usage;
}

export interface Tool {
  name: string;
  description?: string;
  /** Of an object. Absent: any. */
  inputSchema?: Schema;
  /** The argument that is a request's whole body, and the fields that it, or each item of it, may have. */
  wholeBody?: { key: string; fields: Record<string, Schema> };
  /** Of a tool that builds an HTTP request: by argument, the name under which a declared parameter is sent. */
  parameterNames?: Record<string, string>;
  /** `run` checks the input itself, against more than the schema says. */
  checksInput?: boolean;
  /** A server wrote the schema, and checks the input too. So a schema that cannot be checked here refuses nothing. */
  hasForeignSchema?: boolean;
  /** The service knows best what it takes, so `format` in the schema is only shown. */
  formatIsHint?: boolean;
  /** `run` gets a BigInt for a long integer, which it must send as a bare number. Any other tool gets the text. */
  sendsRequest?: boolean;
  /** Only shown to the model. */
  outputSchema?: Schema;
  /** Shown in the signature, and used where a cell gives no value. */
  defaults?: Input;
  /** It changes nothing, so it may run again after a crash. */
  readOnly?: boolean;
  /** `run` starts a child run, which records its own writes. */
  runsChild?: boolean;
  /** `run` raises an interrupt. It is called again when that is answered, and must then repeat nothing. */
  waits?: boolean;
  /** `{{context.NAME}}` in its arguments stays as written. */
  keepsPlaceholders?: boolean;
  /** It can be called, and the prompt leaves it out. */
  isUnlisted?: boolean;
  /** As an effect's. */
  signIn?(context: EffectContext): Promise<SignInTerms | undefined>;
  /** Whether this call needs approval, although the entry does not ask for it. */
  needsApproval?(input: Input, context: EffectContext): Promise<boolean>;
  /** What it throws reaches the model, with context values masked. Its result is passed on as it is. */
  run(input: Input, context: EffectContext): unknown;
}

/** Something wrong with an entry, at a path inside it. A warning is about what can still be set up afterwards. */
export interface Finding {
  path: PropertyKey[];
  message: string;
  isWarning?: boolean;
}

export interface ToolKind<Entry> {
  /**
   * The tools of one entry. They are kept until the catalog's counter rises. A cell blocks on this, so it reads
   * the store and never the network. If it throws, the entry is one tool that fails with that message.
   * `space` is a working space for which an MCP server has listed tools of its own.
   */
  tools(entry: Entry, parts: ToolParts, space?: string): Tool[] | Promise<Tool[]>;
  /** The names of the secrets that the entry uses. `fetch` refuses them from then on. */
  secrets?(entry: Entry, config: Config): string[];
  /** Reads what the entry refers to, when the agent is added. The result is stored under the entry's own key. */
  inline?(entry: Entry, parts: ToolParts, read: ReadFile | undefined): Promise<object>;
  /**
   * Runs when the agent is added, and may use the network. Absent: what `tools` throws is a fault.
   * The entries of one definition share `asked`, so that they need not ask one server again.
   */
  check?(entry: Entry, parts: ToolParts, asked: Map<string, Promise<unknown>>): Promise<Finding[]>;
}

/** A module with a `then` would count as a promise. */
export const toolName = z
  .string()
  .regex(/^(?!then$|__proto__$)[\w][\w.-]{0,127}$/, 'expected up to 128 of A-Z, a-z, 0-9, "_", "." and "-"');

export const jsonRecord = z.record(z.string(), z.json());

const MAX_GIVEN_SCHEMA_CHARS = 50_000;
const SCHEMA_TYPES = z.enum(["object", "array", "string", "number", "integer", "boolean", "null"]);

/** The keywords that are most often mistyped. A validator would pass over them in silence. */
const schemaShape: z.ZodType = z.looseObject({
  type: z
    .union([SCHEMA_TYPES, z.array(SCHEMA_TYPES)], `expected one of ${SCHEMA_TYPES.options.join(", ")}`)
    .optional(),
  required: z.array(z.string(), 'expected a list of names, beside "properties"').optional(),
  get properties(): z.ZodType {
    return z
      .record(
        z.string(),
        z.preprocess((each) => (typeof each === "boolean" ? {} : each), schemaShape),
      )
      .optional();
  },
});

export const jsonSchema = jsonRecord.superRefine((schema, context) => {
  for (const issue of schemaShape.safeParse(schema).error?.issues ?? []) context.addIssue({ ...issue });
  try {
    new SchemaInspector(JSON.stringify(schema));
  } catch (error) {
    context.addIssue((error as Error).message);
  }
}) as z.ZodType<Schema>;

export const objectSchema = jsonSchema.refine(
  ({ type = "object" }) => type === "object",
  'expected "type: object", since a tool takes one object',
);

/** For a schema that a cell gives, which is read on the host's thread. */
export function ofLimitedSize(schema: z.ZodType<Schema>): z.ZodType<Schema> {
  const isSmall = (given: unknown): boolean => (JSON.stringify(given) ?? "").length <= MAX_GIVEN_SCHEMA_CHARS;
  return z
    .unknown()
    .refine(isSmall, `expected at most ${grouped(MAX_GIVEN_SCHEMA_CHARS)} characters as JSON`)
    .pipe(schema);
}

const COMMON = {
  name: toolName,
  description: z.string().max(10_000).optional(),
  require_approval: z
    .union([z.boolean(), z.literal("user")], 'expected true (staff approve), "user" or false')
    .optional(),
  /** Arguments that the host fixes. They are not in the signature. */
  bind: jsonRecord.optional(),
};

export type CommonEntry = z.output<z.ZodObject<typeof COMMON>> & { type: string };

/** The schema of one kind's entry under `tools`. */
export function entrySchema<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<typeof COMMON & Shape, z.core.$strict> {
  return strict({ ...COMMON, ...shape });
}
