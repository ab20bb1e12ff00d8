// A method of a deployed program. It runs in a kernel of its own, so its setup values never enter the chat's.

import { z } from "zod";
import { AnyrtError } from "../../base/errors.ts";
import { hostPattern } from "../../base/hosts.ts";
import { choices, strict } from "../../base/strict.ts";
import { readProgram, resolve } from "../../catalog/resolve.ts";
import type { MethodArguments } from "../../kernel/protocol.ts";
import type { MethodFacts } from "../../language/program/facts.ts";
import { secretName } from "../../store/secrets.ts";
import { overlaysView } from "../authority.ts";
import { fill, masked, withPlaceholders } from "../context.ts";
import { programSpec } from "../names.ts";
import { readScope, scopeOfApp } from "../scope.ts";
import { inputsOf, requireFit, SETUP_PARAMETER, setupSchemaOf } from "./app-inputs.ts";
import { entrySchema, type Input, jsonRecord, type ToolKind, type ToolParts } from "./tool.ts";

export const appEntry = entrySchema({
  type: z.literal("app"),
  app: strict({
    program: programSpec,
    method: z.string().min(1).default("main"),
    setup: jsonRecord.optional(),
    default_inputs: jsonRecord.optional(),
    /** Absent: any that `fetch` may reach. */
    hosts: z.array(hostPattern).optional(),
    secrets: z.array(secretName).optional(),
  }),
});

type AppEntry = z.output<typeof appEntry>;

export interface App {
  /** With its overlay's alias. */
  spec: string;
  method: MethodFacts;
  setup?: MethodFacts;
}

/** Never in a working space: an agent can write there, and its program would be handed the setup values. */
export async function findApp(
  { program, method: wanted }: AppEntry["app"],
  { catalog }: ToolParts,
): Promise<App> {
  const view = await overlaysView(catalog);
  const found = await resolve(view, program).catch((error: Error) => {
    const cause = error.message.replace(/ help\(\) .*$/, "");
    throw new AnyrtError("program_not_found", `${cause} An app must be deployed to an overlay.`);
  });
  const { space, name } = found as { space: string; name: string };
  const offered = appsOf(`${space}:${name}`, (await readProgram(view, space, name)).facts.methods);
  const app = offered.find(({ method }) => method.name === wanted);
  if (app) return app;
  const names = choices(
    wanted,
    offered.map(({ method }) => method.name),
  );
  throw new AnyrtError("method_not_found", `${program} has no method "${wanted}". It has: ${names}.`);
}

/** Of two methods with one name, the first counts. */
export function appsOf(spec: string, methods: MethodFacts[]): App[] {
  const setups = methods.filter(({ kind }) => kind === "setup");
  const shared = setups.find(({ name }) => name === SETUP_PARAMETER);
  return [
    ...setups.flatMap((setup) => (setup.members ?? []).map((method) => ({ spec, method, setup }))),
    ...methods.filter(({ kind }) => kind !== "setup").map((method) => ({ spec, method, setup: shared })),
  ];
}

export const appKind: ToolKind<AppEntry> = {
  async tools({ name, app }, parts) {
    const { spec, method, setup } = await findApp(app, parts);
    const inputs = inputsOf(method);
    const { work } = parts.store;
    await requireFit(setupSchemaOf(method, setup), app.setup ?? {}, "setup", work);
    await requireFit({ ...inputs.schema, required: [] }, app.default_inputs ?? {}, "default_inputs", work);

    const argumentsOf = (input: Input, values: Input): MethodArguments => ({
      setup: setup && { method: setup.name, values: boxed(inputsOf(setup).valuesOf(values)) },
      values: boxed(inputs.valuesOf(input, values)),
    });
    return [
      {
        name,
        description: method.doc,
        inputSchema: inputs.schema,
        defaults: app.default_inputs,
        readOnly: method.kind === "getter",
        runsChild: true,
        async run(input, context) {
          const scope = readScope(context);
          const values = fill(app.setup ?? {}, scope.context);
          const args = argumentsOf(input, values);
          const result = await context.runChild({
            task: { kind: "program", spec, method: method.name, args },
            scope: scopeOfApp(scope, name),
            limits: scope.cell,
            hasSiblings: true,
          });
          if (result.status === "waiting") return result;
          if (result.status === "ok") return context.childValue(result.runId);
          const { code, thrownCode, message } = result.error;
          const hidden = textsOf(values, "setup");
          const ownCode = thrownCode && withPlaceholders(masked(thrownCode, hidden), scope.context);
          throw new AnyrtError(
            ownCode ?? (code === "exception" ? "tool_failed" : code),
            masked(`${name} failed: ${message}`, hidden),
          );
        },
      },
    ];
  },
  secrets: ({ app }) => app.secrets ?? [],
};

function boxed(values: unknown[]): MethodArguments["values"] {
  return values.map((value) => ({ value }));
}

/** Each text in the setup values, under its key. */
function textsOf(data: unknown, key: string): [string, string][] {
  if (typeof data === "string") return [[`[${key}]`, data]];
  return Object.entries(Object(data)).flatMap(([inner, value]) => textsOf(value, `${key}.${inner}`));
}
