import { pino } from "pino";
import { z } from "zod";
import { OPERATION_FILES, operationsIn } from "../../src/api/operations.ts";
import { openSystem } from "../../src/runtime.ts";
import { placesOf, type Route } from "../../src/server/route.ts";
import { startServer } from "../../src/server/server.ts";
import { blocks, code, linkTo, sentence, table } from "./markdown.ts";
import { factsOf, propertiesOf, type Schema } from "./schemas.ts";

const INTRODUCTION = `A runtime and a client have the same methods, and each calls the route beside it. \`GET /openapi.json\` has the whole
schema of each input and reply. Every route that needs a token also takes \`?workspace=NAME\`.`;

const CALLERS: Record<Route["access"], string> = {
  open: "anyone, with no token",
  signed: "whoever has the route's own credential",
  read: "a token with the scope `read`, `run` or `admin`",
  run: "a token with the scope `run` or `admin`",
  admin: "a token with the scope `admin`",
  owner: "an `admin` token that is bound to no working space",
};

/** The methods that are written by hand, where their names are not those of their operations. */
const METHODS: Record<string, string> = {
  runCell: "kernel().runCell",
  closeScratch: "kernel().close",
  runEvents: "result",
  claim: "chats.serve",
  replayExported: "replay",
  prompt: "systemPrompt",
  download: "file",
};

export async function routesPage(): Promise<string> {
  const routes = await servedRoutes();
  const sections: string[] = [];
  for (const file of Object.keys(OPERATION_FILES)) {
    const names = (await operationsIn(file)).map(({ name }) => name);
    const title = file.charAt(0).toUpperCase() + file.slice(1).replaceAll("-", " ");
    const own = routes.filter(({ name = "" }) => names.includes(name));
    sections.push(sectionOf(title.replace("Mcp", "MCP"), own));
  }
  const byHand = routes.filter(({ name }) => name === undefined);
  return blocks(
    "# Routes and methods",
    INTRODUCTION,
    table(
      ["needs", "who may call it"],
      [...Object.entries(CALLERS), ["chats", "also a token that is bound to an agent, if it has the scope"]],
    ),
    ...sections,
    sectionOf("Only over HTTP", byHand),
  );
}

async function servedRoutes(): Promise<Route[]> {
  const system = await openSystem({ home: ":memory:", env: {} });
  const log = pino({ enabled: false });
  const server = await startServer(system, { ownerToken: crypto.randomUUID(), port: 0, log });
  await server.close();
  return server.routes;
}

function nameOf({ method, path }: Route): string {
  return `${method} ${path.replace(/:(\w+)(\{.*?\})?/g, "{$1}")}`;
}

/** Only a route that takes more than its path has a heading, with its inputs. */
function sectionOf(title: string, routes: Route[]): string {
  const inputs = new Map(routes.map((route) => [route, inputsOf(route)]));
  const rowOf = (route: Route): string[] => [
    inputs.get(route) ? linkTo(nameOf(route)) : code(nameOf(route)),
    route.name ? code(METHODS[route.name] ?? route.name) : "",
    route.access + (route.isForChats ? ", chats" : ""),
    sentence(route.summary),
  ];
  return blocks(
    `## ${title}`,
    table(["route", "method", "needs", "does"], routes.map(rowOf)),
    ...[...inputs].map(([route, text]) => text && blocks(`### ${code(nameOf(route))}`, text)),
  );
}

function inputsOf(route: Route): string {
  const { query, body } = placesOf(route);
  const input: Schema = route.input
    ? z.toJSONSchema(route.input, { io: "input", unrepresentable: "any" })
    : {};
  const placeOf = (key: string): string | undefined => {
    if (route.local?.includes(key)) return "library only";
    return query.includes(key) ? "query" : body.includes(key) ? "body" : undefined;
  };
  const rows = propertiesOf(input).flatMap(([key, given]) => {
    const field = { ...input.$defs?.[given.$ref?.replace("#/$defs/", "") ?? ""], ...given };
    const place = placeOf(key);
    return place ? [[code(key), place, ...factsOf(key, field, input.required?.includes(key))]] : [];
  });
  return blocks(
    route.takes && `The body is ${code(route.takes)}.`,
    table(["input", "in", "type", "default", "meaning"], rows),
  );
}
