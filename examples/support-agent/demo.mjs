// Two customers' chats, from a backend that embeds the runtime. This script also plays the customers and the staff.
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { openRuntime } from "anyrt";
import { startModel } from "./model.mjs";
import { DESK_KEY, keys, startShop } from "./shop.mjs";

const questions = [];
const shop = await startShop(0, (request) => questions.push(request));
const model = await startModel();
const runtime = await openRuntime({
  home: ":memory:",
  config: { models: { codegen: model.entry }, network: { allow: [shop.host] } },
});

// The model is told the working space's name, so that is not made of the id.
const ada = { id: "cus_ada", name: "Ada", space: "customer-1" };
const ben = { id: "cus_ben", name: "Ben", space: "customer-2" };

const hosts = [shop.host];
await runtime.secrets.set("desk_key", DESK_KEY, { hosts });
for (const { id, space } of [ada, ben])
  await runtime.workspace(space).secrets.set("shop_key", keys[id], { hosts });

const folder = fileURLToPath(new URL(".", import.meta.url));
const definition = await readFile(`${folder}agent.yaml`, "utf8");
await runtime.agents.add(definition.replaceAll("127.0.0.1:7413", shop.host), { folder });

/** The customer comes from your own sign-in, and has a working space that no other can reach. */
async function say(customer, text) {
  console.log(`\n${customer.name}: ${text}`);
  const workspace = await runtime.workspace(customer.space);
  const context = { customer_id: customer.id, first_name: customer.name };
  let result = await workspace.ask(text, { agent: "shop/support", chat: "support", context });
  // With a folder as the home, the staff can answer days later, from another process.
  while (result.status === "suspended") {
    const [interrupt] = result.interrupts;
    result = await (interrupt.kind === "approval" ? decide(interrupt) : answer(questions.shift()));
  }
  console.log(`Agent: ${result.status === "ok" ? result.value.text : result.error.message}`);
}

function decide({ id, tool, input }) {
  const verdict =
    input.reason === "lost" ? { approved: false, reason: "It arrives today." } : { approved: true };
  console.log(`  Staff ${verdict.approved ? "approve" : "refuse"} ${tool}(${JSON.stringify(input)})`);
  return runtime.resolve(id, { ...verdict, by: "the refunds desk" });
}

async function answer({ arguments: { customer, question }, callback_url }) {
  console.log(`  Staff are asked about ${customer}: ${question}`);
  const { runId } = await runtime.deliverCallback(callback_url, { result: "Yes, within 30 days." });
  return runtime.resume(runId);
}

await say(ada, "My teapot is in pieces, and the tea never came.");
await say(ada, "Can I return the gift card?");
await say(ben, "The kettle leaks.");

const refunded = Object.values(shop.orders).flatMap((orders) =>
  orders.filter((order) => order.refundedCents > 0),
);
console.log(
  `\nThe shop has refunded: ${refunded.map(({ id, refundedCents }) => `${id} (${refundedCents})`)}`,
);
const seen = JSON.stringify(model.requests);
console.log(
  `Of their names, ids and keys, the model saw: ${[ada, ben].flatMap(({ name, id }) => [name, id, keys[id]]).filter((each) => seen.includes(each))}`,
);

console.log("\nAda asks to be forgotten.");
await runtime.removeSpace(ada.space);
console.log(`Working spaces left: ${(await runtime.workspaces()).map(({ name }) => name).sort()}`);
console.log(`Turns left: ${(await runtime.runs()).map(({ title }) => title)}`);

await runtime.close();
shop.close();
model.close();
