import { expect, test } from "vitest";
import { served } from "./served.ts";

test("a query parameter that a route does not know is refused, with the right one, and nothing runs", async () => {
  const { call, runtime } = await served();
  const refusal = async (query: string) => (await call(`POST /cells?${query}`, { code: "1" })).body.error;
  expect(await refusal("space=acme")).toEqual({
    code: "invalid_argument",
    message: 'Wrong query. POST /cells has no parameter "space". It takes: workspace.',
  });
  expect((await refusal("kernel=k")).message).toContain("belongs in the JSON body");
  expect((await refusal("workspace=a&workspace=b")).message).toContain("given twice");
  expect((await call("GET /runs?limt=1")).body.error.message).toContain("It takes: limit");
  expect(await runtime.runs()).toEqual([]);
});

test("every route that needs a token refuses one, and knows each parameter that it documents", async () => {
  const { call } = await served();
  const { paths } = (await call("GET /openapi.json")).body;
  let checked = 0;
  for (const [path, operations] of Object.entries<any>(paths)) {
    for (const [method, { security, parameters }] of Object.entries<any>(operations)) {
      if (security.length === 0) continue;
      const route = `${method.toUpperCase()} ${path.replace(/\{\w+\}/g, "x")}`;
      const { status, body } = await call(`${route}?nonsense=1`);
      expect([route, status]).toEqual([route, 400]);
      for (const { name } of parameters.filter((parameter: any) => parameter.in === "query"))
        expect(body.error.message.split("It takes:")[1]).toContain(name);
      checked += 1;
    }
  }
  expect(checked).toBeGreaterThan(50);
});

test("a query that a third party chooses is let through", async () => {
  const { call, client } = await served();
  await client.triggers.create({ name: "in", on: "webhook", program: "remind@v1", args: { text: "Hi" } });
  const { path } = await client.triggers.newPath("in");
  expect((await call(`POST ${path}?source=shop`, {}, { token: null })).status).toBeLessThan(300);
  expect((await call("GET /health?probe=1", undefined, { token: null })).status).toBe(200);
  expect((await call("GET /mcp?kernel=k")).status).toBe(405);
});
