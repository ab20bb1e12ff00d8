// Plays your own backend: an orders API, and a help desk that takes webhooks. `node shop.mjs` serves it on port 7413.
import { once } from "node:events";
import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Webhook } from "standardwebhooks";

/** Each customer's key opens only their own orders. The desk's key signs webhooks, and is the shop's. */
export const keys = { cus_ada: "example-key-of-ada", cus_ben: "example-key-of-ben" };
export const DESK_KEY = "example-desk-key";

export async function startShop(port, onQuestion) {
  const orders = {
    cus_ada: [
      { id: "A-17", item: "Teapot", status: "damaged", cents: 3400, refundedCents: 0 },
      { id: "A-18", item: "Sencha", status: "lost", cents: 1200, refundedCents: 0 },
      { id: "A-19", item: "Gift card", status: "delivered", cents: 5000, refundedCents: 0 },
    ],
    cus_ben: [{ id: "B-40", item: "Kettle", status: "damaged", cents: 8900, refundedCents: 0 }],
  };

  async function answer(request) {
    if (request.url === "/desk") {
      const signer = new Webhook(Buffer.from(DESK_KEY), { format: "raw" });
      onQuestion(signer.verify(await text(request), request.headers));
      return [202, {}];
    }
    const [, , customer, , id] = request.url.split("/");
    if (!Object.hasOwn(orders, customer)) return [404, { error: "No such customer" }];
    if (request.headers.authorization !== `Bearer ${keys[customer]}`) return [401, { error: "Wrong key" }];
    if (request.method === "GET") return [200, orders[customer]];
    const order = orders[customer].find((each) => each.id === id);
    if (!order) return [404, { error: "No such order" }];
    const { cents } = await json(request);
    if (cents > order.cents - order.refundedCents) return [422, { error: "More than is left to refund" }];
    order.refundedCents += cents;
    return [201, order];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request).catch((error) => [400, { error: error.message }]);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { host: `127.0.0.1:${server.address().port}`, orders, close };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { host } = await startShop(7413, ({ arguments: { customer, question }, callback_url }) => {
    console.log(`About ${customer}: ${question}\n  curl ${callback_url} -d '{"result": "Yes"}'`);
  });
  console.log(`The shop is at http://${host}`);
}
