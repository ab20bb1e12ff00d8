// Makes a method of each operation that has one.

import type { RunResult } from "../../runs/results/result.ts";
import { namesOf, outcomeWith } from "./calls.ts";
import { type Methods, ROUTES } from "./generated.ts";
import type { Link, Listening, Outcome, Route } from "./link.ts";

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

function fieldsOf(link: Link, { name, args = [], objects = 0 }: Route, given: unknown[]): object {
  const following = given.slice(args.length, args.length + objects).map((each) => objectOf(link, name, each));
  const leading = args.map((key, index) => [key, given[index]]);
  return Object.assign({}, ...following, Object.fromEntries(leading));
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
  const { signal, onEvent, tools, ...input } = fields;
  const listening = { signal, onEvent, tools };
  const names = tools && namesOf(link, tools);
  const reply = await link.begin(route, route.takesTools ? { ...input, tools: names } : input, listening);

  async function settle(outcome: Outcome): Promise<RunResult> {
    // A request that is sent again is answered with the result, if there is one by then.
    if (outcome.status !== "running" && !(tools && outcome.status === "suspended")) return outcome;
    return outcomeWith(link, outcome, listening);
  }

  if (Array.isArray(reply)) return Promise.all(reply.map(settle));
  const result = await settle(reply as Outcome);
  if (route.waits !== "start" || result.status !== "error" || result.error.code !== "not_started")
    return result;
  // The run was refused after a wait in the queue.
  throw link.error(result.error.thrownCode ?? result.error.code, result.error.message);
}
