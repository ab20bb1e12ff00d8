import { expect, test } from "vitest";
import type { Handler } from "../network/server.ts";
import { json, KEY, openWithService } from "./service.ts";

/** The agent has the one tool `api`. `call.url` is a path on the service. */
async function withCall(call: any, entry: object = {}, handler?: Handler) {
  const opened = await openWithService(handler);
  const declare = (call: any, entry: object = {}) =>
    opened.add({
      tools: [{ name: "api", type: "call", call: { ...call, url: opened.service.url + call.url }, ...entry }],
    });
  await declare(call, entry);
  return { ...opened, declare };
}

test("each value is encoded for the path, the query, the header or the body where it lands", async () => {
  const url = "/p/{{context.project}}/t/{id}?in={{context.project}}&q={q}&tag={tags}&gone={gone}";
  const headers = { "X-Project": "{{context.project}}", "X-Note": "n {note}", "X-Gone": "{gone}" };
  const { digest, last } = await withCall({ method: "post", url, headers });
  const input = { id: "a/b?c#{q}", q: "1+1=2&é", tags: ["x", "y"], note: 7, text: '"{{context.project}}"' };
  await digest(`await tools.api(${JSON.stringify(input)})`, { context: { project: "R&D/{id}" } });
  expect(last().url).toBe(
    "/p/R%26D%2F%7Bid%7D/t/a%2Fb%3Fc%23%7Bq%7D?in=R%26D%2F%7Bid%7D&q=1%2B1%3D2%26%C3%A9&tag=x&tag=y",
  );
  expect(last().headers).toMatchObject({ "x-project": "R&D/{id}", "x-note": "n 7" });
  expect(last().headers).not.toHaveProperty("x-gone");
  expect(JSON.parse(last().body.toString())).toEqual({ text: '"R&D/{id}"' });
});

test("a GET sends its other arguments in the query, but none that the URL fixes", async () => {
  const { digest, last } = await withCall({ url: "/orders?owner=me" });
  await digest("await tools.api({ ids: [1, 2], filter: { min: 3 }, none: null, open: true })");
  expect(last().url).toBe("/orders?owner=me&ids=1&ids=2&filter%5Bmin%5D=3&open=true");
  expect(await digest('await tools.api({ Owner: "you" })')).toContain('"Owner" is fixed');
});

test("a value that cannot stand in its place is refused, and nothing is sent", async () => {
  const { digest, service } = await withCall({ url: "/o/{id}", headers: { "X-Note": "{note}" } });
  expect(await digest('await tools.api({ id: ".." })')).toContain('{id} cannot be ".."');
  expect(await digest('await tools.api({ id: "" })')).toContain('{id} cannot be ""');
  expect(await digest("await tools.api()")).toContain('required property "id"');
  expect(await digest('await tools.api({ id: 1, note: "a\\nb" })')).toContain("x-note holds one line");
  expect(service.seen).toEqual([]);
});

test("a context value may be a part of the host, and no more than that", async () => {
  const { add, digest, service } = await openWithService();
  await add({ tools: [{ name: "api", type: "http", http: { url: "http://{{context.at}}/x" } }] });
  expect(await digest("await tools.api()", { context: { at: `${service.host}/y?` } })).toContain(
    "no part of",
  );
  expect(await digest("await tools.api()")).toContain('needs the context variable "at"');
  await digest("await tools.api()", { context: { at: service.host } });
  expect(service.seen.map(({ url }) => url)).toEqual(["/x"]);
});

test("a schema takes only the arguments that it lists, so nothing stands beside a bound one", async () => {
  const input_schema = { properties: { order: { type: "string" }, customer: { type: "string" } } };
  const entry = { input_schema, bind: { customer: "{{context.id}}" } };
  const { digest, service } = await withCall({ method: "POST", url: "/refunds" }, entry);
  const options = { context: { id: "c_1" } };
  expect(await digest('await tools.api({ Customer: "c_2" })', options)).toContain("is not allowed");
  await digest('await tools.api({ order: "17" })', options);
  expect(service.seen.map(({ body }) => `${body}`)).toEqual(['{"order":"17","customer":"c_1"}']);
});

test("bearer, API-key and basic auth come from a secret, which a reply cannot show", async () => {
  const echo: Handler = ({ headers, url }, response) => json(response, { headers, url });
  const { declare, digest, last, model } = await withCall({ url: "/" }, {}, echo);
  const basic = Buffer.from(`ann:${KEY}`).toString("base64");
  for (const [auth, sent] of [
    [{ type: "bearer" }, { headers: { authorization: `Bearer ${KEY}` } }],
    [{ type: "api_key" }, { headers: { "x-api-key": KEY } }],
    [{ type: "api_key", header: "X-Token" }, { headers: { "x-token": KEY } }],
    [{ type: "query", name: "k" }, { url: `/?k=${KEY}` }],
    [{ type: "basic", username: "ann" }, { headers: { authorization: `Basic ${basic}` } }],
  ] as const) {
    await declare({ url: "/", auth: { ...auth, secret: "key" } });
    expect(await digest("await tools.api()")).toContain("user-agent");
    expect(last()).toMatchObject(sent);
  }
  expect(JSON.stringify(model.requests)).not.toMatch(new RegExp(`${KEY}|${basic}`));
});

