import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import type { Handler } from "../network/server.ts";
import { served } from "../server/served.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { openAgents } from "./agent.ts";
import { json, KEY, openWithService } from "./service.ts";

const STRING = { type: "string" };
const ORDER = { $ref: "#/components/schemas/Order" };
const content = (schema: object, type = "application/json") => ({ content: { [type]: { schema } } });
const documentOf = (paths: object, rest: object = {}) => ({ openapi: "3.0.3", paths, ...rest });

const SHOP = documentOf(
  {
    "/customers/{customer}/orders": {
      parameters: [{ name: "customer", in: "path", required: true, schema: STRING }],
      get: {
        operationId: "list-orders",
        summary: "List a customer's orders",
        tags: ["orders"],
        parameters: [
          { name: "status", in: "query", schema: { enum: ["open", "paid"] } },
          { name: "X-Trace", in: "header", schema: STRING },
        ],
        responses: { 200: content({ type: "array", items: ORDER }) },
      },
      post: {
        operationId: "order.create",
        tags: ["orders"],
        requestBody: { required: true, ...content(ORDER) },
      },
    },
    "/status": { get: {} },
  },
  {
    servers: [{ url: "/{version}", variables: { version: { default: "v2" } } }],
    components: {
      schemas: {
        Order: {
          type: "object",
          required: ["id", "cents"],
          properties: {
            id: { ...STRING, readOnly: true },
            cents: { type: "integer", minimum: 0, exclusiveMinimum: true },
            note: { ...STRING, nullable: true },
            parts: { type: "array", items: ORDER },
          },
        },
      },
    },
  },
);

/** The agent has the entry `shop`. */
async function withApi(document: unknown, settings: object = {}, entry: object = {}, handler?: Handler) {
  const opened = await openWithService(handler);
  const declare = (document: unknown, settings: object = {}, entry: object = {}) => {
    const openapi = { document, base_url: opened.service.url, ...settings };
    return opened.add({ tools: [{ name: "shop", type: "openapi", openapi, ...entry }] });
  };
  const { warnings } = await declare(document, settings, entry);
  const names = () => opened.digest('Object.keys(tools).filter((name) => /^shop/.test(name)).join(" ")');
  return { ...opened, declare, warnings, names };
}

test("each operation is a typed method, whose arguments go where the document says", async () => {
  const { digest, last, prompt } = await withApi(SHOP, { auth: { type: "bearer", secret: "key" } });
  await digest('await tools.shop_list_orders({ customer: "a/b", status: "open", "X-Trace": "t" })');
  expect(last()).toMatchObject({
    url: "/customers/a%2Fb/orders?status=open",
    headers: { "x-trace": "t", authorization: `Bearer ${KEY}` },
  });
  expect(prompt()).toContain(
    `shop_list_orders(input: { customer: string; status?: "open" | "paid"; "X-Trace"?: string }): Promise<Order[]> [getter] — List a customer's orders`,
  );
  expect(prompt()).toContain("shop_GET_status()");

  const order = { cents: 5, note: null, parts: [{ cents: 1 }] };
  await digest(`await tools.shop_order_create(${JSON.stringify({ customer: "c", ...order })})`);
  expect([last().method, JSON.parse(`${last().body}`)]).toEqual(["POST", order]);
  expect(
    await digest('await tools.shop_order_create({ customer: "c", cents: 1, parts: [{ cents: 0 }] })'),
  ).toMatch(/Wrong input.*parts: 0: cents/);
});

