// Checks a declared tool's input against its schema, and gives it the form that the tool takes.

import { AnyrtError } from "../../base/errors.ts";
import { withoutFormats } from "../../base/schema-dialects.ts";
import { type SchemaCheck, schemaCheck } from "../../work/schema-check.ts";
import type { Work } from "../../work/work.ts";
import type { Input, Tool } from "./tool.ts";

const MAX_ISSUES = 5;

export function inputCheck(tool: Tool): (input: Input, work: Work) => Promise<Input> {
  if (tool.checksInput) return async (input) => input;
  // An agent may have a thousand tools, and a run calls few.
  let check: SchemaCheck | undefined;
  return async (given, work) => {
    check ??= checkOf(tool);
    const { value, issues } = await check(given, work).catch((error: unknown) => {
      const isUncheckable = error instanceof AnyrtError && error.code === "invalid_argument";
      if (tool.hasForeignSchema && isUncheckable) return { value: given, issues: [] };
      throw error;
    });
    if (issues.length === 0) return value as Input;
    const lines = issues.slice(0, MAX_ISSUES).map(({ path, message }) => [...path, message].join(": "));
    throw new AnyrtError("invalid_input", `Wrong input for ${tool.name}: ${lines.join("; ")}`);
  };
}

function checkOf({ inputSchema = { type: "object" }, formatIsHint, sendsRequest }: Tool): SchemaCheck {
  const schema = formatIsHint ? (withoutFormats(inputSchema) as object) : inputSchema;
  return schemaCheck(schema, { exactIntegers: sendsRequest });
}
