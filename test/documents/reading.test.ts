import { deflateSync } from "node:zlib";
import { strFromU8, unzipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { readMarkdown } from "../../src/documents/read/markdown.ts";
import { unzip, zip } from "../../src/documents/zip.ts";
import { DOCUMENT_PRICES } from "../../src/work/prices.ts";
import { UNMETERED } from "../../src/work/task.ts";
import { fileOf, read, sample, tableOf, zipOf } from "./files.ts";

const REGIONS = {
  columns: ["Region", "Remark", "Units", "Amount"],
  rows: [
    ["North", "A long remark, which has to wrap inside its own narrow cell of the table", 12, 1314.75],
    ["South", null, 3, -10],
    ["Île de Ré", "New", 140, 7.5],
  ],
};

test.each(["report.docx", "report.pdf"])("%s keeps its headings, link, table and list", async (name) => {
  const { markdown, title } = await read(sample(name));
  expect(title).toBe("Quarterly report");
  expect(markdown).toMatch(/^# Quarterly report\n\nSales grew in the north/);
  expect(markdown).toContain("[our method](https://example.com/method)");
  expect(markdown).toMatch(/## By region\n\n\| \**Region/);
  expect(markdown).toMatch(/## Next\n\n- Open a shop\n+- Hire two people$/);
  expect(await tableOf(sample(name))).toMatchObject(REGIONS);
});

test("Word's many runs, each with its fonts, cost little more than their text", async () => {
  const looks = '<w:rFonts w:ascii="Arial" w:hAnsi="Arial"/><w:sz w:val="22"/><w:lang w:val="en-GB"/>';
  const run = (text: string, more = "") =>
    `<w:proofErr w:type="spellStart"/><w:r w:rsidR="00A1"><w:rPr>${looks}${more}</w:rPr><w:t xml:space="preserve">${text}</w:t></w:r>`;
  const parts = unzipSync(sample("report.docx").content);
  const body = `<w:body><w:p>${run("a &amp; b ").repeat(1000)}${run("bold", "<w:b/>")}</w:p></w:body>`;
  const xml = strFromU8(parts["word/document.xml"]!).replace(/<w:body>.*<\/w:body>/s, () => body);
  let fuel = 0;
  const file = fileOf("a.docx", zipOf({ ...parts, "word/document.xml": xml }));
  const { markdown } = await readMarkdown(file, undefined, { charge: (more) => void (fuel += more) });
  expect(markdown).toBe(`${"a & b ".repeat(1000)}**bold**`);
  expect(fuel).toBeLessThan((xml.length * DOCUMENT_PRICES.treeByte) / 2);
});

test("slides keep their order, lists, links, tables and the speaker's notes", async () => {
  const { markdown, title } = await read(sample("talk.pptx"));
  expect(title).toBe("Plans for 2027");
  expect(markdown).toMatch(
    /^## Slide 1: Plans for 2027\s+(- )?Open a shop\s+(- )?Read \[the plan\]\(https:\/\/example.com\/plan\)/,
  );
  expect(markdown).toMatch(/> Speak slowly.\n\n## Slide 2\n\n\| Region \| Shops \|\n.*\n\| North \| 2 \|$/);
});

test("a scan says so, and a page past the end is refused", async () => {
  expect(await read(sample("scan.pdf"))).toMatchObject({
    markdown: "",
    notes: [expect.stringMatching(/scan.*llm@v1/)],
  });
  await expect(read(sample("report.pdf"), [2, 3])).rejects.toThrow("has only 1 pages");
});

describe("a page", () => {
  const page = (html: string | Buffer, type = "text/html") => ({
    ...fileOf("p", html, type),
    url: "https://a.test/x/y",
  });

  test("loses what is not read, and its links work from anywhere", async () => {
    const html = `<title> A &amp; B </title><style>p{}</style><h1>Hi</h1><!-- x --><p><a href="../z?a=1">there</a>
      <a href="javascript:x()">here</a><img alt="dot" src="data:image/png;base64,AAAA"><script>x()</script>`;
    expect(await read(page(html))).toEqual({
      title: "A & B",
      markdown: "# Hi\n\n[there](https://a.test/z?a=1) here(image: dot)",
      notes: [],
    });
  });

  test("keeps a raised digit apart, and may close no tag", async () => {
    expect((await read(page("<p>10<sup>6</sup> m on the 1<sup>st</sup>"))).markdown).toBe(
      "10^6 m on the 1st",
    );
    const { markdown } = await read(page(`${"<div><font>x".repeat(3000)}<script>no</script><h2>End</h2>`));
    expect(markdown.match(/\w+/g)).toEqual([...Array(3000).fill("x"), "End"]);
    expect(markdown).toMatch(/## End$/);
  });

  test("is decoded as its header says, or else as it says itself", async () => {
    const html = (charset: string) => Buffer.from(`<meta charset="${charset}"><p>\xe4`, "latin1");
    expect((await read(page(html("windows-1251")))).markdown).toBe("д");
    expect((await read(page(html("windows-1251"), "text/html; charset=ISO-8859-1"))).markdown).toBe("ä");
    expect((await read(page(html("utf-8")))).notes).toEqual([
      expect.stringContaining("could not be decoded"),
    ]);
  });

  test("has its tables as sheets, also when it is saved as .xls", async () => {
    const inner = `<table><caption>People</caption><tr><td>land<td>city<td>people
      <tr><td rowspan=2>DE<td>Köln<td>1,080,000<sup>[1]</sup><tr><td>Bonn | Beuel<td>330,000</table>`;
    const file = fileOf("export.xls", `<html><table><tr><td>Menu<td>${inner}</table>`);
    expect(await tableOf(file)).toMatchObject({
      sheets: ["Table 1: People"],
      rows: [
        ["DE", "Köln", 1_080_000],
        ["DE", "Bonn | Beuel", 330_000],
      ],
    });
    expect((await read(file)).markdown).toMatch(
      /^Menu\n\nPeople\n\n\| land \| city \| people \|\n.*Bonn \\\| Beuel/s,
    );
    await expect(tableOf(page("<p>Nothing"))).rejects.toThrow("has no table");
  });
});

test("RSS and Atom give each item's title, link, date and text", async () => {
  const rss = `<?xml version="1.0" encoding="ISO-8859-1"?><rss><channel><title>Caf\xe9</title>
    <item><title>A &lt; B</title><link>https://a.test/1</link><pubDate>Thu, 01 Jan 2026</pubDate><description>Short</description>
    <content:encoded><![CDATA[<p>In <b>full</b></p>]]></content:encoded></item></channel></rss>`;
  expect((await read(fileOf("f", Buffer.from(rss, "latin1")))).markdown).toBe(
    "# Café\n\n## [A < B](https://a.test/1)\n\nThu, 01 Jan 2026\n\nIn **full**",
  );
  const atom = `<feed xmlns="http://www.w3.org/2005/Atom"><title>Log</title><entry><title type="html">&lt;i>One&lt;/i></title>
    <link rel="edit" href="/no"/><link href="https://a.test/1"/><updated>2026-01-01</updated><author><name>Desk</name></author>
    <content type="xhtml"><div><p>Text</p></div></content></entry></feed>`;
  expect((await read(fileOf("f", atom))).markdown).toBe(
    "# Log\n\n## [One](https://a.test/1)\n\n2026-01-01, Desk\n\nText",
  );
});

test("text is given as it is", async () => {
  expect((await read(fileOf("a.md", "<div>\r\n# A_b *c*"))).markdown).toBe("<div>\n# A_b *c*");
});

describe("refusals", () => {
  const cut = (name: string) => fileOf(name, sample(name).content.subarray(0, 3000));
  const encrypted = Buffer.concat([sample("book.xls").content, Buffer.from("EncryptedPackage", "utf16le")]);

  test.each([
    [sample("book.xls"), "unsupported_file", /old Office format.*saved as .xlsx/],
    [fileOf("a.xlsx", encrypted), "locked_file", /password/],
    [sample("locked.pdf"), "locked_file", /password/],
    [sample("locked.zip"), "locked_file", /password/],
    [cut("book.xlsx"), "damaged_file", /another copy/],
    [cut("report.pdf"), "damaged_file", /another copy/],
    [fileOf("a.zip", zipOf({ "a.txt": "a" })), "unsupported_file", /unzip\(file\)/],
    [fileOf("a.ods", zipOf({ mimetype: "a" })), "unsupported_file", /saved as .xlsx/],
    [fileOf("a.png", Buffer.alloc(100)), "unsupported_file", /show\(file\)/],
  ])("$name: %#", async (file, code, message) => {
    await expect(read(file)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  });

  test("an archive is held to the sizes and checksums that it states", async () => {
    const changed = (offset: number, value: number) => {
      const bytes = Buffer.from(zipOf({ "a.txt": "a".repeat(100_000) }));
      bytes.writeUInt32LE(value, bytes.indexOf("PK\x01\x02") + offset);
      return unzip(fileOf("a.zip", bytes), UNMETERED);
    };
    await expect(changed(24, 2 ** 30)).rejects.toThrow("more than 256 MiB when unpacked");
    await expect(changed(24, 10)).rejects.toMatchObject({ code: "damaged_file" });
    await expect(changed(16, 1)).rejects.toThrow("a checksum is wrong");
  });

  test("a PDF whose page unpacks past the limit", async () => {
    const stream = deflateSync(deflateSync(Buffer.alloc(260 * 2 ** 20, " "), { level: 1 })).toString(
      "latin1",
    );
    const objects = [
      "<</Type/Catalog/Pages 2 0 R>>",
      "<</Type/Pages/Kids[3 0 R]/Count 1>>",
      "<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Contents 4 0 R>>",
      `<</Filter[/FlateDecode/FlateDecode]/Length ${stream.length}>>\nstream\n${stream}\nendstream`,
    ];
    const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join("");
    const pdf = Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF`, "latin1");
    await expect(read(fileOf("a.pdf", pdf))).rejects.toMatchObject({ code: "too_large" });
  });
});

test("no name leaves an archive, in or out, and none is lost", async () => {
  const names = async (bytes: Uint8Array) =>
    (await unzip(fileOf("a.zip", bytes), UNMETERED)).map(({ name }) => name);
  const files = ["../../a.txt", "A.txt", "/b/März.txt", "C:\\c.txt", ".env"].map((name) =>
    fileOf(name, name),
  );
  expect(await names(zip(files, UNMETERED))).toEqual([
    "a.txt",
    "A (2).txt",
    "b/März.txt",
    "C_/c.txt",
    ".env",
  ]);
  expect(await names(zipOf({ "../x": "", "d/": "", "__MACOSX/._x": "" }))).toEqual(["x"]);
});