// The rows of "Style Examples" in the specification, for a list and for an object.
test("parameters are written in each style of the specification", async () => {
  const rows = [
    ["path", "simple", false, "/a,b", "/R,1,G,2"],
    ["path", "simple", true, "/a,b", "/R=1,G=2"],
    ["path", "label", false, "/.a,b", "/.R,1,G,2"],
    ["path", "label", true, "/.a.b", "/.R=1.G=2"],
    ["path", "matrix", false, "/;c=a,b", "/;c=R,1,G,2"],
    ["path", "matrix", true, "/;c=a;c=b", "/;R=1;G=2"],
    ["query", "form", false, "?c=a,b", "?c=R,1,G,2"],
    ["query", "form", true, "?c=a&c=b", "?R=1&G=2"],
    ["query", "spaceDelimited", false, "?c=a%20b", "?c=R%201%20G%202"],
    ["query", "pipeDelimited", false, "?c=a%7Cb", "?c=R%7C1%7CG%7C2"],
    ["query", "deepObject", true, "?c%5B0%5D=a&c%5B1%5D=b", "?c%5BR%5D=1&c%5BG%5D=2"],
  ] as const;
  const paths = rows.map(([where, style, explode], n) => [
    where === "path" ? `/${n}/{c}` : `/${n}`,
    { get: { operationId: `op${n}`, parameters: [{ name: "c", in: where, style, explode }] } },
  ]);
  const { digest, service } = await withApi(documentOf(Object.fromEntries(paths)));
  await digest(`for (let n = 0; n < ${rows.length}; n++)
    for (const c of [["a", "b"], { R: 1, G: 2 }]) await tools["shop_op" + n]({ c })`);
  expect(service.seen.map(({ url }) => url)).toEqual(
    rows.flatMap(([, , , list, object], n) => [`/${n}${list}`, `/${n}${object}`]),
  );
});

test("a body that is no plain object, or shares a name with a parameter, is the argument body", async () => {
  const put = (operationId: string, body: object) => ({ put: { operationId, requestBody: body } });
  const { digest, service } = await withApi(
    documentOf({
      "/list": put("list", content({ type: "array" })),
      "/users/{id}": put("user", content({ properties: { id: STRING } })),
      "/raw": put("raw", content({}, "application/octet-stream")),
      "/form": put(
        "form",
        content({ allOf: [{ properties: { a: {} } }] }, "application/x-www-form-urlencoded"),
      ),
    }),
  );
  await digest(`await tools.shop_list({ body: [1] }); await tools.shop_user({ id: "old", body: { id: "new" } });
    await tools.shop_raw({ body: new File(["bytes"], "a.bin") }); await tools.shop_form({ a: "x&y" })`);
  expect(service.seen.map(({ url, headers, body }) => `${url} ${headers["content-type"]} ${body}`)).toEqual([
    "/list application/json [1]",
    '/users/old application/json {"id":"new"}',
    "/raw application/octet-stream bytes",
    "/form application/x-www-form-urlencoded a=x%26y",
  ]);
});

test("operations are chosen by id, by method and path, or by tag", async () => {
  const { declare, names } = await withApi(SHOP, { operations: ["order.create", "GET /status"] });
  expect(await names()).toBe("Value:\nshop_order_create shop_GET_status");
  await declare(SHOP, { tags: ["orders"] });
  expect(await names()).toBe("Value:\nshop_list_orders shop_order_create");
  await expect(declare(SHOP, { operations: ["list-order"] })).rejects.toThrow(/no operation.*list-orders/);
});

test("bind fixes an argument wherever it is, and names the operations that it does not confine", async () => {
  const { digest, last, warnings } = await withApi(SHOP, {}, { bind: { customer: "c_1" } });
  expect(warnings).toMatchObject([
    { message: expect.stringContaining("Nothing is fixed for shop_GET_status") },
  ]);
  expect(await digest('await tools.shop_list_orders({ customer: "c_2" })')).toContain("is fixed");
  await digest("await tools.shop_list_orders()");
  expect(last().url).toBe("/customers/c_1/orders");
});

test("bind fixes a field of a body that is one argument", async () => {
  const order = { properties: { customer: STRING, cents: { type: "integer" } }, required: ["customer"] };
  const post = (operationId: string, schema: object) => ({
    post: { operationId, requestBody: content(schema) },
  });
  const document = documentOf({
    "/customers/{customer}": post("clash", order),
    "/one": post("one", { oneOf: [order, STRING] }),
    "/many": post("many", { type: "array", items: order }),
  });
  const { digest, service, warnings } = await withApi(document, {}, { bind: { customer: "c_1" } });
  expect(warnings).toEqual([]);
  for (const call of ["clash({ body: OTHER })", "one({ body: OTHER })", "many({ body: [{}, OTHER] })"]) {
    const code = `await tools.shop_${call.replace("OTHER", '{ customer: "c_2" }')}`;
    expect(await digest(code)).toMatch(/"body\.(1\.)?customer" is fixed/);
  }
  await digest(`await tools.shop_clash({ body: { cents: 1 } }); await tools.shop_one();
    await tools.shop_many({ body: [{ customer: "c_1" }, {}] })`);
  expect(service.seen.map(({ url, body }) => [url, JSON.parse(String(body))])).toEqual([
    ["/customers/c_1", { cents: 1, customer: "c_1" }],
    ["/one", { customer: "c_1" }],
    ["/many", [{ customer: "c_1" }, { customer: "c_1" }]],
  ]);
});

