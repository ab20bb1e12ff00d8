import { countTokens } from "gpt-tokenizer";
import { expect, test } from "vitest";
import { okValue, open } from "../support/open.ts";
import { runCell, scriptedModel, serve } from "../support/scripted-model.ts";
import { sample } from "./files.ts";

const DOCS = 'const docs = use("documents@v1");';
const attached = (name: string) => new File([sample(name).content as Buffer<ArrayBuffer>], name);

test("the note on a file names the call that reads it, and the digest repeats what was skipped", async () => {
  const code = `${DOCS} (await docs.read_table(await chatFile("book.xlsx"))).rows[0]`;
  const model = await scriptedModel([runCell(code), "Done."]);
  const { runtime } = await open({ config: model.config });
  const names = ["book.xlsx", "book.csv", "report.pdf", "report.docx", "locked.zip", "book.xls"];
  okValue(await runtime.ask("Look", { files: names.map(attached) }));
  const notes: string[] = model.requests[0]!.messages[1]!.content.split("[The user sent").slice(1);
  const calls = notes.map((note) => /documents@v1"\)\.(\w+)|old Office/.exec(note)?.[1]);
  expect(calls).toEqual(["read_table", "read_table", "read", "read", "unzip", undefined]);
  expect(notes.join()).toContain("old Office");
  expect(notes.join()).not.toContain("windows-1252");
  expect(model.toolResults()[0]).toMatch(/Zip: "01067".*"book.xlsx": Skipped totals/s);
});

test("an address goes through fetch and its rules, and an error page is not read", async () => {
  const origin = await serve(({ url }, response) => {
    if (url === "/gone") return void response.writeHead(404).end("<h1>Gone</h1>");
    response.end(sample("book.xlsx").content);
  });
  const refused = await (await open()).cell(`${DOCS} await docs.read("${origin}/a")`);
  expect(refused.error.message).toContain("network.allow");
  const { cell, value } = await open({ config: { network: { allow: [new URL(origin).host] } } });
  expect(await value(`${DOCS} (await docs.read_table("${origin}/a")).sheets`)).toHaveLength(3);
  expect((await cell(`await docs.read("${origin}/gone")`)).error.message).toContain("answered 404");
  expect((await cell('await docs.read("book.xlsx")')).error.message).toContain("chatFile");
  expect((await cell(`await docs.read_table("${origin}/a", { sheetName: "x" })`)).error.message).toContain(
    "sheet,",
  );
});

test("a table past the size of a value is read in parts, and its work is paid for", async () => {
  const { cell, value } = await open({ config: { limits: { valueBytes: 200_000 } } });
  await cell(`${DOCS} const file = new File(["n,a,b,c,d\\n" + "1,,,,\\n".repeat(20_000)], "a.csv"); file`);
  const { error } = await cell("await docs.read_table(file)");
  const [options] = /\{ offset.*\}/.exec(error.message)!;
  expect(await value(`(await docs.read_table(file, ${options})).rows.length`)).toBeGreaterThan(500);
  expect((await cell("await docs.read_table(file)", { fuel: 1_000_000 })).error.code).toBe("out_of_fuel");
});

test("a library that a small input keeps busy is ended for lack of fuel", async () => {
  const { cell, value } = await open();
  const transform = [{ filter: `test(/^(a+)+$/, "${"a".repeat(60)}b")` }];
  const spec = JSON.stringify({ data: { values: [{ a: 1 }] }, transform, mark: "point" });
  expect((await cell(`${DOCS} await docs.chart(${spec})`, { fuel: 50_000_000 })).error.code).toBe(
    "out_of_fuel",
  );
  expect(await value('(await use("documents@v1").read(new File(["a"], "a"))).markdown')).toBe("a");
});

test("the prompt says how to give a file and what there is, in under 5,000 tokens", async () => {
  const prompt = await (await open()).runtime.systemPrompt();
  for (const words of [
    "`show(file)` gives",
    "`DOMParser`",
    "select, tags",
    "remind@v1",
    "read_table(",
    "agent:config@v1 — ",
  ])
    expect(prompt).toContain(words);
  expect(countTokens(prompt)).toBeLessThan(5000);
});
