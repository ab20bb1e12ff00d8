import { randomBytes } from "node:crypto";
import { zipSync } from "fflate";
import { MAX_MEDIA_BYTES } from "../../../src/base/file-reference.ts";
import { MiB } from "../../../src/base/limits.ts";
import { MAX_FILE_BYTES } from "../../../src/store/files.ts";
import { PIXEL } from "../../adapters/pixel.ts";
import type { Family } from "./row.ts";
import { BODY_BYTES, scaled, type World } from "./world.ts";

/** `file(name)` is guest code for one of these as a File. */
export async function storeFiles({ system, known }: World) {
  const contents = {
    body: randomBytes(BODY_BYTES - 1000),
    image: Buffer.concat(
      [Buffer.from(PIXEL, "base64"), randomBytes(scaled(MAX_MEDIA_BYTES))],
      scaled(MAX_MEDIA_BYTES),
    ),
  };
  for (const [name, content] of Object.entries(contents))
    known[name] = await system.files.put("home", content, { name, type: "" });
}

export const file = (name: string) =>
  `await call("file.put", { parts: [whole(known.${name})], name: "f", type: "" })`;

export const files: Family = {
  async fill(world) {
    await storeFiles(world);
    const put = (content: Buffer) => world.system.files.put("home", content, { name: "f", type: "" });
    world.known.largest = await put(randomBytes(scaled(MAX_FILE_BYTES)));
    world.known.prose = await put(Buffer.alloc(scaled(100 * MiB), "Größe: 10 €\n\n"));
    world.known.table = await put(Buffer.from(`size;price\n${"large;1,5\n".repeat(scaled(500_000))}`));
    world.known.archive = await put(Buffer.from(zipSync({ zeros: new Uint8Array(scaled(100 * MiB)) })));
  },
  rows: [
    { effect: "file.bytes", input: "{ parts: [{ ...whole(known.largest), end: MOST * 0.75 }] }" },
    {
      effect: "file.bytes",
      with: "many ranges",
      input:
        "{ parts: times(scaled(2000), (n) => ({ ...whole(known.largest), start: n * 1e5, end: n * 1e5 + 1 })) }",
    },
    {
      effect: "file.bytes",
      with: "too much",
      input: "{ parts: [whole(known.largest)] }",
      error: "too_large",
    },
    { effect: "file.text", input: '{ parts: [whole(known.prose)], name: "f", start: scaled(7e7) }' },
    {
      effect: "file.text",
      with: "an encoding",
      input: '{ parts: [whole(known.body)], name: "f", encoding: "gbk", start: 0 }',
    },
    {
      effect: "file.put",
      input:
        '{ parts: ["1", { ...whole(known.largest), end: known.largest.size - 1 }], name: "f", type: "" }',
    },
    {
      effect: "file.put",
      with: "own bytes",
      input: '{ parts: [new Uint8Array(MOST * 0.75)], name: "f", type: "" }',
    },
    { effect: "file.show", input: `{ image: ${file("image")} }` },
    { effect: "documents.read", input: `{ file: ${file("table")}, options: {} }` },
    { effect: "documents.read_table", input: `{ file: ${file("table")}, options: {} }` },
    {
      effect: "documents.write_xlsx",
      input: '{ name: "a", json: JSON.stringify([["A", times(scaled(1e5), (n) => [n, "a"])]]) }',
    },
    {
      effect: "documents.write_docx",
      input: '{ name: "a", markdown: "Some words.\\n\\n".repeat(scaled(1e4)), images: [] }',
    },
    { effect: "documents.zip", input: `{ name: "a", files: [${file("image")}] }` },
    { effect: "documents.unzip", input: `{ file: ${file("archive")} }` },
    {
      effect: "documents.chart",
      input:
        '{ json: JSON.stringify({ data: { values: times(scaled(5000), (n) => ({ n })) }, mark: "tick" }), options: {} }',
    },
  ],
};

const get = (path: string, bytes = "BODY_BYTES") =>
  `{ url: known.origin + "/${path}?bytes=" + ${bytes}, method: "GET", headers: [], auth: { type: "bearer", secret: "service" } }`;
const CALLS = 'times(scaled(20_000), (n) => ({ type: "tool_call", id: "c" + n, name: "f", input: {} }))';
const RESULTS = 'times(scaled(20_000), (n) => ({ type: "tool_result", id: "c" + n, text: "ok" })).reverse()';

export const outside: Family = {
  fill: storeFiles,
  rows: [
    { effect: "http.connection", input: '{ name: "service", baseUrl: "https://example.com" }' },
    { effect: "http.fetch", with: "a download", input: get("random") },
    { effect: "http.fetch", with: "a compressed body", input: get("bomb") },
    { effect: "http.fetch", with: "a bomb", input: get("bomb", "4 * BODY_BYTES"), error: "too_large" },
    { effect: "http.fetch", with: "echoes of a secret", input: get("echoes") },
    {
      effect: "http.fetch",
      with: "an upload",
      input: `{ url: known.origin + "/ok?" + text(scaled(1e6), "a"), method: "POST", body: [whole(known.body)],
        headers: times(1000, (n) => ["x-" + n, text(MOST / 1100, "a")]) }`,
    },
    { effect: "web.search", input: "{ query: text(2000) }" },
    { effect: "llm.model", input: "{}" },
    { effect: "llm.usage", input: "text(MOST)" },
    { effect: "llm.chat", input: "{ messages: [said(text(MOST))] }" },
    {
      effect: "llm.chat",
      with: "many calls",
      input: `{ messages: [{ role: "assistant", parts: ${CALLS} }, { role: "tool", parts: ${RESULTS} }] }`,
    },
    {
      effect: "llm.chat",
      with: "an image",
      input: `{ messages: [{ role: "user", parts: [{ type: "file", file: ${file("image")} }] }] }`,
    },
    {
      effect: "llm.step",
      grants: ["loop"],
      input: '{ messages: times(scaled(30_000), (n) => said(text(400), n % 2 ? "user" : "assistant")) }',
    },
    { effect: "shell.enabled", input: "text(MOST)" },
    {
      effect: "shell.run",
      input:
        '{ command: "cat; yes | head -c " + scaled(5e8) + " #" + text(99_000), stdin: text(MOST - 1e5) }',
    },
    { effect: "shell.write", input: '{ path: "long", content: text(MOST) }' },
    { effect: "shell.read", with: "too much", input: '{ path: "long" }', error: "too_large" },
    {
      effect: "shell.read",
      before: 'await call("shell.write", { path: "long", content: text(MOST / 4, "é") + "<0>" })',
      input: '{ path: "long" }',
    },
    { effect: "shell.readBytes", input: '{ path: "long" }' },
    {
      effect: "shell.edit",
      input:
        '{ path: "long", edits: times(100, (n) => ({ oldText: "<" + n + ">", newText: "<" + (n + 1) + ">" })) }',
    },
  ],
};
