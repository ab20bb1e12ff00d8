import { expect, test } from "vitest";
import { okValue, open } from "../support/open.ts";

const PRELUDE = `const html = (text) => new DOMParser().parseFromString(text, "text/html");
  const xml = (text) => new DOMParser().parseFromString(text, "application/xml");
  const texts = (nodes) => [...nodes].map((node) => node.textContent);`;

async function opened(options = {}) {
  const all = await open(options);
  await all.value(PRELUDE);
  async function expectAll(cases: [string, unknown][]) {
    for (const [code, expected] of cases) {
      const result = await all.cell(code);
      expect.soft(result.status === "ok" ? result.value : result.digest, code).toEqual(expected);
    }
  }
  return { ...all, expectAll };
}

test("HTML is read as a browser reads it", async () => {
  const { expectAll } = await opened();
  await expectAll([
    [
      'texts(html("<table><tr><td>Tom &amp; Jerry<td>2</table>").querySelectorAll("table > tbody td"))',
      ["Tom & Jerry", "2"],
    ],
    [
      'const bare = html("<title> A\\n b </title><p>x<p>y"); [bare.title, bare.body.innerHTML]',
      ["A b", "<p>x</p><p>y</p>"],
    ],
    ['[html("").body.tagName, html("<svg><title>icon</title></svg>").title]', ["BODY", ""]],
    ['html("\\ufeff<!doctype html><title>t</title>").head.children.length', 1],
    ['html("&eacute;&nbsp;&#x1F600;&copy 1").body.textContent', "é\u00a0😀© 1"],
    [
      'html("<A HREF=/a?x=1&copy=2 Data-Row-Id=7>").links.map((a) => [a.href, a.dataset.rowId, a.getAttribute("HREF")])',
      [["/a?x=1&copy=2", "7", "/a?x=1&copy=2"]],
    ],
    ['html("<b>1<p>2</b>3").body.innerHTML', "<b>1</b><p><b>2</b>3</p>"],
    [
      'html("<script>a<b>c</script><body><noscript><img src=x></noscript>").querySelectorAll("b, img").length',
      1,
    ],
    [
      'html("<svg viewBox=1><linearGradient/></svg>").querySelector("[viewBox] linearGradient").tagName',
      "linearGradient",
    ],
    [
      'const held = html("<template><i>a</i></template>"); [held.querySelector("i"), held.querySelector("template").content.firstChild]',
      [null, "<i>a</i>"],
    ],
    [
      'html("<h1>A <b>b</b></h1><script>x()</script><p> c\\n d<br>e<table><tr><td> 1 <td><td>3<tr><td>4</table><pre> f\\n g</pre>").body.innerText',
      "A b\n\nc d\ne\n1\t\t3\n4\n\n f\n g",
    ],
    ['html("<div>".repeat(500) + "deep").querySelectorAll("div")[0].textContent', "deep"],
  ]);
});

test("selectors, tables and forms", async () => {
  const { expectAll, value } = await opened();
  await value(`const doc = html(\`<main><ul id=list class="a  b"><li>1<ul><li>2</ul><li class=x>3<li>4</ul></main>
    <table><tfoot><tr><td>sum<tbody><tr><td colspan=2>body<thead><tr><th>head</table><meta name=k content=v>
    <select><option>a<option value=2 selected>b</select><input type=checkbox checked style="font-size: 2px">\`);
    const list = doc.getElementById("list"), table = doc.querySelector("table")`);
  await expectAll([
    ['texts(list.querySelectorAll(":scope > li"))', ["12", "3", "4"]],
    ['list.querySelectorAll("main li").length', 4],
    ['texts(doc.querySelectorAll("li:has(li), .x + li"))', ["12", "4"]],
    ['texts(doc.querySelectorAll("#list > :nth-child(n+2):not(.x)"))', ["4"]],
    [
      '[doc.querySelector(".x").closest("ul") === list, list.closest("p"), list.matches(".b.a")]',
      [true, null, true],
    ],
    ['[list.classList.contains("b"), list.classList, list.attributes.id.value]', [true, ["a", "b"], "list"]],
    [
      '[doc.getElementsByClassName("b a").length, doc.getElementsByTagName("LI").item(3).previousElementSibling.className]',
      [1, "x"],
    ],
    [
      "[texts(table.rows), table.rows[1].cells[0].colSpan, table.rows[2].rowIndex]",
      [["head", "body", "sum"], 2, 2],
    ],
    ['["select", "input"].map((name) => doc.querySelector(name).value)', ["2", "on"]],
    ['[doc.querySelector(":checked[type]").style.fontSize, doc.querySelector("meta").content]', ["2px", "v"]],
    [
      "[list.firstChild.firstChild.nodeType === Node.TEXT_NODE, list instanceof Node, [] instanceof Node]",
      [true, true, false],
    ],
    ['doc.querySelector("li[")', expect.stringContaining('"li[" is not a valid selector')],
    ['doc.querySelector("")', expect.stringContaining("is not a valid selector")],
    ['new DOMParser().parseFromString("<p>")', expect.stringContaining('"text/html" or "text/xml"')],
  ]);
});

