// Definitions that are valid YAML, and do not say what their author meant.

import { expect, test } from "vitest";
import { open } from "../support/open.ts";

const tool = (keys: string): string => `tools:\n  - name: t\n    type: client\n    ${keys}`;
const field = (schema: string): string => tool(`input_schema: { properties: { amount: ${schema} } }`);

test.each([
  ["instructions: Post in #support, and never refund over 50", 2, 'ends before "#support,"'],
  ["description: !env ABOUT", 2, "The tag !env means nothing"],
  [tool("bind:\n      customer: {{context.customer}}"), 6, "starts with {{ needs quotes"],
  [field("{ type: number, description: In cents, never euros }"), 5, '"never euros" is read as a key'],
  [tool("input_schema: { amount: { type: number } }"), 5, 'put it under "properties"'],
  [field("{ type: number, max: 50 }"), 5, 'Write "maximum"'],
  [field("{ type: array, items: { type: string, max_length: 5 } }"), 5, 'Write "maxLength"'],
  [field('{ type: number, maximum: "1,500" }'), 5, "in digits"],
])("%j is refused at line %i", async (text, line, message) => {
  const { runtime } = await open();
  await expect(runtime.agents.add(`name: a\n${text}`)).rejects.toMatchObject({
    faults: [{ line, message: expect.stringContaining(message) }],
  });
});

test("leading zeros, merge keys, comments and fields that are named like keywords are read as meant", async () => {
  const { runtime } = await open();
  const schema =
    "{ properties: { type: { type: string }, max: &text { type: string }, zip: { <<: *text } } }";
  await runtime.agents.add(
    `name: a #mine\ndescription: Looks up codes # a comment\n${tool(`bind: { zip: 01067 }\n    input_schema: ${schema}`)}`,
  );
  expect((await runtime.agents.get("a")).definition).toMatchObject({
    description: "Looks up codes",
    tools: [{ bind: { zip: "01067" }, input_schema: { properties: { zip: { type: "string" } } } }],
  });
});

test.each([
  "dependencies: { type: [size] }",
  "dependentRequired: { type: [size] }",
  "dependentSchemas: { type: { required: [size] } }",
])('a schema may have "%s"', async (keyword) => {
  const { runtime } = await open();
  const schema = `input_schema: { properties: { type: { type: string }, size: {} }, ${keyword} }`;
  expect((await runtime.agents.add(`name: a\n${tool(schema)}`)).change).toBe("added");
});
