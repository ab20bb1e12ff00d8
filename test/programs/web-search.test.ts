import { expect, test } from "vitest";
import { ground } from "../../programs/webSearch@v1/ground.ts";
import { okValue, open } from "../support/open.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { CITED, groundedServer, SEEN, SNIPPET, searxngServer } from "./search-servers.ts";

const SEARCH = '(await use("webSearch@v1").search("When is high tide?"))[0]';
const RESULTS = { results: [{ ...CITED, content: SNIPPET }] };

const TOOLS = {
  anthropic: [{ type: "web_search_20250305", name: "web_search", max_uses: 5 }],
  openai: [{ type: "web_search" }],
  google: [{ googleSearch: {} }],
};

test.each(["anthropic", "openai", "google"] as const)(
  "%s searches with its own tool, and only its sources' addresses are reported",
  async (provider) => {
    const text = `Twice a day ([Tides](${CITED.url}), [more](https://example.com/made-up)).`;
    const server = await groundedServer(provider, { text }, { text, fromMemory: true });
    const { cell, value, runtime } = await open({ config: { models: { codegen: server.entry } } });
    const result = await cell(SEARCH);
    expect(okValue(result)).toEqual({
      query: "When is high tide?",
      answer: `Twice a day ([Tides](${CITED.url}), more).`,
      sources: [provider === "anthropic" ? { ...CITED, snippet: SNIPPET } : CITED],
    });
    expect(server.bodies[0].tools).toEqual(TOOLS[provider]);
    expect(okValue(await runtime.replay(result.runId))).toEqual(result.value);
    expect(server.bodies).toHaveLength(1);
    expect(await value(SEARCH)).toMatchObject({ answer: "", error: { code: "no_sources" } });
  },
);

test("an answer loses the secrets of its provider's server", async () => {
  const server = await groundedServer("openai", { text: "Got sk-live-7731." });
  const { value, runtime } = await open({ config: { models: { codegen: server.entry } } });
  await runtime.secrets.set("key", "sk-live-7731", { hosts: [new URL(server.entry.baseUrl).host] });
  expect((await value(SEARCH)).answer).toBe("Got [secret:key].");
});

test("a failure inside Anthropic's 200 is an error, and a paused turn keeps what it had", async () => {
  const server = await groundedServer(
    "anthropic",
    { text: "Sorry.", errorCode: "too_many_requests" },
    { text: `See ${SEEN.url}.`, stopReason: "pause_turn" },
  );
  const { value } = await open({ config: { models: { codegen: server.entry } } });
  expect((await value(SEARCH)).error.message).toContain("too_many_requests");
  expect(await value(SEARCH)).toMatchObject({
    answer: `See ${SEEN.url}.`,
    sources: [CITED, SEEN],
    error: { code: "incomplete" },
  });
});

test("a reply that breaks off is asked for again, and searches count against the limit on tokens", async () => {
  const server = await groundedServer("openai", { text: "Half", breaks: true }, { text: "Whole." });
  const { value } = await open({ config: { models: { codegen: server.entry }, turn: { tokens: 900 } } });
  expect(await value(`[${SEARCH}, ${SEARCH}]`)).toMatchObject([
    { answer: "Whole." },
    { error: { code: "token_limit" } },
  ]);
});

test("SearXNG's queries run side by side, and each failure fills its own slot", async () => {
  const replies: Record<string, object | number> = {
    tides: { results: [{ url: "magnet:?xt=1", title: null }, ...RESULTS.results, ...RESULTS.results] },
    forbidden: 403,
    page: 200,
    down: { unresponsive_engines: [["brave", "CAPTCHA"]] },
    nothing: {},
    unanswered: RESULTS,
  };
  const queries = Object.keys(replies);
  const server = await searxngServer(async (query) => {
    await expect.poll(() => server.requests.length, { timeout: 20_000 }).toBe(queries.length);
    return replies[query] as object;
  });
  const model = await scriptedModel(({ messages }) =>
    messages.at(-1)?.content.includes("unanswered")
      ? { status: 400 }
      : `“${SNIPPET}” “It is always at noon.”`,
  );
  const { value } = await open({ config: { ...model.config, webSearch: { searxngUrl: server.origin } } });
  const failure = (words: string) => ({ sources: [], error: { message: expect.stringContaining(words) } });
  expect(await value(`await use("webSearch@v1").search(${JSON.stringify(queries)})`)).toMatchObject([
    { answer: `“${SNIPPET}” It is always at noon.`, sources: [{ ...CITED, snippet: SNIPPET }] },
    failure("search.formats"),
    failure("webSearch.searxngUrl"),
    failure("brave: CAPTCHA"),
    failure("No source"),
    { answer: "", sources: [CITED], error: { code: "request_refused" } },
  ]);
});

