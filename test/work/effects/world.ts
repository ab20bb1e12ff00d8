// A runtime that has every effect: the shell is on, a service answers, and an agent has each kind of tool.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { realpathSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { storedScope } from "../../../src/agents/scope.ts";
import { MiB } from "../../../src/base/limits.ts";
import type { Effect } from "../../../src/effects/effect.ts";
import type { RunRequest } from "../../../src/runs/request.ts";
import { tempFolder } from "../../support/folders.ts";
import { okValue, open } from "../../support/open.ts";

export const IS_FULL = process.env.ANYRT_STRESS !== undefined;

/** At full size the limits are the default ones. Else they, and the stored data, are this share of it. */
export const scaled = (full: number) => Math.ceil(IS_FULL ? full : full / 16);

export const VALUE_BYTES = scaled(16 * MiB);
export const BODY_BYTES = scaled(64 * MiB);
export const AGENT = { agent: "a", chat: "main", context: {} };

const SERVICE = fileURLToPath(new URL("service.mjs", import.meta.url));

const OVERLAY = {
  "programs/raw@v1.ts": `
    /** Calls any effect. */
    export const call = (name: string, input: unknown) => effect(name, input);
    export const echo = (input: { text: string }) => input.text;`,
  "skills/large/SKILL.md": `---\nname: large\ndescription: A long skill.\n---\n${"Do this.\n".repeat(scaled(110_000))}`,
};

/** What the rows' code may use. `MOST` leaves room in an input for what is around a text. */
const PRELUDE = `
  const { call } = use("team:raw@v1");
  const MOST = ${VALUE_BYTES - 4096};
  const BODY_BYTES = ${BODY_BYTES};
  const scaled = (full) => Math.ceil(full / ${(16 * MiB) / VALUE_BYTES});
  const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
  const text = (chars, unit = "some words ") => unit.repeat(Math.ceil(chars / unit.length)).slice(0, chars);
  const said = (words, role = "user") => ({ role, parts: [{ type: "text", text: words }] });
  const whole = ({ hash, name, size }) => ({ hash, name, start: 0, end: size });
  const records = (count) => Array(count).fill({ id: 1, name: "a name" });
`;

function toolsAt(origin: string) {
  const get = { operationId: "records", parameters: [{ name: "bytes", in: "query", schema: {} }] };
  const document = { openapi: "3.0.0", servers: [{ url: origin }], paths: { "/records": { get } } };
  const auth = { type: "bearer", secret: "tool" };
  return [
    { name: "app", type: "app", app: { program: "raw@v1", method: "echo" } },
    { name: "helper", type: "agent", agent: { name: "b" } },
    { name: "post", type: "call", call: { method: "POST", url: `${origin}/ok`, auth } },
    { name: "form", type: "call", call: { method: "POST", url: `${origin}/ok`, body: "form" } },
    { name: "upload", type: "http", http: { method: "POST", url: `${origin}/ok`, body: "multipart" } },
    { name: "api", type: "openapi", openapi: { document, auth } },
    { name: "hook", type: "hook", hook: { url: `${origin}/ok`, secret: "tool" } },
    { name: "client", type: "client" },
    { name: "hosted", type: "host", host: { tool_name: "echo" } },
    { name: "mcp", type: "mcp", mcp: { server: "service" } },
  ];
}

async function startService() {
  const child = spawn(process.execPath, [SERVICE], { stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  return `127.0.0.1:${Number(String(await once(child.stdout, "data")))}`;
}

export type World = Awaited<ReturnType<typeof openWorld>>;
export type Terms = Pick<RunRequest, "grants" | "limits"> & { scope?: object };

export async function openWorld() {
  const host = await startService();
  const origin = `http://${host}`;
  const config = {
    limits: { valueBytes: VALUE_BYTES },
    network: { allow: [host], maxBodyBytes: BODY_BYTES },
    models: { codegen: { provider: "openai-compatible" as const, model: "m", baseUrl: `${origin}/v1` } },
    shell: { enabled: true, sandbox: false, folder: realpathSync(tempFolder()) },
    webSearch: { searxngUrl: origin },
    mcpServers: { service: { url: `${origin}/mcp` } },
    connections: { service: { baseUrl: origin } },
  };
  const tools = { echo: { execute: (input: unknown) => input } };
  let usual: Effect[] = [];
  const opened = await open(
    { home: tempFolder(), config, tools, env: { PATH: process.env.PATH } },
    { sweeps: false, effects: (all) => (usual = all) },
  );
  const { runtime, system, deploy } = opened;
  await deploy(OVERLAY);
  for (const name of ["service", "tool"])
    await runtime.secrets.set(name, `sk-${name}-5521-live`, { hosts: [host] });
  await runtime.agents.add({ name: "b" });
  await runtime.agents.add({ name: "a", programs: "*", skills: "*", tools: toolsAt(origin) });
  const agent = await system.agents.load("a");

  /** What the rows' code has as `known`. */
  const known: Record<string, unknown> = { origin };
  const start = (code: string, { scope, ...terms }: Terms = {}) =>
    system.runs.start({
      task: { kind: "cell", source: `${PRELUDE} const known = ${JSON.stringify(known)};\n${code}` },
      space: "home",
      scope: storedScope({ context: {}, ...scope }),
      ...terms,
    });
  return {
    ...opened,
    usual,
    ofAgent: [...(await agent.authorityOf(AGENT)).effects.values()],
    toolKinds: agent.definition.tools.map(({ type }) => type),
    known,
    start,
    /** Stores data, with no regard to what that costs. */
    seed: async (code: string, terms?: Terms) =>
      okValue(await start(code, { ...terms, limits: { fuel: 1e12, traceBytes: 2 ** 32, effects: 1e6 } })),
  };
}
