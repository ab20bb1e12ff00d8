import { expect, test } from "vitest";
import { openWithService } from "./service.ts";

const STRING = { type: "string" };
const body = (schema: object) => ({ required: true, content: { "application/json": { schema } } });
const context = { id: "17" };

/** The agent has one entry `api`, which binds `customer` to 17. */
async function withEntry(entryAt: (url: string) => object) {
  const opened = await openWithService();
  const bind = { customer: "{{context.id}}" };
  await opened.add({ tools: [{ name: "api", bind, ...entryAt(opened.service.url) }] });
  return { ...opened, call: (code: string) => opened.digest(`await tools.${code}`, { context }) };
}

function withOperation(post: object, schemas: object = {}) {
  const paths = { "/c/{customer}": { post: { operationId: "go", ...post } } };
  const document = { openapi: "3.1.0", paths, components: { schemas } };
  return withEntry((base_url) => ({ type: "openapi", openapi: { document, base_url } }));
}

test("bind fixes each parameter of its name, in the path, the query and a header", async () => {
  const parameters = [
    { name: "customer", in: "query", schema: { type: "integer" } },
    { name: "Customer", in: "header", schema: STRING },
    { name: "filter[customer]", in: "query", schema: STRING },
  ];
  const { call, service } = await withOperation({ parameters });
  expect(await call("api_go({ customer_query: 18 })")).toContain("is fixed");
  expect(await call('api_go({ Customer: "18" })')).toContain("is fixed");
  expect(await call('api_go({ "filter[customer]": "18" })')).toContain("is fixed");
  await call("api_go()");
  expect(service.seen).toMatchObject([{ url: "/c/17?customer=17", headers: { customer: "17" } }]);
});

test("a field at any depth cannot have another value, and is filled in where it is required", async () => {
  const line = { $ref: "#/components/schemas/Line" };
  const Line = {
    properties: { customer: { type: "integer" }, parts: { type: "array", items: line } },
    required: ["customer"],
  };
  const properties = {
    line: { anyOf: [line, { type: "null" }] },
    gift: { properties: { customer: STRING } },
  };
  const { call, service } = await withOperation({ requestBody: body({ properties }) }, { Line });
  expect(await call("api_go({ line: { customer: 17, parts: [{ customer: 18 }] } })")).toContain(
    '"line.parts.0.customer" is fixed',
  );
  expect(await call('api_go({ gift: { customer: "18" } })')).toContain('"gift.customer" is fixed');
  await call("api_go({ line: { parts: [{ customer: 17 }, {}] }, gift: {} })");
  expect(service.seen.map(({ body }) => JSON.parse(String(body)))).toEqual([
    { line: { customer: 17, parts: [{ customer: 17 }, { customer: 17 }] }, gift: {} },
  ]);
});

test("a call tool refuses another value in data that its schema leaves open", async () => {
  const input_schema = { properties: { customer: STRING }, additionalProperties: true };
  const { call, service } = await withEntry((url) => ({
    type: "call",
    input_schema,
    call: { method: "POST", url },
  }));
  for (const input of [
    '{ a: [{ b: { customer: "18" } }] }',
    '{ "customer[]": "18" }',
    '{ "a.Customer": 18 }',
  ])
    expect(await call(`api(${input})`)).toContain("is fixed");
  await call('api({ a: { customer: "{{context.id}}", customers: 2 } })');
  expect(service.seen.map(({ body }) => JSON.parse(String(body)))).toEqual([
    { a: { customer: "17", customers: 2 }, customer: "17" },
  ]);
});