test.each(["/searx", "/searx/", "/searx/search"])("a query reaches SearXNG at %s as text", async (path) => {
  const server = await searxngServer(() => ({}));
  const { value, cell } = await open({ config: { webSearch: { searxngUrl: server.origin + path } } });
  await value('await use("webSearch@v1").search("C# !! :hover a&format=csv")');
  const [{ pathname, searchParams }] = server.requests as [URL];
  expect([pathname, ...searchParams]).toEqual([
    "/searx/search",
    ["q", 'C# "!!" ":hover" a&format=csv'],
    ["format", "json"],
  ]);
  expect((await cell(`await fetch("${server.origin}")`)).status).toBe("error");
});

test("config@v1 chooses the provider, and refuses one that cannot be used", async () => {
  const [model, google] = await Promise.all([
    scriptedModel([]),
    groundedServer("google", { text: "Twice." }),
  ]);
  const { value, cell } = await open({ config: { models: { codegen: model.entry, vision: google.entry } } });
  const set = (given: unknown) =>
    cell(`await use("config@v1").set("webSearch.provider", ${JSON.stringify(given)})`);
  expect((await value(SEARCH)).error.code).toBe("no_search_provider");
  expect((await set("searxng")).error.message).toContain("webSearch.searxngUrl");
  expect((await set("openai")).error.message).toContain("OPENAI_API_KEY");
  for (const wrong of ["bing", "google/../x", "openai-compatible/x", { provider: "google" }]) {
    expect((await set(wrong)).error.message).toContain("expected searxng");
  }
  expect(okValue(await set("google"))).toMatchObject({
    value: "google/gemini-flash-latest",
    source: "config@v1",
  });
  expect((await value(SEARCH)).answer).toBe("Twice.");
  expect(okValue(await set(null)).value).toBe(null);
});

const SOURCES = [
  { url: "https://en.wikipedia.org/wiki/Tide_(sea)", title: "Tide" },
  {
    url: "https://a.org/x?utm_source=openai",
    title: "A",
    snippet: "Call https://api.a.org/v1. 潮は一日に二回来る。",
  },
  { url: "https://b.org/", title: "B", snippet: SNIPPET },
];

test.each([
  "See [Tide](https://en.wikipedia.org/wiki/Tide_(sea)) or (https://b.org/).",
  "Call `https://api.a.org/v1` from Node.js/Deno.",
  'The film "High Tide" says "high water comes twice".',
  '```js\nf("not a quotation at all"); a[0](x)\n```',
  "> High water comes twice a day.\n「一日に二回来る」",
])("%j is left as it is", (text) => {
  expect(ground(text, SOURCES)).toBe(text);
});

test.each([
  ["At https://a.org/x, and", "At https://a.org/x?utm_source=openai, and"],
  ["At https://b.org/deeper or https://b.org.evil.com.", "At (link removed) or (link removed)."],
  ["At www.c.org and c.com/page!", "At (link removed) and (link removed)!"],
  [
    "[https://c.org/](https://c.org/) ![pixel](//c.org/p.png) [run](javascript:x())",
    "(link removed) pixel run",
  ],
  ["[1]: https://c.org/a\n`curl https://c.org/b`", "[1]: (link removed)\n`curl (link removed)`"],
  [
    'He said "low water comes twice".\n> It never comes at all.',
    "He said low water comes twice.\nIt never comes at all.",
  ],
  ["「潮は三回来る」", "潮は三回来る"],
])("%j loses what no source gave", (text, expected) => {
  expect(ground(text, SOURCES)).toBe(expected);
});
