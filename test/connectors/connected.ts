import type { ServerResponse } from "node:http";
import { fileURLToPath } from "node:url";
import type { Declaration } from "../../src/base/connections.ts";
import { publish } from "../../src/catalog/publish.ts";
import { compileSource } from "../../src/catalog/source.ts";
import { compileProgram } from "../../src/language/program/compile.ts";
import { ensureSpace } from "../../src/spaces/spaces.ts";
import { type Handler, serve } from "../network/server.ts";
import { open } from "../support/open.ts";

export const OVERLAY = fileURLToPath(new URL("../../overlays/connectors", import.meta.url));
export const TOKEN = "token-of-the-test";

let compiled: ReturnType<typeof compileSource> | undefined;

/** Deploys the overlay, which is compiled once for all the tests of a file. */
export async function addConnectors(
  { system }: Awaited<ReturnType<typeof open>>,
  change = (declared: Declaration) => declared,
) {
  compiled ??= compileSource(OVERLAY, compileProgram, { readme: true });
  const entries = structuredClone((await compiled).entries);
  for (const { value } of entries)
    if ("facts" in value && value.facts.connection) value.facts.connection = change(value.facts.connection);
  await system.store.write(async (tx) =>
    publish(tx, (await ensureSpace(tx, "connectors", "overlay")).id, entries, true),
  );
}

/**
 * A runtime with one connector connected to a server on loopback. Cells have it under its name, and `failure(promise)`.
 * A sleep moves the clock at once, and adds its whole seconds to `waits`.
 */
export async function connected(name: string, handler: Handler, basePath = "") {
  const server = await serve(handler);
  const waits: number[] = [];
  const now = Date.UTC(2030, 0, 31);
  let time = now;
  const noSleep = async ({ until }: any) => {
    waits.push(Math.floor((until - time) / 1000));
    time = Math.max(time, until);
  };
  const opened = await open(
    {
      config: {
        timezone: "UTC",
        network: { allow: [server.host] },
        connections: { [name]: { baseUrl: server.url + basePath } },
      },
    },
    {
      chance: { now: () => time },
      effects: (all) => all.map((effect) => (effect.name === "sleep" ? { ...effect, run: noSleep } : effect)),
    },
  );
  await addConnectors(opened);
  await opened.runtime.secrets.set(name, TOKEN, { hosts: [server.host] });
  await opened.value(`
    const ${name} = use("${name}@v1"), any = use("any@v1");
    const failure = (promise) => promise.then(() => "no failure", (error) => ({ ...error, message: error.message }));
  `);
  return { ...opened, server, waits, now };
}

export function reply(response: ServerResponse, body: unknown, status = 200, headers: object = {}) {
  response.writeHead(status, { "content-type": "application/json; charset=utf-8", ...headers });
  response.end(JSON.stringify(body));
}
