import type { NewToken, RuntimeOptions } from "../../src/index.ts";
import { obedient, recorder } from "../agents/agent.ts";
import { served, testTools } from "../server/served.ts";
import { scriptedModel } from "../support/scripted-model.ts";

export const DESK = {
  name: "desk",
  programs: ["any@v1", "remind@v1"],
  context: [{ name: "customer" }, { name: "page" }, { name: "tone", default: "calm" }],
  tools: [
    { name: "orders", type: "host", bind: { customer: "{{context.customer}}" } },
    { name: "pay", type: "host" },
    { name: "gate", type: "host" },
  ],
};

/** A server with the agent "desk", whose model runs the cell that it is sent. `asked` has the customers of `orders`. */
export async function servedDesk(options: RuntimeOptions = {}) {
  const orders = recorder({ customer: { type: "string" } });
  const { tools, ...gated } = testTools();
  // The line that a firing adds to its prompt is no code.
  const model = await scriptedModel((request) =>
    obedient(JSON.parse(JSON.stringify(request).replace(/\[The trigger [^\]]*\]/g, ""))),
  );
  const opened = await served({
    ...options,
    config: { ...model.config, ...options.config },
    tools: { ...tools, orders: orders.tool },
  });
  const { client, clientOf } = opened;
  await client.agents.add(DESK);

  /** A client with a new token. */
  async function holder(name: string, terms: Partial<NewToken>) {
    return clientOf((await client.tokens.create({ name, scope: "run", ...terms })).token);
  }
  /** The same, for the customer of that name, in the working space of that name. */
  const customer = (name: string, terms: Partial<NewToken> = {}) =>
    holder(name, { workspace: name, agent: "desk", context: { customer: name }, ...terms });
  const asked = () => orders.inputs.map((input) => input.customer);
  return { ...opened, ...gated, holder, customer, asked };
}

export const FORBIDDEN = { status: 403 };
export const YEARLY = "0 0 1 1 *";
