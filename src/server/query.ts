import { z } from "zod";
import { AnyrtError } from "../base/errors.ts";
import { choices, shown } from "../base/strict.ts";
import type { HttpContext, Route } from "./route.ts";

/** Every route that needs a token takes it. */
const WORKSPACE = "workspace";

/**
 * A parameter that is passed over would have the request do something other than was meant. Where no token is needed,
 * a browser, a monitor or the sender of a webhook chooses the query, so anything may be in it.
 */
export function checkQueryNames(route: Route, { req }: HttpContext): void {
  if (route.access === "open" || route.access === "signed") return;
  const known = [...keysOf(route.query), WORKSPACE];
  const seen = new Set<string>();
  for (const name of new URL(req.url).searchParams.keys()) {
    if (!known.includes(name)) {
      const fix = keysOf(route.body).includes(name)
        ? "It belongs in the JSON body."
        : `It takes: ${choices(name, known)}.`;
      throw wrongQuery(`${route.method} ${route.path} has no parameter ${shown(name)}. ${fix}`);
    }
    if (seen.has(name)) throw wrongQuery(`${shown(name)} is given twice. Give it once.`);
    seen.add(name);
  }
}

function keysOf(schema: z.ZodType | undefined): string[] {
  return schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
}

function wrongQuery(message: string): AnyrtError {
  return new AnyrtError("invalid_argument", `Wrong query. ${message}`);
}
