import type { FlexibleSchema } from "@ai-sdk/provider-utils";
import { z } from "zod";
import { messageOf } from "../../base/errors.ts";
import { wrongInput } from "../../runs/effects/input.ts";
import { schemaCheck } from "../../work/schema-check.ts";
import type { Work } from "../../work/work.ts";
import { type Checked, type Issue, likeliestIssues } from "./issues.ts";
import { describeWireForm, reviving } from "./wire-forms.ts";

/** A schema in any of the forms that tools come with, as text for the model and as a check. */
export interface ToolSchema {
  json: object;
  check(value: unknown, work: Work): Promise<Checked>;
}

/** For a tool that has no schema. */
export const ANY_OBJECT: ToolSchema = {
  json: { type: "object" },
  check: async (value, work) =>
    value?.constructor === Object ? { value } : fromJsonSchema(ANY_OBJECT.json).check(value, work),
};

export function fromJsonSchema(json: object): ToolSchema {
  const inspect = schemaCheck(json);
  return {
    json,
    async check(value, work) {
      const { issues } = await inspect(value, work);
      return issues.length > 0 ? { issues } : { value };
    },
  };
}

/** The value as the tool takes it. `path` leads to it in the input of the call `name`. */
export async function accepted(
  schema: ToolSchema,
  value: unknown,
  work: Work,
  name: string,
  path: string[] = [],
): Promise<unknown> {
  const checked = await schema.check(value, work);
  if ("value" in checked) return checked.value;
  throw wrongInput(
    name,
    likeliestIssues(checked.issues).map((issue) => ({ ...issue, path: [...path, ...issue.path] })),
  );
}

export async function readSchema(given: unknown, io: "input" | "output"): Promise<ToolSchema> {
  if (given === null || Array.isArray(given) || (typeof given !== "object" && typeof given !== "function")) {
    throw new TypeError("expected a zod schema or a JSON Schema");
  }
  if ("_zod" in given) return fromZod(given as z.ZodType, io);
  if (typeof given === "function" || "~standard" in given || "jsonSchema" in given) {
    return fromAiSdk(given as FlexibleSchema<unknown>);
  }
  // Read as a JSON Schema, a bare shape would let every input through.
  if (Object.values(given).some((field) => "~standard" in Object(field))) {
    throw new TypeError("wrap its fields in z.object()");
  }
  try {
    JSON.stringify(given);
  } catch (cause) {
    throw new TypeError('its schema is not JSON; write a cycle with "$ref"', { cause });
  }
  return fromJsonSchema(given);
}

/** Not through the AI SDK, which refuses a schema with a Date or bytes in it. */
function fromZod(schema: z.ZodType, io: "input" | "output"): ToolSchema {
  const check = async (value: unknown): Promise<Checked> => {
    const result = await schema.safeParseAsync(value);
    return result.success ? { value: result.data } : { issues: result.error.issues };
  };
  return {
    json: z.toJSONSchema(schema, { io, unrepresentable: "any", override: describeWireForm }),
    check: reviving(check),
  };
}

async function fromAiSdk(schema: FlexibleSchema<unknown>): Promise<ToolSchema> {
  const { asSchema } = await import("@ai-sdk/provider-utils");
  const { jsonSchema, validate } = asSchema(schema);
  const json = await jsonSchema;
  if (!validate) return fromJsonSchema(json);
  const check = async (value: unknown): Promise<Checked> => {
    const result = await validate(value);
    return result.success ? result : { issues: issuesOf(result.error) };
  };
  return { json, check: reviving(check) };
}

/** zod puts them on its error. Those of a Standard Schema are the cause, and may have keys in boxes. */
function issuesOf(error: Error): Issue[] {
  type Boxed = Omit<Issue, "path"> & { path?: (PropertyKey | { key: PropertyKey })[] };
  const { issues = error.cause } = error as { issues?: unknown };
  if (!Array.isArray(issues)) return [{ path: [], message: messageOf(error) }];
  return (issues as Boxed[]).map((issue) => ({
    ...issue,
    path: Array.from(issue.path ?? [], (step) => (typeof step === "object" ? step.key : step)),
  }));
}
