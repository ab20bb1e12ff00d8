import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { type Handler, serve } from "../network/server.ts";
import { openConnected } from "./servers.ts";

const ID = "725653563933458432";
const FILE = fileURLToPath(new URL("raw-server.mjs", import.meta.url));
const { answer } = (await import(FILE)) as { answer(line: string): string | undefined };
const STREAM = { "content-type": "text/event-stream" };

/** In two chunks, which part inside the first long integer. */
async function sendEvent(response: ServerResponse, reply: string) {
  const event = `id: ${ID}\r\ndata: ${reply}\r\n\r\n`;
  const cut = event.indexOf(ID, 30) + 9;
  response.write(event.slice(0, cut));
  await sleep(5);
  response.write(event.slice(cut));
}

function overHttp(send: (response: ServerResponse, reply: string) => unknown): Handler {
  return ({ method, body }, response) => {
    const reply = method === "POST" ? answer(`${body}`) : undefined;
    return reply ? send(response, reply) : response.writeHead(method === "POST" ? 202 : 405).end();
  };
}

const SERVERS: Record<string, () => Promise<object>> = {
  stdio: async () => ({ command: process.execPath, args: [FILE, "stdio"] }),
  async json() {
    const headers = { "content-type": "application/json" };
    return {
      url: (await serve(overHttp((response, reply) => response.writeHead(200, headers).end(reply)))).url,
    };
  },
  async events() {
    const handler = overHttp((response, reply) =>
      sendEvent(response.writeHead(200, STREAM), reply).then(() => response.end()),
    );
    return { url: (await serve(handler)).url };
  },
  async sse() {
    let stream: ServerResponse;
    const { url } = await serve(({ method, body }, response) => {
      if (method === "GET") {
        stream = response.writeHead(200, STREAM);
        return stream.write(`event: endpoint\ndata: /messages?session=${ID}\n\n`);
      }
      const reply = answer(`${body}`);
      response.writeHead(202).end();
      return reply && sendEvent(stream, reply);
    });
    return { url, type: "sse" };
  },
};

test.each(Object.keys(SERVERS))("a long integer goes bare and comes back whole, over %s", async (kind) => {
  const { run } = await openConnected(await SERVERS[kind]!());
  expect(await run(`await tools.s_echo({ id: "${ID}", name: "${ID}" })`)).toEqual({
    got: { id: ID, name: ID },
    sent: `{"id":${ID},"name":"${ID}"}`,
  });
  expect(await run(`await failure(tools.s_echo({ id: "9${ID}0" }))`)).toMatch(/^invalid_input.*greater than/);
  expect(await run(`await failure(tools.s_echo({ id: ${ID} }))`)).toMatch(/id: .*Give them as text/);
});

test("context in a server's settings is refused, and nothing is sent", async () => {
  const { url, seen } = await serve();
  const { run, report } = await openConnected({ url, headers: { "X-Customer": "{{context.customer}}" } });
  expect(report.warnings[0]?.message).toContain("{{context.customer}} in its settings has no value");
  expect(await run("await failure(tools.s())")).toMatch(/^invalid_config/);
  expect(seen).toEqual([]);
});
