import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { FileReference } from "../../src/base/file-reference.ts";
import { sha256 } from "../../src/base/ids.ts";
import { defineEffect } from "../../src/effects/effect.ts";
import { putFile, readFile } from "../../src/store/files.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { openWithServer } from "./server.ts";

const BINARY = Buffer.from(Array.from({ length: 700_000 }, (_, index) => (index * 7 + (index >> 9)) & 255));
const GET_FILE = "const file = await (await fetch(base)).file();";
const SMALL_VALUES = { config: { limits: { valueBytes: 100_000 } } };

const serving = (body: string | Buffer, options = {}) =>
  openWithServer((_, response) => response.end(body), options);

test("a download is uploaded again, whole and in a form, without entering the kernel", async () => {
  const { cell, runtime, server } = await serving(BINARY);
  const result = await cell(`${GET_FILE}
    await fetch(base, { method: "PUT", body: file });
    const form = new FormData();
    form.append("note", "é");
    form.append("part", file.slice(262000, -5), 'a"\\r\\nb.bin');
    await fetch(base, { method: "POST", body: form });
    file`);
  expect(okValue(result)).toMatchObject({ hash: sha256(BINARY), size: BINARY.length });
  const [, put, post] = server.seen;
  expect(put?.body.equals(BINARY)).toBe(true);
  const form = await new Response(post!.body, { headers: post!.headers as any }).formData();
  const part = form.get("part") as File;
  expect([form.get("note"), part.name]).toEqual(["é", 'a"\r\nb.bin']);
  expect(Buffer.from(await part.arrayBuffer()).equals(BINARY.subarray(262000, -5))).toBe(true);
  expect(JSON.stringify(await runtime.trace(result.runId)).length).toBeLessThan(BINARY.length / 4);
});

test("a file takes the server's name or the URL's, and never a folder", async () => {
  const names = {
    'attachment; filename="a;b.csv"': "a;b.csv",
    "attachment; filename=x.csv; filename*=UTF-8''%E2%82%AC.csv": "€.csv",
    'attachment; filename="../../up.txt"': "up.txt",
    inline: "my report.pdf",
  };
  const { value } = await openWithServer(({ headers }, response) =>
    response.writeHead(200, { "content-disposition": headers.wanted, "content-type": "text/csv" }).end("a"),
  );
  for (const [wanted, name] of Object.entries(names)) {
    const call = `fetch(base + "/my report.pdf?x=/y", { headers: ${JSON.stringify({ wanted })} })`;
    expect(await value(`await (await ${call}).file()`)).toMatchObject({ name, type: "text/csv", size: 1 });
  }
});

test("text and bytes larger than a value are read and sent in ranges", async () => {
  const text = 'é🙂"\u0001\n'.repeat(40_000);
  const { value, server } = await serving(`\ufeff${text}`, SMALL_VALUES);
  await value(`${GET_FILE}
    await fetch(base, { method: "POST", body: await file.text() });
    await fetch(base, { method: "POST", body: await file.bytes() });`);
  expect(server.seen.slice(1).map(({ body }) => sha256(body))).toEqual([
    sha256(text),
    sha256(`\ufeff${text}`),
  ]);
});

test("a file that is not UTF-8 asks for its encoding, and a response's text does as in Node", async () => {
  const { value } = await serving(Buffer.from([0x80, 0x35, 0x20, 0x63, 0x61, 0x66, 0xe9]));
  expect(await value(`${GET_FILE} await failure(file.text())`)).toMatchObject({
    code: "invalid_encoding",
    message: expect.stringContaining('text("windows-1252")'),
  });
  expect(await value('await file.text("windows-1252")')).toBe("€5 café");
  expect(await value("await failure(new Blob([file, file]).slice(1, 12).text())")).toMatchObject({
    code: "invalid_encoding",
  });
  expect((await value('await failure(file.text("klingon"))')).message).toContain('no encoding "klingon"');
  expect(await value("await (await fetch(base)).text()")).toBe("\ufffd5 caf\ufffd");
});

test("a slice may cut a character in two", async () => {
  const { value } = await serving("€".repeat(100_000));
  expect(await value(`${GET_FILE} await file.slice(2, 8).text()`)).toBe("\ufffd€\ufffd");
});

test("a text that no kernel could hold is refused, with the fix", async () => {
  const { value } = await serving("x".repeat(8_000_000), { config: { limits: { memoryMiB: 16 } } });
  expect((await value(`${GET_FILE} await failure(file.text())`)).message).toContain("slice(start, end)");
});

test("any effect takes a cell's own file as a stored one, and may give one back", async () => {
  const shout = defineEffect({
    name: "test.shout",
    class: "read",
    cost: "metered",
    input: z.object({ file: z.instanceof(FileReference) }),
    run: async ({ file }) => {
      const text = (await readFile(system.store.db, file)).toString().toUpperCase();
      return { file: await putFile(system.store, Buffer.from(text), { ...file, space: "home" }) };
    },
  });
  const { system, runtime, deploy, cell } = await open(SMALL_VALUES, { effects: (all) => [...all, shout] });
  await deploy({
    "programs/shout@v1.ts":
      '/** Shout. */\nexport const main = (input: object) => effect("test.shout", input);',
  });
  const result = await cell(`
    const { file } = await use("shout@v1").main({ file: new File(["ab".repeat(90_000)], "a.txt", { type: "text/plain" }) });
    [file instanceof File, file.name, file.type, file.size, await file.slice(-3).text()]`);
  expect(okValue(result)).toEqual([true, "a.txt", "text/plain", 180_000, "BAB"]);
  expect(await runtime.replay(result.runId)).toMatchObject({ value: result.value, fuel: result.fuel });
});

test("a file is a program's argument, in a kernel that has seen none", async () => {
  const { system, runtime, deploy } = await open();
  await deploy({ "programs/read@v1.ts": "/** Read. */\nexport const main = (file: File) => file.text();" });
  const file = await putFile(system.store, Buffer.from("hello"), { name: "a.txt", type: "", space: "home" });
  expect(okValue(await runtime.run("read@v1", file))).toBe("hello");
});

test("a kernel keeps its responses across a restart and a collection", async () => {
  const home = tempFolder();
  const first = await serving(BINARY, { home });
  await first.value("const response = await fetch(base)");
  await first.runtime.close();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3 * 86_400_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const { runtime, value } = await open({ home });
  await runtime.gc({ days: 0 });
  expect(await value("[...(await (await response.blob()).slice(-2).bytes())]")).toEqual([
    ...BINARY.subarray(-2),
  ]);
});
