import { expect, test } from "vitest";
import { runCell, scriptedModel } from "../support/scripted-model.ts";
import { clocked } from "./clocked.ts";

test("a change whose firing fails is told of at once, since it does not come again", async () => {
  const { value, create, pass, posts } = await clocked();
  await create({ name: "watch", on: {}, program: "fail@v1", chat: "news" });
  await value('await any.create_object(space, { name: "Order 7" })');
  await pass();
  await pass();
  expect(await posts("news")).toEqual([expect.stringMatching(/"watch" failed.*is not handled: no luck/)]);
});

test("changes that do not fit in a prompt all reach its cells", async () => {
  const model = await scriptedModel(({ messages }) => {
    const { role, content } = messages.at(-1) as (typeof messages)[number];
    if (role === "tool") return content as string;
    const [name] = /run_\w+\.json/.exec(JSON.stringify(content)) ?? [];
    return runCell(`JSON.parse(await (await chatFile("${name}")).text()).changes.length`);
  });
  const { value, create, pass, posts } = await clocked({ config: model.config });
  await create({ on: {}, prompt: "Tag them.", chat: "news" });
  await value('await any.batch(space, Array(100).fill({ op: "create", name: "long ".repeat(40) }))');
  await pass();
  expect(await posts("news")).toEqual(["Value:\n100"]);
});
