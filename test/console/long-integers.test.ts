import { expect, test } from "vitest";
import { definitionIn, rewritten } from "../../src/console/agents/definition.ts";
import { describeInBrowser } from "../support/browser.ts";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { field, press, shows, signedIn } from "./signed-in.ts";

const ID = "725653563933458432";

test.each([
  `{ "name": "a", "tools": [{ "name": "t", "type": "client", "bind": { "id": ${ID} } }] }`,
  `name: a\ntools:\n  - { name: t, type: client, bind: { id: ${ID} } }\n`,
])("an edit of an agent keeps a long integer elsewhere in it (%#)", (source) => {
  const edited = rewritten(source, (definition) => ({ ...definition, description: "New." }));
  expect(definitionIn(edited)).toMatchObject({ description: "New.", tools: [{ bind: { id: ID } }] });
});

describeInBrowser("the console's forms", (newPage) => {
  test("a long integer that is typed in keeps its digits", async () => {
    const schema = { type: "object", properties: { order: { type: "integer" } } };
    const code = `await use("tools@v1").widget({ title: "Which?", schema: ${JSON.stringify(schema)} })`;
    const model = await scriptedModel([runCell(code), "Noted."]);
    const { page, client, runtime, visit } = await signedIn(newPage, { config: model.config });
    await runtime.agents.add({ name: "shop" });
    await client.chats.send("c", "Refund it", { agent: "shop" });
    await visit("chats/open/c");
    await field(page, "order").pressSequentially(ID);
    await press(page, "Submit");
    await shows(page.getByRole("main"), "Noted.");
    expect(model.toolResults()).toEqual([expect.stringContaining(ID)]);
  });
});
