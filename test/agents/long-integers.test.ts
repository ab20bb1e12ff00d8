import { expect, test } from "vitest";
import { z } from "zod";
import { serve } from "../network/server.ts";
import { eventually, running, servedAgents } from "../server/served.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { openWithService } from "./service.ts";

const ID = "725653563933458432";
const INTEGER = { type: "integer" };
const WITH_ID = { type: "object", properties: { id: INTEGER } };

test("a call sends the text of a long integer bare, wherever its schema has a number", async () => {
  const { add, digest, service, last } = await openWithService();
  const properties = {
    id: INTEGER,
    name: { type: "string" },
    either: { type: ["integer", "string"] },
    "a/b c": { type: "array", items: { $ref: "#/$defs/row" } },
  };
  const call = { method: "POST", url: service.url };
  await add({
    tools: [{ name: "t", type: "call", input_schema: { properties, $defs: { row: WITH_ID } }, call }],
  });
  await digest(
    `await tools.t({ id: -${ID}n, name: "${ID}", either: "${ID}", "a/b c": [{ id: 1 }, { id: "${ID}" }] })`,
  );
  expect(`${last().body}`).toBe(
    `{"id":-${ID},"name":"${ID}","either":"${ID}","a/b c":[{"id":1},{"id":${ID}}]}`,
  );

  for (const id of ['"12"', `"0${ID}"`, `"${ID}.5"`, '"9".repeat(400)'])
    expect(await digest(`await tools.t({ id: ${id} })`)).toContain("id: expected");
  expect(await digest(`await tools.t({ id: ${ID} })`)).toContain("Give them as text");
  expect(service.seen).toHaveLength(1);
});

test("a long integer keeps its digits from a definition, a document and context, and through an approval", async () => {
  const { runtime, turn, service, last } = await openWithService();
  await runtime.agents.add(`
name: a
context: [{ name: shop }]
tools:
  - name: api
    type: openapi
    bind: { owner: ${ID}, shop: "{{context.shop}}" }
    require_approval: true
    openapi:
      base_url: ${service.url}
      document:
        openapi: 3.0.3
        paths:
          /orders/{id}:
            post:
              operationId: post
              parameters: [{ name: id, in: path, schema: { type: integer, format: int64, maximum: 9223372036854775807 } }]
              requestBody:
                content:
                  application/json:
                    schema:
                      properties:
                        owner: { type: integer, enum: [${ID}] }
                        shop: { type: integer, nullable: true }
                        page: { type: string, format: uuid }
`);
  const shop = "725653563933458400";
  const { interrupts } = await turn(`await tools.api_post({ id: "${ID}", page: "abab" })`, {
    context: { shop },
  });
  expect(interrupts[0].input).toEqual({ id: ID, page: "abab", owner: ID, shop });
  okValue(await runtime.resolve(interrupts[0].id, { approved: true }));
  expect([last().url, `${last().body}`]).toEqual([
    `/orders/${ID}`,
    `{"page":"abab","owner":${ID},"shop":${shop}}`,
  ]);
});

test("a webhook tool sends a long integer bare, and a callback and a client may answer with one", async () => {
  const service = await serve();
  const { runtime, client, call } = await servedAgents({ config: { network: { allow: [service.host] } } });
  const schemas = { input_schema: WITH_ID, output_schema: WITH_ID };
  const tools = [
    { name: "hook", type: "hook", ...schemas, hook: { url: service.url } },
    { name: "own", type: "client", ...schemas },
  ];
  await runtime.agents.add({ name: "a", tools });
  const code = `(await tools.own(await tools.hook({ id: "${ID}" }))).id`;
  const { runId } = await runtime.ask(running(code), { agent: "a" });
  const body = `${service.seen[0]?.body}`;
  expect(body).toContain(`"arguments":{"id":${ID}}`);
  const callback = await fetch(JSON.parse(body).callback_url, {
    method: "POST",
    body: `{"result":{"id":${ID}}}`,
  });
  expect(callback.status).toBe(200);

  const asked = await eventually(async () => {
    const [interrupt] = (await call("GET /interrupts")).body;
    expect(interrupt).toMatchObject({ kind: "client", input: { id: ID } });
    return interrupt;
  });
  await call(
    "POST /interrupts/resolve",
    `{"answers":[{"id":"${asked.id}","approved":true,"value":{"id":${ID}}}]}`,
  );
  expect(await eventually(async () => okValue(await client.result(runId)).text)).toContain(ID);
});

test("a host tool gets the text, or a BigInt if it asks for one, and never a rounded number", async () => {
  const execute = ({ id }: any) => `${typeof id} ${id}`;
  const tools = {
    json: { inputSchema: WITH_ID, execute },
    big: { inputSchema: z.object({ id: z.bigint() }), execute },
    small: { inputSchema: z.object({ id: z.int() }), execute },
  };
  const { value } = await open({ tools });
  const code = `await Promise.all(["json", "big", "small"].map((name) => use("tools@v1")[name]({ id: "${ID}" }).catch((e) => e.code)))`;
  expect(await value(code)).toEqual([`string ${ID}`, `bigint ${ID}`, "invalid_input"]);
});

test("a model's data and tool arguments keep a long integer", async () => {
  const json = `{"id":${ID}}`;
  const model = await scriptedModel([json, { calls: [{ name: "find", arguments: json }] }]);
  const { value } = await open({ config: model.config });
  const ask = (options: object) => value(`await use("llm@v1").chat("Which?", ${JSON.stringify(options)})`);
  expect((await ask({ schema: WITH_ID })).data).toEqual({ id: ID });
  expect((await ask({ tools: [{ name: "find", inputSchema: WITH_ID }] })).parts).toMatchObject([
    { input: { id: ID } },
  ]);
});

test("--args keeps a long integer", async () => {
  const home = tempFolder();
  const { deploy, runtime } = await open({ home });
  await deploy({
    "programs/echo@v1.ts": "/** Echoes. */\nexport function main(args: unknown) { return args; }",
  });
  await runtime.close();
  const { stdout } = await cli(["run", "echo@v1", "--json", "--args", `{"id":${ID}}`], { home });
  expect(JSON.parse(stdout).value).toEqual({ id: ID });
});
