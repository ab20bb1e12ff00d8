// `npm run stress` sets ANYRT_CUSTOMERS to 1,000.

import pLimit from "p-limit";
import { expect, test } from "vitest";
import { serve } from "../network/server.ts";
import { okValue } from "../support/open.ts";
import { running, servedAgents } from "./served.ts";

const CUSTOMERS = Number(process.env.ANYRT_CUSTOMERS ?? 4);
const AT_ONCE = 8;

const markOf = (number: number) => `private${number}x`;
const marksIn = (seen: unknown) => [...new Set(JSON.stringify(seen).match(/private\d+x/g))];

function forEach<Item, Result>(items: Item[], work: (item: Item, index: number) => Promise<Result>) {
  const limit = pLimit(AT_ONCE);
  return Promise.all(items.map((item, index) => limit(work, item, index)));
}

test(`of ${CUSTOMERS} customers, none sees another's data or sends another's key, by a route, a tool, a search or a trace`, {
  timeout: 60_000 + 3000 * CUSTOMERS,
}, async () => {
  const inputSchema = { type: "object", properties: { customer: { type: "string" } } } as const;
  const account = { inputSchema, execute: ({ customer }: any) => `The account of ${markOf(customer)}` };
  const crm = await serve(({ headers }, response) => response.end(headers.authorization));
  const config = { network: { allow: [crm.host] } };
  const { client, clientOf, call, token, model } = await servedAgents({ tools: { account }, config });
  const hosts = [crm.host];
  for (const name of ["crm_key", "own_key", "owners_key"])
    await client.secrets.set(name, "key-of-the-owner", { hosts });
  const auth = { type: "bearer", secret: "crm_key" };
  await client.agents.add({
    name: "a",
    programs: ["any@v1"],
    spaces: "*",
    context: [{ name: "id", required: true }],
    tools: [
      { name: "account", type: "host", bind: { customer: "{{context.id}}" } },
      { name: "crm", type: "call", call: { method: "POST", url: `${crm.url}/{{context.id}}`, auth } },
    ],
  });

  // Chats, kernels and objects have the same names for all, and only their content differs.
  const customers = await forEach([...Array(CUSTOMERS).keys()], async (number) => {
    const [space, mark] = [`c${number}`, markOf(number)];
    const secret = await token("run", space);
    const own = clientOf(secret);
    // Every third has no keys of their own.
    for (const name of number % 3 === 0 ? [] : ["crm_key", "own_key"])
      await client.workspace(space).secrets.set(name, `key-of-${number}:${name}`, { hosts });
    const file = await own.upload(new File([mark], "invoice.txt"));
    const [object] = await own.spaces.change(space, [{ op: "create", name: "Invoice", markdown: mark }]);
    const terms = { name: space, scope: "run", workspace: space, agent: "a", share: true } as const;
    const chatting = clientOf((await client.tokens.create({ ...terms, context: { id: number } })).token);
    const turn = await chatting.ask(
      running(`globalThis.kept = await tools.account(); await tools.memory_set("note", kept); kept`),
      { chat: "talk" },
    );
    expect(marksIn(okValue(turn))).toEqual([mark]);
    return { space, mark, secret, own, chatting, file, objectId: object!.id, runId: turn.runId };
  });

  await forEach(customers, async ({ space, mark, secret, own, chatting, runId }, number) => {
    const other = customers[(number + 1) % CUSTOMERS]!;
    const looking = `const any = use("any@v1");
      const tried = (call) => call.catch((error) => error.code);
      console.log(await tools.crm(), kept, await tools.memory_getall(), await any.search(space, "invoice"), await any.chat_messages(space, "talk"));
      [await tried(any.search("${other.space}", "invoice")), await tried(any.get_object(space, "${other.objectId}")), (await any.list_spaces()).filter(({ readOnly }) => !readOnly).map(({ name }) => name)].join()`;
    const turn = await chatting.ask(running(looking), { chat: "talk" });
    expect(marksIn(okValue(turn))).toEqual([mark]);
    expect(okValue(turn).text).toMatch(new RegExp(`space_not_found,object_not_found,${space}$`, "m"));

    const fetching = `await Promise.all(["own_key", "owners_key", "${other.space}/own_key"].map((secret) =>
      fetch("${crm.url}/${number}", { auth: { type: "bearer", secret } }).then((it) => it.text(), (error) => error.code)))`;
    expect(okValue(await (await own.kernel()).runCell(fetching))).toEqual([
      number % 3 === 0 ? "secret_missing" : "Bearer [secret:own_key]",
      "secret_missing",
      "invalid_input",
    ]);

    const send = (route: string, body?: object) => call(route, body, { token: secret });
    for (const [route, body] of [
      ["GET /chats/talk"],
      [`GET /runs/${runId}`],
      [`GET /runs/${turn.runId}/export`],
      [`POST /spaces/${space}/search`, { query: "invoice" }],
      [`POST /spaces/${space}/query`, { markdown: true }],
    ] as [string, object?][]) {
      const reply = await send(route, body);
      expect([reply.status, marksIn(reply.body)], route).toEqual([200, [mark]]);
    }
    expect([
      (await own.runs()).length,
      (await own.workspaces()).length,
      (await own.chats.list()).length,
    ]).toEqual([3, 1, 1]);
    for (const route of [
      `GET /runs/${other.runId}`,
      `GET /runs/${other.runId}/export`,
      `GET /files/${other.file.hash}`,
      `GET /spaces/${other.space}/objects/${other.objectId}`,
      `GET /chats/talk?workspace=${other.space}`,
    ]) {
      const reply = await send(route);
      expect([[403, 404].includes(reply.status), marksIn(reply.body)], route).toEqual([true, []]);
    }
  });
  const expected = customers.flatMap((_, number) =>
    number % 3 === 0
      ? [`POST /${number} Bearer key-of-the-owner`]
      : [`POST /${number} Bearer key-of-${number}:crm_key`, `GET /${number} Bearer key-of-${number}:own_key`],
  );
  expect(
    crm.seen.map(({ method, url, headers }) => `${method} ${url} ${headers.authorization}`).sort(),
  ).toEqual(expected.sort());
  expect(JSON.stringify(model.requests)).not.toContain("key-of-");
  expect(model.requests.filter((request) => marksIn(request).length > 1)).toEqual([]);
});
