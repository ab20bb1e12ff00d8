import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { fileCode, PDF, png } from "../network/samples.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { okValue, open } from "../support/open.ts";
import { runCell, type SeenRequest, scriptedModel } from "../support/scripted-model.ts";
import { lastText, openChat } from "./chat.ts";
import { cells, EVERY_PROVIDER, type Provider, providerMock } from "./provider-mock.ts";

const [IMAGE, DOCUMENT] = [png().toString("base64"), PDF.toString("base64")];
const [IMAGE_URL, DOCUMENT_URL] = [
  `data:image/png;base64,${IMAGE}`,
  `data:application/pdf;base64,${DOCUMENT}`,
];

const WIRES: Record<Provider, { lastParts(body: any): object[]; image: object; pdf: object }> = {
  anthropic: {
    lastParts: (body) => body.messages.at(-1).content,
    image: { type: "image", source: { type: "base64", media_type: "image/png", data: IMAGE } },
    pdf: { type: "document", source: { type: "base64", media_type: "application/pdf", data: DOCUMENT } },
  },
  openai: {
    lastParts: (body) => body.input.at(-1).content,
    image: { type: "input_image", image_url: IMAGE_URL },
    pdf: { type: "input_file", filename: "invoice.pdf", file_data: DOCUMENT_URL },
  },
  google: {
    lastParts: (body) => body.contents.at(-1).parts,
    image: { inlineData: { mimeType: "image/png", data: IMAGE } },
    pdf: { inlineData: { mimeType: "application/pdf", data: DOCUMENT } },
  },
  "openai-compatible": {
    lastParts: (body) => body.messages.at(-1).content,
    image: { type: "image_url", image_url: { url: IMAGE_URL } },
    pdf: { type: "file", file: { filename: "invoice.pdf", file_data: DOCUMENT_URL } },
  },
};

