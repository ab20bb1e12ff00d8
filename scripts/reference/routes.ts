import { pino } from "pino";
import { openSystem } from "../../src/runtime.ts";
import { startServer } from "../../src/server/server.ts";
import { blocks, code, table } from "./markdown.ts";

interface Operation {
  summary: string;
  description: string;
  tags: string[];
}

export async function routesPage(): Promise<string> {
  const system = await openSystem({ home: ":memory:", env: {} });
  const ownerToken = crypto.randomUUID();
  const server = await startServer(system, { ownerToken, port: 0, log: pino({ enabled: false }) });
  const reply = await fetch(`${server.url}/openapi.json`, {
    headers: { authorization: `Bearer ${ownerToken}` },
  });
  const { paths } = (await reply.json()) as { paths: Record<string, Record<string, Operation>> };
  await server.close();
  const rows = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { summary, description }]) => [
      code(`${method.toUpperCase()} ${path}`),
      summary,
      description,
    ]),
  );
  return blocks(
    "# Routes",
    "`GET /openapi.json` has the schema of each input and reply.",
    table(["route", "does", "who may call it"], rows),
  );
}
