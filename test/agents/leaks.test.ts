// One chat uses every kind of tool, to succeed and to fail. Then all that a model or its code could see is searched.

import { expect, test } from "vitest";
import type { System } from "../../src/runtime.ts";
import { counter } from "../connector-tools/servers.ts";
import type { Handler } from "../network/server.ts";
import { okValue } from "../support/open.ts";
import { TOOLS } from "./agent.ts";
import { json, KEY, openWithService } from "./service.ts";

const CONTEXT = {
  customer: "cus 8841/é",
  extra: "undeclared-5150",
  nick: "Shown-Zoe",
  echo: "repeated-6006",
};
const SECRETS = { key: KEY, signing: "signing-key-9034" };
const HIDDEN = [
  CONTEXT.customer,
  CONTEXT.extra,
  "default-2718",
  "setup-7731",
  "in-the-env-4417",
  ...Object.values(SECRETS),
];

const APP = `/** Checks. */
export function main(who: string, setup: { token: string }, fail?: boolean) {
  if (fail) throw new Error(\`No \${who} for \${setup.token}\`);
  return who.length + setup.token.length;
}`;

/** A failure quotes the whole request, and a success its credential. */
const quoting: Handler = ({ url, headers, body }, response) =>
  `${url}${body}`.includes("fail")
    ? json(response, { url, headers, body: `${body}` }, 400)
    : json(response, { credential: headers.authorization });

const execute = ({ who, fail }: any) => (fail ? Promise.reject(new Error(`No ${who}`)) : "done");

/** The hidden values that `bytes` hold, in any spelling. QuickJS keeps a string in Latin-1 or in UTF-16. */
function foundIn(bytes: Buffer, values = HIDDEN) {
  return values.filter((value) =>
    [value, encodeURIComponent(value), btoa(value), btoa(`ann:${value}`)].some((spelling) =>
      (["utf8", "latin1", "utf16le"] as const).some((encoding) => bytes.includes(spelling, 0, encoding)),
    ),
  );
}

/** The memory of the kernels after each cell and each turn. An app's kernel is its own, and has its setup. */
async function imagesOf({ store, runs, kernels }: System) {
  const images = [];
  for (const run of await store.db.selectFrom("runs").selectAll().where("kind", "!=", "program").execute()) {
    const { state } = await runs.history.before({ ...run, ordinal: run.ordinal + 1 });
    images.push(await kernels.imageOf(state, { space: "agent" }));
  }
  return Buffer.concat(images);
}

test("no context, setup or secret value is in a model's requests or in a chat's kernel", async () => {
  const tools = { host: { execute }, echo: { execute: ({ text }: any) => text } };
  const config = { mcpServers: { s: { ...counter, env: { API_TOKEN: "in-the-env-4417" } } } };
  const { add, turn, deploy, runtime, system, service, model } = await openWithService(quoting, {
    tools,
    config,
  });
  await runtime.secrets.set("signing", SECRETS.signing, { hosts: [service.host] });
  await deploy({ "programs/check@v1.ts": APP });
  const url = `${service.url}/{{context.customer}}/{{context.stage}}`;
  const headers = { "X-Extra": "{{context.extra}}" };
  const bearer = { type: "bearer", secret: "key" };
  const document = { openapi: "3.1.0", paths: { "/": { post: { operationId: "post" } } } };
  const call = { name: "call", type: "call", call: { method: "POST", url, headers, auth: bearer } };
  await add({ name: "child", tools: [call] });
  await add({
    context: [
      { name: "customer" },
      { name: "stage", default: "default-2718" },
      { name: "nick", in_prompt: true },
    ],
    tools: [
      { ...call, require_approval: true },
      { name: "http", type: "http", http: { url, auth: { type: "basic", username: "ann", secret: "key" } } },
      { name: "api", type: "openapi", openapi: { document, base_url: url, auth: bearer } },
      { name: "hook", type: "hook", hook: { url, secret: "signing", auth: bearer } },
      { name: "app", type: "app", app: { program: "check@v1", setup: { token: "setup-7731" } } },
      { name: "client", type: "client", bind: { stage: "{{context.stage}}" } },
      { name: "child", type: "agent", agent: { name: "child" } },
      { name: "mcp", type: "mcp", mcp: { server: "s", tool_name: "tell_key" } },
      { name: "host", type: "host" },
      { name: "echo", type: "host" },
    ],
  });

  const task = `run ${TOOLS}await tools.call({ fail: true })`;
  const code = `const who = "{{context.customer}}", kept = [];
    const variables = { customer: who, stage: "{{context.stage}}", extra: "{{context.extra}}" };
    for (const name of ["call", "http", "hook", "app", "client", "mcp", "host"])
      for (const input of [{ who }, { who, fail: true }])
        kept.push(help(tools[name]), await tools[name](input).catch((error) => error.message + error.stack));
    kept.push(await tools.api_post(), await tools.child({ task: ${JSON.stringify(task)}, variables }));
    kept.push(await tools.echo({ text: "{{context.echo}}" }));
    console.log(JSON.stringify(kept.filter((_, index) => index % 2 || index > 27)))`;
  let result = await turn(code, { chat: "c", context: CONTEXT });
  // The loop lets go of its prompt when the turn ends.
  const underWay = await imagesOf(system);
  while (result.status === "suspended") {
    const [{ id, kind, input }] = result.interrupts;
    const fails = input.fail && kind !== "approval";
    result = await runtime.resolve(
      id,
      fails ? { approved: false, reason: `No ${input.who}` } : { approved: true },
    );
  }

  expect(okValue(result).text.match(/No \{\{context\.customer\}\}|status 400/g)).toHaveLength(8);
  const sent = Buffer.from(JSON.stringify(service.seen.map(({ url, headers }) => [url, headers])));
  expect(foundIn(sent)).toEqual([CONTEXT.customer, CONTEXT.extra, "default-2718", KEY]);

  const requests = Buffer.from(JSON.stringify([model.requests, model.headers]));
  const images = Buffer.concat([underWay, await imagesOf(system)]);
  expect([foundIn(requests), foundIn(images)]).toEqual([[], []]);
  // The search does find the two exceptions.
  const shown = [CONTEXT.nick, CONTEXT.echo];
  expect([foundIn(requests, shown), foundIn(images, shown)]).toEqual([shown, shown]);

  const trace = Buffer.from(await runtime.exportRun(result.runId));
  expect(foundIn(trace, [...Object.values(SECRETS), CONTEXT.echo])).toEqual([CONTEXT.echo]);
});
