// Checks a declared tool's input against its schema, and gives it the form that the tool takes.

import { AnyrtError } from "../../base/errors.ts";
import { exactIntegers, type SchemaIssue, schemaCheck } from "../../base/json-schema.ts";
import { withoutFormats } from "../../base/schema-dialects.ts";
import type { Input, Tool } from "./tool.ts";

const MAX_ISSUES = 5;
const ROUNDED = "a number this long has lost its last digits. Give them as text, in quotes";

type Check = (input: Input) => { input: Input; issues: SchemaIssue[] };

export function inputCheck(tool: Tool): (input: Input) => Input {
  if (tool.checksInput) return (input) => input;
  // An agent may have a thousand tools, and a run calls few.
  let check: Check | undefined;
  function checked(input: Input): ReturnType<Check> {
    try {
      check ??= checkOf(tool);
      return check(input);
    } catch (error) {
      if (tool.hasForeignSchema) return { input, issues: [] };
      throw error;
    }
  }
  return (given) => {
    const { input, issues } = checked(given);
    if (issues.length === 0) return input;
    const lines = issues.slice(0, MAX_ISSUES).map(({ path, message }) => [...path, message].join(": "));
    throw new AnyrtError("invalid_input", `Wrong input for ${tool.name}: ${lines.join("; ")}`);
  };
}

function checkOf({ inputSchema = { type: "object" }, formatIsHint, sendsRequest }: Tool): Check {
  const schema = formatIsHint ? (withoutFormats(inputSchema) as object) : inputSchema;
  const issuesOf = schemaCheck(schema);
  return (input) => {
    const issues = issuesOf(input);
    if (issues.length > 0 || !sendsRequest) return { input, issues };
    const { value, rounded } = exactIntegers(schema, input);
    return {
      input: value as Input,
      issues: rounded.map((path) => ({ path: path.map(String), message: ROUNDED })),
    };
  };
}