test("a body may be a form, or multipart with files", async () => {
  const { declare, digest, last } = await withCall({ method: "POST", url: "/", body: "form" });
  await digest('await tools.api({ a: "x y&", items: [{ n: 1 }] })');
  expect(`${last().body}`).toBe("a=x%20y%26&items%5B0%5D%5Bn%5D=1");
  const upload = 'await tools.api({ title: "é", doc: new File(["hello"], "a.txt") })';
  expect(await digest(upload)).toContain("cannot be sent here");
  await declare({ method: "POST", url: "/", body: "multipart" });
  await digest(upload);
  const headers = { "content-type": last().headers["content-type"] as string };
  const form = await new Response(new Uint8Array(last().body), { headers }).formData();
  const doc = form.get("doc") as File;
  expect([form.get("title"), doc.name, await doc.text()]).toEqual(["é", "a.txt", "hello"]);
});

test("the result is data, text, null or a file, and a long id keeps its digits", async () => {
  const replies: Record<string, [string, Buffer | string]> = {
    "/json": ["application/vnd.api+json", '\uFEFF{"id":9007199254740993,"s":"9007199254740993","n":1.5}'],
    "/text": ["text/csv; charset=iso-8859-1", Buffer.from("café", "latin1")],
    "/none": ["application/json", ""],
    "/a.pdf": ["application/pdf", "%PDF-"],
  };
  const { digest } = await withCall({ url: "/{what}" }, {}, ({ url }, response) => {
    const [type, body] = replies[url] as [string, Buffer];
    response.writeHead(200, { "content-type": type }).end(body);
  });
  const code = `const [a, b, c, d] = await Promise.all(["json", "text", "none", "a.pdf"].map((what) => tools.api({ what })));
    [a.id, a.s, a.n + 1, b, String(c), d.name, await d.text()].join()`;
  expect(await digest(code)).toContain("9007199254740993,9007199254740993,2.5,café,null,a.pdf,%PDF-");
});

test("a failure throws with its status and body, unless the full response is asked for", async () => {
  const { declare, digest } = await withCall({ url: "/{{context.who}}" }, {}, ({ url }, response) => {
    response.setHeader("retry-after", "30");
    json(response, { error: `Slow down, ${url}` }, 429);
  });
  expect(await digest("await tools.api()", { context: { who: "cus_77" } })).toContain(
    'status 429 Too Many Requests. Retry-After: 30. {"error":"Slow down, /{{context.who}}"}',
  );
  await declare({ url: "/", response: "full" });
  const code = 'const r = await tools.api(); [r.status, r.headers["retry-after"], r.body.error].join()';
  expect(await digest(code)).toContain("429,30,Slow down, /");
});

test("a write follows no redirect, and each call has its own idempotency key", async () => {
  const call = { method: "POST", url: "/old", idempotency_key: "Idempotency-Key" };
  const { digest, service } = await withCall(call, {}, (_, response) =>
    response.writeHead(301, { location: "/new" }).end(),
  );
  expect(await digest("await tools.api().catch(() => tools.api())")).toContain("redirects to /new");
  expect(service.seen.map(({ url }) => url)).toEqual(["/old", "/old"]);
  expect(new Set(service.seen.map(({ headers }) => headers["idempotency-key"])).size).toBe(2);
});

test("a call keeps the address rules", async () => {
  const { serve } = await import("../network/server.ts");
  const [{ add, digest }, other] = await Promise.all([openWithService(), serve()]);
  await add({ tools: [{ name: "api", type: "call", call: { url: other.url } }] });
  expect(await digest("await tools.api()")).toContain("network.allow");
  expect(other.seen).toEqual([]);
});

test("a mistake in a template is a fault that names its key", async () => {
  const { add, declare } = await withCall({ url: "/" });
  await expect(declare({ url: "/{{order}}" })).rejects.toThrow(/call\.url: \{\{order\}\} is no placeholder/);
  await expect(declare({ url: "/{ordr}" }, { input_schema: { properties: { order: {} } } })).rejects.toThrow(
    "{ordr} is not in input_schema, which has: order",
  );
  const bare = (call?: object) => add({ tools: [{ name: "api", type: "call", call }] });
  await expect(bare({ url: "https://{host}/" })).rejects.toThrow("no argument in the host");
  await expect(bare({ url: "example.com/x" })).rejects.toThrow("starts with https://");
  await expect(bare()).rejects.toThrow('expected "call"');
});