const imagesIn = (request: SeenRequest | undefined): string[] =>
  [...JSON.stringify(request).matchAll(/data:image\/png;base64,([^"]+)/g)].map(([, data]) => data!);
const showing = (grey: number) => `show(${fileCode(png(grey), `${grey}.png`)})`;

describe.each(EVERY_PROVIDER)("%s", (provider) => {
  const { lastParts, image, pdf } = WIRES[provider];

  test("llm.read sends an image and a PDF as what they are, whatever they claim", async () => {
    const mock = await providerMock(provider, [{ content: "A dot." }]);
    const { value } = await open(mock.options);
    const files = [fileCode(png(), "dot.jpg", "image/jpeg"), fileCode(PDF, "invoice")];
    expect(await value(`await use("llm@v1").read([${files}], "What is it?")`)).toBe("A dot.");
    expect(lastParts(mock.request(0).body)).toMatchObject([image, pdf, { text: "What is it?" }]);
  });

  test("an image that a cell shows follows the results of all calls", async () => {
    const mock = await providerMock(provider, [cells(showing(0), "6 * 7"), { content: "A dot." }]);
    const { runtime } = await open(mock.options);
    const result = await runtime.ask("Look");
    expect(okValue(result).text).toBe("A dot.");
    const { body } = mock.request(1);
    expect(lastParts(body).at(-1)).toMatchObject(image);
    expect(JSON.stringify(body)).toMatch(/Value:\\n42.*Your cell shows/);
    expect(JSON.stringify(await runtime.trace(result.runId))).not.toContain(IMAGE);
    expect(await runtime.replay(result.runId)).toMatchObject({ same: true });
  });
});

test("ask --file tells the model the start of 100,000 rows, and a cell adds up all of them", async () => {
  const rows = Array.from(
    { length: 100_000 },
    (_, n) => `2025-01-02;"Café no. ${n}; Berlin";DE${n};-${n % 100},50`,
  );
  const folder = tempFolder({ "bank.csv": `\ufeffdate;payee;iban;amount\r\n${rows.join("\r\n")}` });
  const sum = `const rows = csv.parse(await (await chatFile("bank.csv")).text(), { numbers: ["amount"], decimal: "," });
    [rows.length, rows.reduce((sum, row) => sum + row.amount, 0)]`;
  const model = await scriptedModel([runCell(sum), "Done."]);
  const args = ["ask", "Add it up", "--file", join(folder, "bank.csv"), "-q", ...model.flags];
  expect(await cli(args, { home: tempFolder() })).toMatchObject({ status: 0, stdout: "Done.\n" });
  const told = lastText(model.requests[0]);
  expect(told).toMatch(/text\/csv, 5,\d+,\d+ bytes.*chatFile\("bank.csv"\).*It begins: "date;payee/);
  expect(told.length).toBeLessThan(2000);
  expect(model.toolResults()).toEqual(["Value:\n[100000, -5000000]"]);
});

test("a file that cannot be read stops the command before any model is asked", async () => {
  const run = await cli(["ask", "Hi", "--file", "missing.csv"], { home: tempFolder() });
  expect(run).toMatchObject({ status: 1, stderr: expect.stringContaining("Cannot read missing.csv") });
});

test.each([
  ["short text", Buffer.from('a]\n"b"'), 'All of it: "a]\\n\\"b\\""'],
  ["an empty file", Buffer.alloc(0), 'All of it: ""'],
  ["windows-1252", Buffer.from("caf\xe9", "latin1"), "It is not UTF-8: read it with text(encoding)"],
  ["UTF-16", Buffer.from("\ufeffab", "utf16le"), "in hex: fffe61006200"],
  ["a PDF", PDF, "read(file) gives its text"],
  ["an image", png(), IMAGE_URL],
])("what the model is told of %s", async (_title, bytes, told) => {
  const { runtime, model } = await openChat(["Seen."]);
  okValue(await runtime.ask("Look", { files: [new File([bytes], "sent")] }));
  const content: any = lastText(model.requests[0]);
  expect(typeof content === "string" ? content : JSON.stringify(content)).toContain(told);
});

test("a chat keeps every file that it was sent, under a name of its own, and no other chat has them", async () => {
  const read = 'await Promise.all(["a.csv", "a (2).csv"].map(async (name) => (await chatFile(name)).text()))';
  const { runtime, model, answer } = await openChat(["1", "2", "3", runCell(read), "4", runCell(read), "5"]);
  for (const text of ["old", "new", "old"])
    okValue(await runtime.ask("Take it", { chat: "c", files: [new File([text], "a.csv")] }));
  expect(lastText(model.requests[1])).toContain('chatFile("a (2).csv")');
  expect(lastText(model.requests[2])).toContain('chatFile("a.csv")');

  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3 * 86_400_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  await runtime.gc({ days: 0 });
  await answer();
  expect(model.toolResults()).toEqual(['Value:\n["old", "new"]']);
  await runtime.ask("Go", { chat: "another" });
  expect(model.toolResults()[0]).toContain('No file "a.csv" was sent in this chat');
});

test("a file joins a turn that is under way", async () => {
  const sendLate = async () => {
    await system.turns.send("home", { chat: "c", text: "And this", files: [new File(["late"], "b.txt")] });
    return "Done.";
  };
  const { system, model, answer } = await openChat([
    sendLate,
    runCell('(await chatFile("b.txt")).size'),
    "Both.",
  ]);
  expect((await answer()).text).toBe("Both.");
  expect(lastText(model.requests[1])).toMatch(/All of it: "late".*And this/s);
  expect(model.toolResults()).toEqual(["Value:\n4"]);
});

test.each([
  [["bank.csv"], "expected a File"],
  [[new File([], "a\nb")], "on one line"],
  [Array(21).fill(new File([], "a")), "at most 20 files"],
])("wrong files are refused (%#)", async (files, message) => {
  const { runtime } = await open();
  await expect(runtime.ask("Hi", { files: files as any })).rejects.toThrow(message);
});

test("a chat goes on with a model that takes no images, and sends each only once", async () => {
  const { runtime, model, answer } = await openChat((request) =>
    imagesIn(request).length > 0 ? { status: 500, text: "image input is not supported" } : "I cannot see.",
  );
  okValue(await runtime.ask("Look", { chat: "c", files: [new File([png()], "dot.png")] }));
  await answer();
  expect(model.requests.map((request) => imagesIn(request).length)).toEqual([1, 0, 0]);
  expect(lastText(model.requests[1])).toContain('The image "dot.png" is not shown');
});

test("one image that is refused does not take the earlier ones with it", async () => {
  const { model, answer } = await openChat([
    runCell(showing(0)),
    runCell(showing(1)),
    { status: 400 },
    "Fine.",
  ]);
  await answer();
  expect(imagesIn(model.requests.at(-1))).toEqual([IMAGE]);
});

test("a long chat sends its latest images, and cuts the rest seldom", async () => {
  const script = Array.from({ length: 23 }, (_, grey) => runCell(showing(grey)));
  const { model, answer } = await openChat([...script, "Done."], { sizes: { contextWindow: 200_000 } });
  await answer();
  expect(model.requests.slice(-5).map((request) => imagesIn(request).length)).toEqual([19, 20, 10, 11, 12]);
  expect(imagesIn(model.requests.at(-1)).at(-1)).toBe(png(22).toString("base64"));
});

test("show takes bytes, lists the image in the result, and says what is wrong with anything else", async () => {
  const { runtime, cell } = await open();
  const { images } = await cell(`show(new Uint8Array([${png().join()}])); throw new Error("later")`);
  expect(Buffer.from(await (await runtime.file(images[0])).arrayBuffer())).toEqual(png());
  expect(images[0].type).toBe("image/png");
  expect((await cell('show("chart.png")')).error.message).toContain("console.log");
  expect((await cell(`for (;;) ${showing(0)}`)).images).toHaveLength(20);
});

test("llm.read asks the vision model, gives data for a schema, and names what it cannot send", async () => {
  const vision = await scriptedModel(['{"total": 5}', { text: "It is", finish: "length" }]);
  const { cell, value } = await open({ config: { models: { vision: vision.entry } } });
  await value('const { read } = use("llm@v1"); const text = new File(["total: 5 €"], "a.txt")');
  expect(await value('await read(text, "Total?", { schema: { type: "object" } })')).toEqual({ total: 5 });
  expect(lastText(vision.requests[0])).toContain("total: 5 €");
  const codeOf = async (file: string) => (await cell(`await read(${file}, "?")`)).error.thrownCode;
  expect(await codeOf("text")).toBe("invalid_reply");
  expect(await codeOf('"a.pdf"')).toBe("invalid_argument");
  expect(await codeOf(fileCode(Buffer.from("PK\x03\x04\0"), "a.zip"))).toBe("unsupported_file");
  expect(await codeOf('Array(21).fill(new Blob(["a".repeat(2 ** 20)]))')).toBe("too_large");
  expect(vision.requests).toHaveLength(2);
});

test("an image that a model makes is a stored file", async () => {
  const inline = `"inlineData":{"mimeType":"image/png","data":"${IMAGE}"}`;
  const mock = await providerMock("google", [{ content: "PICTURE" }], (text) =>
    text.replace('"text":"PICTURE"', inline),
  );
  const { value } = await open(mock.options);
  const code =
    'const [{ file }] = (await use("llm@v1").chat("Draw")).parts; [file.type, ...(await file.bytes())]';
  expect(await value(code)).toEqual(["image/png", ...png()]);
});