test("a document can be changed, and its lists and markup follow", async () => {
  const { expectAll, value } = await opened();
  await value(
    'const doc = html("<nav>n</nav><p>a</p><nav></nav><p>b</p>"), { body } = doc; [body.children, body.outerHTML]',
  );
  await expectAll([
    [
      'doc.querySelectorAll("nav").forEach((nav) => nav.remove()); [body.children.length, body.outerHTML]',
      [2, "<body><p>a</p><p>b</p></body>"],
    ],
    ['body.prepend(body.lastChild, "<"); body.innerHTML', "<p>b</p>&lt;<p>a</p>"],
    [
      'const copy = body.cloneNode(true); copy.firstChild.classList.add("k"); [copy.firstChild, body.firstChild]',
      ['<p class="k">b</p>', "<p>b</p>"],
    ],
    [
      'body.firstChild.outerHTML = "<i>1</i><i>2</i>"; body.lastChild.replaceWith(doc.createElement("BR")); body.innerHTML',
      "<i>1</i><i>2</i>&lt;<br>",
    ],
    [
      'body.innerHTML = "<b id=1>x<p>y</b>"; body.firstChild.id = "2"; body.innerHTML',
      '<b id="2">x</b><p><b id="1">y</b></p>',
    ],
    ["body.firstChild.append(body)", expect.stringContaining("inside itself")],
  ]);
});

const FEED = `
<?xml version="1.0"?><?xml-stylesheet href="a.xsl"?>
<!DOCTYPE rss [ <!-- it's ] --> <!ENTITY shop "Tom &amp; Co"> <!ATTLIST item lang CDATA "en"> ]>
<rss xmlns:atom="urn:atom" xmlns:dc="urn:dc"><channel><title>&shop;&nbsp;&#233;</title>
<atom:link href="/feed?a=1&amp;b=2" dc:kind='self'/><link>https://example.com</link>
<item><pubDate>Monday</pubDate><dc:creator>Ann</dc:creator><description><![CDATA[<p>a &amp; b</p>]]></description></item>
<entry xmlns="urn:atom"><id>1</id></entry></channel></rss>`;

test("XML keeps its case, its namespaces and its CDATA", async () => {
  const { expectAll, value } = await opened();
  await value(`const feed = xml(${JSON.stringify(FEED)}), one = (selector) => feed.querySelector(selector)`);
  await expectAll([
    [
      '[feed.title, one("pubDate").tagName, one("pubdate"), one("item").getAttribute("lang")]',
      ["Tom & Co\u00a0é", "pubDate", null, "en"],
    ],
    [
      '[one("channel > link").textContent, feed.querySelectorAll("*|link").length]',
      ["https://example.com", 2],
    ],
    [
      'texts(["creator", "dc|creator", "dc\\\\:creator", "item:has(creator) > :is(creator)"].map(one))',
      Array(4).fill("Ann"),
    ],
    [
      'texts([...feed.getElementsByTagName("dc:creator"), ...feed.getElementsByTagNameNS("urn:atom", "id")])',
      ["Ann", "1"],
    ],
    [
      'const self = one("[dc|kind]"); [self.getAttribute("href"), self.getAttributeNS("urn:dc", "kind"), self.prefix, self.localName]',
      ["/feed?a=1&b=2", "self", "atom", "link"],
    ],
    ['[one("description").textContent, one("description").firstChild.nodeType]', ["<p>a &amp; b</p>", 4]],
    [
      "const written = new XMLSerializer().serializeToString(feed); [written === `${xml(written)}`, xml(written).title]",
      [true, "Tom & Co\u00a0é"],
    ],
    ['one("dc:creator")', expect.stringContaining('write "dc|creator"')],
  ]);
});

