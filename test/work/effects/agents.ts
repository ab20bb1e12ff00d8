import { file, storeFiles } from "./outside.ts";
import type { Family, Row } from "./row.ts";
import { AGENT, scaled, VALUE_BYTES } from "./world.ts";

const LOOP = { grants: ["loop"], scope: { chat: "main" } };
/** What a chat's note may hold. */
const NOTE = "text(Math.min(MOST, 2 ** 20 - 100))";

export const chats: Family = {
  async fill({ seed, runtime }) {
    const files = Array.from({ length: 20 }, (_, n) => new File([`${n}`], `${n}.txt`));
    await runtime.ask("Here.", { chat: "main", files });
    await seed(
      `
      for (let n = 0; n < scaled(400); n++)
        await call("chat.append", { chat: "main", messages: times(100, () => said(text(300))) });
      for (let n = 0; n < 10; n++) await call("chat.append", { chat: "heavy", messages: [said(text(MOST / 2))] });
      for (let n = 0; n < scaled(1000); n++) await call("chat.post", { space, chat: "posts", text: text(100_000) });
      for (let n = 0; n < scaled(1100); n++) await call("chat.post", { space, chat: "c" + n, text: "Hello." });`,
      LOOP,
    );
  },
  rows: [
    { effect: "chat.open", ...LOOP, input: '{ chat: "main", maxChars: MOST }' },
    {
      effect: "chat.open",
      with: "too much",
      ...LOOP,
      input: '{ chat: "heavy", maxChars: 1e15 }',
      error: "too_large",
    },
    {
      effect: "chat.append",
      ...LOOP,
      input: '{ chat: "other", messages: times(100, () => said(text(MOST / 101))) }',
    },
    {
      effect: "chat.save",
      ...LOOP,
      input: '{ chat: "saved", messages: times(100, () => said(text(MOST / 101))), take: "closing" }',
    },
    { effect: "chat.take", ...LOOP, input: '{ chat: "main", isClosing: true }' },
    { effect: "chat.allowance", ...LOOP, input: "text(MOST)" },
    {
      effect: "chat.runCell",
      ...LOOP,
      input:
        '{ chat: "main", callId: "c", digestChars: 1e9, code: "let a = 1 // " + text(Math.min(MOST, 1e6)) }',
    },
    { effect: "chat.variables", ...LOOP, input: '{ chat: "main" }' },
    { effect: "chat.file", scope: { chat: "main" }, input: '{ name: "19.txt" }' },
    {
      effect: "chat.file",
      with: "a long name",
      scope: { chat: "main" },
      input: '{ name: text(MOST, "é") }',
      error: "unknown_file",
    },
    { effect: "chat.list", input: "{ space }" },
    { effect: "chat.read", input: '{ space, chat: "main", limit: 1000 }' },
    {
      effect: "chat.read",
      with: "long messages",
      input: '{ space, chat: "heavy", limit: 1000 }',
      error: "too_large",
    },
    {
      effect: "chat.read",
      with: "long posts",
      input: '{ space, chat: "posts", limit: 1000 }',
      error: "too_large",
    },
    { effect: "chat.post", input: '{ space, chat: "main", text: text(100_000) }' },
    { effect: "subagent.delegate", input: "{ space, task: text(20_000), options: {} }" },
    {
      effect: "subagent.finish",
      scope: { chat: "main", schema: { type: "string" } },
      input: `{ result: ${NOTE} }`,
    },
  ],
};

const ANSWER = "a".repeat(VALUE_BYTES - 100);
/** A cell's fuel ends before it has sent many more. */
const MANY = "{ records: records(scaled(100_000)) }";

const ofAgent: Row[] = [
  { effect: "tools.plan_create", input: "{ steps: times(100, () => text(1000)) }" },
  { effect: "tools.plan_update", input: '{ step: 100, status: "completed" }' },
  { effect: "tools.plan_load", input: "text(MOST)" },
  { effect: "tools.memory_set", input: `{ key: text(200), value: ${NOTE} }` },
  { effect: "tools.memory_get", input: "{ key: text(200) }" },
  { effect: "tools.memory_getall", input: "{}", error: "too_large" },
  { effect: "tools.finish", input: `{ result: ${NOTE} }` },
  { effect: "tools.skill_get", input: '{ skill: "large" }' },
  {
    effect: "tools.widget",
    input:
      '{ title: text(1000), schema: { properties: Object.fromEntries(times(500, (n) => ["p" + n, { type: "string" }])) } }',
    answer: { p1: ANSWER },
  },
  { effect: "tools.app", input: "{ text: text(MOST) }" },
  { effect: "tools.helper", input: "{ task: text(20_000) }" },
  { effect: "tools.post", input: "{ text: text(MOST) }" },
  { effect: "tools.post", with: "many values", input: MANY },
  { effect: "tools.form", input: "{ text: text(MOST) }" },
  { effect: "tools.form", with: "many values", input: "{ records: records(6000) }" },
  { effect: "tools.form", with: "too many", input: "{ records: records(7000) }", error: "too_large" },
  { effect: "tools.upload", input: `{ file: ${file("body")} }` },
  { effect: "tools.api_records", input: "{ bytes: MOST / 2 }" },
  { effect: "tools.api_records", with: "a file's worth", input: "{ bytes: BODY_BYTES }" },
  { effect: "tools.hook", input: "{ text: text(MOST) }", answer: ANSWER },
  { effect: "tools.client", input: "{ text: text(MOST) }", answer: ANSWER },
  { effect: "tools.hosted", input: MANY },
  { effect: "tools.mcp_image", input: "{ bytes: BODY_BYTES }" },
  { effect: "tools.mcp_image", with: "a file", input: `{ bytes: 100, file: ${file("body")} }` },
  { effect: "tools.mcp_records", input: "{ bytes: MOST / 2 }" },
];

export const tools: Family = {
  async fill(world) {
    await storeFiles(world);
    const notes = `for (let n = 0; n < ${scaled(64)}; n++) await call("tools.memory_set", { key: "k" + n, value: ${NOTE} })`;
    await world.seed(notes, { scope: AGENT });
  },
  rows: [
    { effect: "tools.echo", input: "{ text: text(MOST) }" },
    { effect: "tools.echo", with: "a file", input: `{ file: ${file("body")} }` },
    ...ofAgent.map((row) => ({ ...row, scope: AGENT })),
  ],
};
