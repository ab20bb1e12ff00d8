// Parks a cell for approval in one request, and finishes it in another. Each request is a process of its own.
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { promisify } from "node:util";

const refunds = new Set();
const shop = createServer((request, response) => {
  response.end(JSON.stringify({ refundsMade: refunds.add(request.headers["idempotency-key"]).size }));
});
await once(shop.listen(0, "127.0.0.1"), "listening");
const env = {
  KERNEL_KEY: randomBytes(32).toString("hex"),
  SHOP_URL: `http://127.0.0.1:${shop.address().port}`,
};

const INVOCATION = `
  import { handle } from "${new URL("handler.mjs", import.meta.url)}";
  const request = new Request("http://app/", { method: "POST", body: process.argv[1] });
  console.log(await (await handle(request, process.env)).text());`;

async function post(body) {
  const args = ["--input-type=module", "-e", INVOCATION, JSON.stringify(body)];
  const reply = JSON.parse((await promisify(execFile)(process.execPath, args, { env })).stdout);
  console.log(`${reply.result.digest}\n(The state has ${reply.state.length} characters.)\n`);
  return reply;
}

const { result, state } = await post({
  code: `const cents = [1200, 3400].reduce((sum, each) => sum + each);
    ({ cents, ...(await use("tools@v1").refund({ order: "A-17", cents })) })`,
});
const approval = { state, id: result.interrupts[0].id, approved: true };
await post(approval);
console.log("The same request again:");
await post(approval);
shop.close();
