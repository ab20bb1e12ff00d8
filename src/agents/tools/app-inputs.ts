// A tool takes one object, and a method takes arguments. This maps the one to the other.

import { AnyrtError } from "../../base/errors.ts";
import type { MethodFacts, ParameterFacts } from "../../language/program/facts.ts";
import { schemaCheck } from "../../work/schema-check.ts";
import type { Work } from "../../work/work.ts";
import type { Input, Schema } from "./tool.ts";

/** The parameter that gets the setup values, in a program with no setup method. */
export const SETUP_PARAMETER = "setup";

const NOTHING: Schema = { type: "object", additionalProperties: false };

class Inputs {
  readonly schema: Schema;
  private readonly parameters: ParameterFacts[];
  /** The one parameter that is the whole input, if it is an object or has no type. */
  private readonly whole: ParameterFacts | undefined;

  constructor(parameters: ParameterFacts[], given: ParameterFacts[]) {
    this.parameters = parameters;
    const [first] = given;
    const isUntyped = first && /^(input|args|options|params|)$/.test(first.name) && !first.schema.type;
    this.whole = given.length === 1 && (first?.schema.type === "object" || isUntyped) ? first : undefined;
    this.schema = this.whole?.schema ?? {
      ...NOTHING,
      properties: Object.fromEntries(given.map((parameter) => [this.keyOf(parameter), parameter.schema])),
      required: given.filter(({ isOptional }) => !isOptional).map((parameter) => this.keyOf(parameter)),
    };
  }

  valuesOf(input: Input, setup?: Input): unknown[] {
    return this.parameters.flatMap((parameter) => {
      if (parameter === this.whole) return [input];
      if (setup && parameter.name === SETUP_PARAMETER) return [setup];
      const value = input[this.keyOf(parameter)];
      return parameter.isRest ? ((value ?? []) as unknown[]) : [value];
    });
  }

  private keyOf(parameter: ParameterFacts): string {
    return parameter.name || `argument${this.parameters.indexOf(parameter) + 1}`;
  }
}

export function inputsOf({ parameters = [], kind }: MethodFacts): Inputs {
  return new Inputs(
    parameters,
    parameters.filter(({ name }) => kind === "setup" || name !== SETUP_PARAMETER),
  );
}

/** What an app takes as setup values. */
export function setupSchemaOf(method: MethodFacts, setup: MethodFacts | undefined): Schema {
  if (setup) return inputsOf(setup).schema;
  return method.parameters?.find(({ name }) => name === SETUP_PARAMETER)?.schema ?? NOTHING;
}

/** Checks values of the definition. The message holds none of them, since a model may come to read it. */
export async function requireFit(schema: Schema, values: Input, key: string, work: Work): Promise<void> {
  const issues = (await schemaCheck(schema)(values, work)).issues.filter(
    ({ path }) => !String(values[path[0] ?? ""]).includes("{{context."),
  );
  if (issues.length === 0) return;
  const keys = Object.keys(schema.properties ?? {}).join(", ") || "none";
  const lines = issues.map(({ path, message }) =>
    path.length > 0 ? `${path.join(".")} does not fit its type` : message,
  );
  throw new AnyrtError("invalid_agent", `${key}: ${lines.join("; ")}. The app takes: ${keys}.`);
}
