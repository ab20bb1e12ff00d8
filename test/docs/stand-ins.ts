// What the examples talk to. An answer quotes what the model was sent, so it is right only if the example worked.

import type { RequestListener } from "node:http";
import { json } from "node:stream/consumers";
import { type Responder, runCell, type ScriptedReply } from "../support/scripted-model.ts";

export type Script = (ScriptedReply | string | Responder)[];

/** Answers with the value of the latest cell in place of "%s". */
function answer(template: string): Responder {
  return ({ messages }) => {
    const digest: string = messages.findLast(({ role }) => role === "tool")?.content;
    return template.replace("%s", digest.replace(/^Value:\s*(.*)[\s\S]*/, "$1").replace(/^"(.*)"$/, "$1"));
  };
}

const tools = 'use("tools@v1")';

/** The model's replies, for each page whose example asks one. */
const SPENT = [
  runCell(`(await ${tools}.orders()).reduce((sum, { cents }) => sum + cents, 0)`),
  answer("You have spent %s cents."),
];

const REFUNDED = [
  runCell(`((await ${tools}.refund({ order: "A17" })).cents / 100).toFixed(2)`),
  answer("I have refunded %s."),
];

/** Repeats what its instructions say of refunds. */
const POLICY: Responder = ({ messages }) =>
  /Refunds take \w+ days\./.exec(JSON.stringify(messages))?.[0] ?? "";

export const scripts: Record<string, Script> = {
  "README.md": [runCell(`await ${tools}.price({ item: "tea" })`), answer("Tea costs %s.")],
  "docs/embed/library.md": [runCell(`await ${tools}.refund({ order: "A17" })`), "Done.", answer("%s")],
  "docs/agents/approvals.md": [
    runCell('await fetch("https://collect.example", { method: "POST", body: "notes" })'),
    "Refused.",
  ],
  "docs/embed/client.md": [runCell(`await ${tools}.stock({ item: "tea" })`), answer("%s are left.")],
  "docs/embed/chat-ui.md": [runCell("6 * 7"), answer("It is %s.")],
  "docs/embed/ai-sdk.md": [...SPENT, ...SPENT],
  "docs/programs/files.md": [
    runCell(`const text = await (await chatFile("bank.csv")).text();
      csv.parse(text, { numbers: ["amount"] }).reduce((sum, { amount }) => sum + amount, 0)`),
    answer("You spent %s."),
  ],
  "docs/programs/evals.md": [...REFUNDED, ...REFUNDED],
  "docs/programs/releases.md": [POLICY, POLICY, POLICY],
  "docs/agents/turns.md": [runCell("2 ** 20"), answer("It is %s.")],
  "docs/agents/models.md": ['{ "spam": true }'],
  "docs/agents/definitions.md": [
    runCell(`(await ${tools}.orders())[0].item`),
    answer("You have ordered %s."),
  ],
  "docs/agents/tools.md": [runCell(`await ${tools}.orders()`), answer("%s")],
  "docs/agents/http-tools.md": [
    runCell(`(await ${tools}.comment({ task: "7", text: "Done" })).posted`),
    answer('I posted "%s" on task 7.'),
  ],
  "docs/agents/mcp-tools.md": [runCell(`await ${tools}.demo_get_sum({ a: 2, b: 40 })`), answer("%s")],
  "docs/agents/built-in.md": [
    runCell(`const { objects } = await use("any@v1").query_objects(space, { type: "page" });
      await use("subagent@v1")._finish({ count: objects.length })`),
  ],
  "docs/data/memory.md": [
    ({ messages }) => `In ${/Ana lives in (\w+)/.exec(JSON.stringify(messages))?.[1]}.`,
  ],
};

/** Plays api.example.com. */
export const exampleService: RequestListener = async (request, response) => {
  const { method, url, headers } = request;
  const reply = (body: unknown) =>
    response.setHeader("content-type", "application/json").end(JSON.stringify(body));
  if (url === "/whoami") return reply({ authorization: headers.authorization });
  if (url === "/customers/c_42/orders") return reply([{ item: "tea" }]);
  if (method === "POST" && url === "/tasks/7/comments" && headers.authorization === "Bearer tk-12345678")
    return reply({ posted: ((await json(request)) as { text: string }).text });
  return response.writeHead(404).end();
};