test("an object that is spread over the query cannot stand in for a bound parameter", async () => {
  const parameters = ["customer", "filter"].map((name) => ({ name, in: "query" }));
  const document = documentOf({ "/orders": { get: { operationId: "list", parameters } } });
  const { digest, service } = await withApi(document, {}, { bind: { customer: "c_1" } });
  expect(await digest('await tools.shop_list({ filter: { customer: "c_2" } })')).toContain("Leave it out");
  await digest("await tools.shop_list({ filter: { open: true } })");
  expect(service.seen.map(({ url }) => url)).toEqual(["/orders?open=true&customer=c_1"]);
});

test("approve_writes holds the writes, and lets the reads pass", async () => {
  const { turn, service } = await withApi(SHOP, { approve_writes: true });
  const { interrupts } = await turn(
    'await tools.shop_GET_status(); await tools.shop_order_create({ customer: "c", cents: 1 })',
  );
  expect(interrupts).toMatchObject([{ kind: "approval", tool: "shop_order_create" }]);
  expect(service.seen.map(({ url }) => url)).toEqual(["/status"]);
});

test("a URL is read when the agent is added and never again, and its servers may be relative", async () => {
  const { declare, digest, service } = await withApi(SHOP, {}, {}, (_, response) => json(response, SHOP));
  await declare(`${service.url}/docs/openapi.json`, { base_url: undefined });
  await digest("await tools.shop_GET_status(); 1");
  expect(service.seen.map(({ url }) => url)).toEqual(["/docs/openapi.json", "/v2/status"]);
});

test("a path is read beside the definition, by the command line only, and a change of it is an update", async () => {
  const openapi = { document: "api/shop.yaml", base_url: "https://example.com" };
  const definition = stringify({ name: "a", tools: [{ name: "shop", type: "openapi", openapi }] });
  const home = tempFolder();
  const add = async (document: string) => {
    const folder = tempFolder({ "agent.yaml": definition, "api/shop.yaml": document });
    return (await cli(["agent", "add", join(folder, "agent.yaml")], { home })).stdout;
  };
  expect(await add(stringify(SHOP))).toBe("a: added\n");
  expect(await add(`\uFEFF${stringify(SHOP).replaceAll("\n", "\r\n")}`)).toBe("a: unchanged\n");
  expect(await add(stringify(SHOP).replace("/status", "/health"))).toBe("a: updated\n");
  await expect((await served()).client.agents.add(definition)).rejects.toThrow("Give a URL, or the document");
});

test("a document that cannot be used is a fault that names the cause", async () => {
  const { declare } = await withApi(SHOP);
  const taking = (schema: object) => documentOf({ "/": { post: { requestBody: content(schema) } } });
  for (const [document, cause] of [
    [{ swagger: "2.0" }, "Swagger 2"],
    [documentOf({}), "no operation"],
    [taking({ $ref: "other.yaml#/Order" }), "Bundle it into one file"],
    [taking(ORDER), "names nothing"],
    [{ ...taking({ $ref: "#/a" }), a: { $ref: "#/a" } }, "in a circle"],
  ] as const) {
    await expect(declare(document)).rejects.toThrow(cause);
  }
  await expect(declare(SHOP, { base_url: undefined })).rejects.toThrow("Give base_url");
});

test("the server's own document gives tools that work against it", async () => {
  const target = await served();
  const { host } = new URL(target.url);
  const { add, digest, runtime } = await openAgents({ config: { network: { allow: [host] } } });
  await runtime.secrets.set("token", await target.token("run"), { hosts: [host] });
  await target.deploy({
    "programs/twice@v1.ts": "/** Doubles. */\nexport const main = (n: number) => 2 * n;",
  });
  const { body: document } = await target.call("GET /openapi.json");
  const openapi = { document, base_url: target.url, auth: { type: "bearer", secret: "token" } };
  await add({ tools: [{ name: "rt", type: "openapi", openapi }] });
  const method = `rt_${document.paths["/run"].post.operationId}`;
  expect(await digest(`(await tools.${method}({ spec: "twice@v1", args: 21 })).value`)).toContain("42");
});
