import { expect, test } from "vitest";
import { openWithService } from "./service.ts";

const HOLE = "{{context.customer}}";
const APP =
  "/** Greets. */\nexport function main(who: string, setup: { id?: string }) { return who + setup.id; }";
const document = { openapi: "3.1.0", paths: { "/": { post: { operationId: "post" } } } };
const app = { program: "greet@v1" };

/** By the path of the placeholder in the entry. */
const ENTRIES: Record<string, (url: string) => object> = {
  "call.url": (url) => ({ type: "call", call: { method: "POST", url: `${url}/customers/${HOLE}/refunds` } }),
  "http.url": (url) => ({ type: "http", http: { url: `${url}/?customer=${HOLE}` } }),
  "call.headers.x-id": (url) => ({ type: "call", call: { url, headers: { "x-id": HOLE } } }),
  "openapi.base_url": (url) => ({ type: "openapi", openapi: { document, base_url: `${url}/${HOLE}` } }),
  "openapi.headers.x-id": (url) => ({
    type: "openapi",
    openapi: { document, base_url: url, headers: { "x-id": HOLE } },
  }),
  "hook.url": (url) => ({ type: "hook", hook: { url: `${url}/${HOLE}` } }),
  "hook.headers.x-id": (url) => ({ type: "hook", hook: { url, headers: { "x-id": HOLE } } }),
  "app.setup.id": () => ({ type: "app", app: { ...app, setup: { id: HOLE } } }),
  "app.default_inputs.who": () => ({ type: "app", app: { ...app, default_inputs: { who: HOLE } } }),
  "bind.ids.0": (url) => ({ type: "call", bind: { ids: [HOLE] }, call: { url } }),
};

test.each(Object.keys(ENTRIES))(
  "a placeholder in %s with no value fails the call, before its approval",
  async (path) => {
    const { add, digest, turn, deploy, service } = await openWithService();
    await deploy({ "programs/greet@v1.ts": APP });
    const tools = [{ name: "t", require_approval: true, ...ENTRIES[path]!(service.url) }];
    const { warnings } = await add({ context: [{ name: "customer_id" }], tools });
    expect(warnings.map(({ message }) => message)).toEqual([
      expect.stringContaining(
        `tools.0.${path}: "customer" is not declared under context, which has: customer_id`,
      ),
    ]);
    expect((await add({ context: [{ name: "customer" }], tools })).warnings).toEqual([]);

    const method = path.startsWith("openapi") ? "t_post" : "t";
    const call = `await tools.${method}(${path === "app.setup.id" ? '{ who: "Ann" }' : ""})`;
    expect(await digest(call, { context: { customer_id: "c1" } })).toContain(
      'needs the context variable "customer"',
    );
    expect(service.seen).toEqual([]);
    expect((await turn(call, { chat: "other", context: { customer: "c1" } })).status).toBe("suspended");
  },
);

test("in a cell's arguments an unknown placeholder stays as written", async () => {
  const { add, digest, service, last } = await openWithService();
  await add({ tools: [{ name: "t", type: "call", call: { method: "POST", url: `${service.url}/{to}` } }] });
  await digest(`await tools.t({ to: "${HOLE}" })`);
  expect(decodeURIComponent(last().url)).toBe(`/${HOLE}`);
});

test("a placeholder under auth, where nothing fills it, is a fault", async () => {
  const { add, service } = await openWithService();
  const call = { url: service.url, auth: { type: "basic", secret: "key", username: HOLE } };
  await expect(add({ tools: [{ name: "t", type: "call", call }] })).rejects.toThrow(
    "call.auth.username: Context is not filled in under auth",
  );
});

test.each(["{{contxt.customer}}", "{{ customer }}"])("%s in bind or setup is a fault", async (id) => {
  const { add, deploy, service } = await openWithService();
  await deploy({ "programs/greet@v1.ts": APP });
  const bound = (id: string) => ({ name: "t", type: "call", bind: { id }, call: { url: service.url } });
  await expect(add({ tools: [bound(id)] })).rejects.toThrow(`bind.id: ${id} is no placeholder`);
  await expect(add({ tools: [{ name: "t", type: "app", app: { ...app, setup: { id } } }] })).rejects.toThrow(
    `app.setup.id: ${id} is no placeholder`,
  );
  expect((await add({ tools: [bound(`Dear ${id},`)] })).warnings).toEqual([]);
});
