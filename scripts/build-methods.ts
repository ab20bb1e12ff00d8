// Writes src/api/portable/generated.ts from the operations: each one's route, and the signature of its method. The client
// must not load the declarations, which bring the whole host with them.

import { writeFileSync } from "node:fs";
import type { z } from "zod";
import type { Operation } from "../src/api/operation.ts";
import { OPERATION_FILES } from "../src/api/operations.ts";
import type { Route } from "../src/api/portable/link.ts";

const TARGET = new URL("../src/api/portable/generated.ts", import.meta.url);
/** The link sets these, and no caller does. */
const SET_BY_THE_LINK = ["waitMs", "tools"];

interface Found {
  operation: Operation;
  file: string;
  exported: string;
}

export async function buildMethods(): Promise<void> {
  const found: Found[] = [];
  for (const [file, load] of Object.entries(OPERATION_FILES)) {
    for (const [exported, operation] of Object.entries(await load()))
      found.push({ operation, file, exported });
  }
  const names = found.map(({ operation }) => operation.name);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new Error(`Two operations are named "${repeated}". Rename one.`);

  const each = (line: (name: string, one: Found) => string): string[] =>
    found.map((one) => `  ${line(JSON.stringify(one.operation.name), one)}`);
  const moduleOf = (file: string): string => file.replaceAll("-", "_");
  const typesOf = ({ file, exported }: Found): string =>
    `NonNullable<(typeof ${moduleOf(file)}.${exported})["types"]>`;
  const lines = [
    "// Written by the build, from the declarations in ../operations.",
    'import type { Listening, Route } from "./link.ts";',
    ...Object.keys(OPERATION_FILES).map(
      (file) => `import type * as ${moduleOf(file)} from "../operations/${file}.ts";`,
    ),
    "export interface Inputs {",
    ...each((name, one) => `${name}: ${typesOf(one)}["input"];`),
    "}",
    "export interface Outputs {",
    ...each((name, one) => `${name}: ${typesOf(one)}["output"];`),
    "}",
    "export const ROUTES: { [Name in keyof Inputs]: Route<Inputs[Name], Outputs[Name]> } = {",
    ...each((name, one) => `${name}: ${JSON.stringify(routeOf(one))},`),
    "};",
    "export interface Methods {",
    ...membersOf(found.map(({ operation }) => operation).filter(({ isInner }) => !isInner)),
    "}",
  ];
  writeFileSync(TARGET, `${lines.join("\n")}\n`);
}

function routeOf({ operation, file }: Found): Route {
  const { name, http, query, local, takes, gives, envelope, waits, hasValues, args = [] } = operation;
  const method = operation.isInner ? {} : { args, objects: objectsOf(operation).length };
  const takesTools = (waits && "tools" in operation.input.shape) || undefined;
  return { name, file, http, ...method, query, local, takes, gives, envelope, waits, hasValues, takesTools };
}

function membersOf(operations: Operation[]): string[] {
  const groupOf = ({ name }: Operation): string => (name.includes(".") ? (name.split(".")[0] as string) : "");
  return [...new Set(operations.map(groupOf))].flatMap((group) => {
    const methods = operations.filter((operation) => groupOf(operation) === group).map(signatureOf);
    return group ? [`${group}: {`, ...methods, "};"] : methods;
  });
}

function signatureOf(operation: Operation): string {
  const { name, summary, args = [] } = operation;
  const parameters = [...args.map((key) => fieldOf(operation, key)), ...objectsOf(operation)].join(", ");
  return `/** ${summary}. */\n${name.split(".").at(-1)}(${parameters}): Promise<Outputs["${name}"]>;`;
}

/** The objects that follow a method's first arguments. Listeners and the fields of the query come last. */
function objectsOf(operation: Operation): string[] {
  const { input, waits, args = [], query = [] } = operation;
  const taken = [...args, ...query, ...(waits ? SET_BY_THE_LINK : [])];
  const others = Object.keys(input.shape).filter((key) => !taken.includes(key));
  const objectOf = (keys: string[]): string =>
    `{\n${keys.map((key) => `${fieldOf(operation, key)};\n`).join("")}}`;
  const areApart = query.length > 0 || others.some((key) => !isOptional(input.shape[key]));
  const last = areApart ? query : others;
  const options = [...(last.length > 0 ? [objectOf(last)] : []), ...(waits ? ["Listening"] : [])];
  return [
    ...(areApart ? [`fields: ${objectOf(others)}`] : []),
    ...(options.length > 0 ? [`options?: ${options.join(" & ")}`] : []),
  ];
}

function fieldOf({ name, input }: Operation, key: string): string {
  const schema: z.ZodType = input.shape[key];
  const comment = schema.description ? `/** ${schema.description} */\n` : "";
  return `${comment}${key}${isOptional(schema) ? "?" : ""}: Inputs["${name}"]["${key}"]`;
}

function isOptional(schema: z.ZodType): boolean {
  return schema.safeParse(undefined).success;
}
