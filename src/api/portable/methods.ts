// Makes a method of each operation that has one.

import type { RunResult } from "../../runs/results/result.ts";
import { namesOf, outcomeWith } from "./calls.ts";
import { type Methods, ROUTES } from "./generated.ts";
import type { Link, Listening, Outcome, Route } from "./link.ts";

const LISTENERS = ["signal", "onEvent", "tools"];

export function methodsOver(link: Link): Methods {
  const methods: Record<string, object> = {};
  for (const route of Object.values<Route>(ROUTES)) {
    if (!route.args) continue;
    const method = async (...given: unknown[]): Promise<unknown> => {
      const fields = fieldsOf(link, route, given);
      return route.waits ? resultOf(link, route, fields) : link.call(route, fields as never);
    };
    const [first = "", second] = route.name.split(".");
    methods[first] = second === undefined ? method : { ...methods[first], [second]: method };
  }
  return methods as unknown as Methods;
}

function fieldsOf(link: Link, route: Route, given: unknown[]): object {
  const { name, args = [], objects = 0 } = route;
  const [fields, options = {}] = given
    .slice(args.length, args.length + objects)
    .map((each) => objectOf(link, name, each));
  const allowed = route.query ?? LISTENERS;
  const stray = Object.keys(options).find((key) => !allowed.includes(key));
  if (stray) {
    const message = `Wrong arguments of ${name}. The last takes ${allowed.join(", ")}, and no "${stray}".`;
    throw link.error("invalid_argument", message);
  }
  return { ...fields, ...options, ...Object.fromEntries(args.map((key, index) => [key, given[index]])) };
}

/** Anything else would be spread into nothing, and the call would do what was not meant. */
export function objectOf<Given>(link: Link, method: string, given: Given | undefined): Partial<Given> {
  if (given === undefined) return {};
  if (typeof given === "object" && given !== null && !Array.isArray(given)) return given;
  throw link.error("invalid_argument", `Wrong arguments of ${method}. Its options must be an object.`);
}

/** Calls an operation that waits, and follows each of its runs to a result. */
export async function resultOf(
  link: Link,
  route: Route,
  fields: Listening,
): Promise<RunResult | RunResult[]> {
  const { signal, onEvent, tools, ...rest } = fields;
  const names = tools && namesOf(link, tools);
  const input = route.takesTools ? { ...rest, tools: names } : rest;

  return link.wait(route, input, { signal, onEvent, tools }, async (reply, listening) => {
    // A request that is sent again is answered with the result, if there is one by then.
    const settle = async (outcome: Outcome): Promise<RunResult> =>
      outcome.status === "running" || (tools && outcome.status === "suspended")
        ? outcomeWith(link, outcome, listening)
        : outcome;
    if (Array.isArray(reply)) return Promise.all(reply.map(settle));
    const result = await settle(reply as Outcome);
    if (route.waits !== "start" || result.status !== "error" || result.error.code !== "not_started")
      return result;
    // The run was refused after a wait in the queue.
    throw link.error(result.error.thrownCode ?? result.error.code, result.error.message);
  });
}