test("malformed XML is refused, with its place", async () => {
  const { cell, value } = await opened();
  const laughs = Array.from({ length: 9 }, (_, n) => `<!ENTITY e${n + 1} "${`&e${n};`.repeat(10)}">`).join(
    "",
  );
  for (const [text, problem] of [
    ["<a>\n<b></a>", /line 2.*<b> must be closed first/],
    ["<a><b>cut", /<b> is never closed/],
    ["<a><![CDATA[cut", /cut off/],
    ["<a/><a/>", /second root/],
    ["<a/>more", /outside the root/],
    ["<a/></a>", /closes nothing/],
    ["", /no element/],
    ["<a>1 < 2</a>", /&lt;/],
    ["<a b=1/>", /name="value"/],
    ['<a b="1" b="2"/>', /twice/],
    ["<a>&notation;</a>", /does not define &notation;/],
    ["<a>&#x110000;</a>", /no such character/],
    ['<!DOCTYPE a [<!ENTITY e SYSTEM "other.xml">]><a>&e;</a>', /does not define &e;/],
    [`<!DOCTYPE a [<!ENTITY e0 "ha">${laughs}]><a>&e9;</a>`, /too long/],
    ["<!doctype html><html><br></html>", /pass "text\/html"/],
  ] as const)
    expect.soft((await cell(`xml(${JSON.stringify(text)})`)).error?.message, text).toMatch(problem);

  const { error } = await cell('const text = "<a>R&D &lt; <![CDATA[&]]></a>"; xml(text)');
  expect(await value(`xml(${/To mend that: (.*)\./.exec(error.message)![1]}).textContent`)).toBe("R&D < &");
});

test("a node is its markup in a digest, in output, as a value and as an argument", async () => {
  const { cell } = await opened({ tools: { echo: { execute: (input: unknown) => input } } });
  const result = await cell(`const doc = html("<p id=a>x"), p = doc.body.firstChild;
    console.log(p, p.childNodes, xml("<a/>")); [await use("tools@v1").echo({ p }), doc.querySelectorAll("p")]`);
  expect(okValue(result)).toEqual([{ p: '<p id="a">x</p>' }, ['<p id="a">x</p>']]);
  expect(result.output).toEqual(['HTMLElement "<p id=\\"a\\">x</p>" [Text "x"] Document "<a/>"']);
  expect(result.digest).toContain('[HTMLElement "<p id');
  expect((await cell("structuredClone(p)")).error.message).toContain("could not be cloned");
});

test("a page or a feed of 500 kB takes less than a quarter of the default fuel", async () => {
  const { cell } = await opened();
  const row =
    '<tr class="row"><td><a href="/wiki/Page?a=1&amp;b=2">Link</a></td><td>Some text, with <b>bold</b> words in it.</td></tr>\n';
  for (const parse of ["html", "xml"]) {
    const result =
      await cell(`const doc = ${parse}("<table>" + ${JSON.stringify(row)}.repeat(4200) + "</table>");
      const { children } = doc.querySelector("tr").parentNode;
      [texts(doc.querySelectorAll(".row td > a[href]")).length, children.filter((row) => row.nextElementSibling).length]`);
    expect(okValue(result)).toEqual([4200, 4199]);
    expect(result.fuel).toBeLessThan(500_000_000);
  }
});
