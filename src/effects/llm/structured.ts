// Asks for data of a given schema, and checks what comes.

import { AnyrtError } from "../../base/errors.ts";
import { parseExactly } from "../../base/exact-json.ts";
import type { SchemaIssue } from "../../base/json-schema.ts";
import { issuesAgainst } from "../../work/schema-check.ts";
import type { Work } from "../../work/work.ts";
import { type JsonSchema, type ModelRequest, type Reply, textMessage } from "./messages.ts";
import { addUsage } from "./usage.ts";

const MAX_FAULTS_SHOWN = 5;
const FENCED = /```(?:json)?[ \t]*\n([\s\S]*)```/;

type Call = (request: ModelRequest) => Promise<Reply>;
type Check = (data: unknown) => Promise<SchemaIssue[]>;
type Reading = { data: unknown } | { fault: string };

/** The model gets one chance to correct a reply that does not fit. */
export async function callForData(
  request: ModelRequest,
  schema: JsonSchema,
  call: Call,
  work: Work,
): Promise<Reply> {
  const isWrapped = schema.type !== "object";
  const format = isWrapped ? wrap(schema) : schema;
  const check: Check = (data) => issuesAgainst(schema, data, work);
  // A faulty schema is found before the model is paid.
  await check(null);
  const instruction = `Answer with JSON alone, which must fit this JSON Schema:\n${JSON.stringify(format)}`;
  let asked: ModelRequest = {
    ...request,
    format,
    system: `${request.system ?? ""}\n\n${instruction}`.trim(),
  };

  const first = await call(asked).catch((error: unknown) => {
    // Each provider enforces only some of JSON Schema, and some servers none. The instruction still stands.
    if (!(error instanceof AnyrtError && error.code === "request_refused")) throw error;
    asked = { ...asked, format: undefined };
    return call(asked);
  });
  if (first.stop === "tool_calls") return first;
  const reading = await read(first, check, isWrapped);
  if ("data" in reading) return { ...first, ...reading };

  const correction = textMessage("user", `${reading.fault}\nAnswer again, with the corrected JSON alone.`);
  const second = await call({ ...asked, messages: [...asked.messages, first, correction] });
  const corrected = await read(second, check, isWrapped);
  if ("data" in corrected) return { ...second, ...corrected, usage: addUsage(first.usage, second.usage) };
  throw new AnyrtError(
    "invalid_reply",
    `The model twice gave no data that fits the schema. ${corrected.fault}\nSimplify the schema or the request.`,
  );
}

/** Providers want an object at the top. Definitions move up, so that references to them still hold. */
function wrap({ $defs, definitions, $schema: _draft, ...value }: JsonSchema): JsonSchema {
  const wrapper = { type: "object", properties: { value }, required: ["value"], additionalProperties: false };
  return { ...wrapper, ...($defs ? { $defs } : {}), ...(definitions ? { definitions } : {}) };
}

async function read({ text, stop }: Reply, check: Check, isWrapped: boolean): Promise<Reading> {
  if (stop === "length") {
    throw new AnyrtError(
      "invalid_reply",
      "The data was cut off at the token limit. Raise maxTokens, or ask for less.",
    );
  }
  const parsed = parseJson(text) ?? parseJson(FENCED.exec(text)?.[1] ?? "");
  if (!parsed) return { fault: "The reply is not valid JSON." };
  const data = isWrapped ? unwrap(parsed.json) : parsed.json;
  const issues = await check(data);
  if (issues.length === 0) return { data };
  const faults = issues
    .slice(0, MAX_FAULTS_SHOWN)
    .map(({ path, message }) => `/${path.join("/")}: ${message}`);
  return { fault: ["The reply does not fit the schema:", ...faults].join("\n") };
}

function unwrap(json: unknown): unknown {
  return typeof json === "object" && json !== null && "value" in json ? json.value : json;
}

function parseJson(text: string): { json: unknown } | undefined {
  try {
    return { json: parseExactly(text) };
  } catch {
    return undefined;
  }
}
