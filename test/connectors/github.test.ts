import { createRequire } from "node:module";
import { expect, test } from "vitest";
import type { Handler } from "../network/server.ts";
import { connected, reply, TOKEN } from "./connected.ts";

function recording(scenario: string): any[] {
  const path = `@octokit/fixtures/scenarios/api.github.com/${scenario}/normalized-fixture.json`;
  return structuredClone(createRequire(import.meta.url)(path));
}

/** Answers from traffic that was recorded at GitHub, and only a request that is the next recorded one. */
async function replaying(scenario: string, basePath = "") {
  const left = recording(scenario);
  const handler: Handler = ({ method, url, headers, body }, response) => {
    const next = left.shift();
    const asked = [method.toLowerCase(), url, headers.accept, body.length ? JSON.parse(`${body}`) : ""];
    if (
      JSON.stringify(asked) !==
      JSON.stringify([next.method, basePath + next.path, next.reqheaders.accept, next.body])
    )
      return reply(response, { message: `Not recorded: ${JSON.stringify(asked)}` }, 400);
    const { link = "", "content-type": type } = next.headers;
    response.writeHead(next.status, {
      "content-type": type,
      link: link.replaceAll("https://api.github.com", `http://${headers.host}${basePath}`),
    });
    response.end(typeof next.response === "string" ? next.response : JSON.stringify(next.response));
  };
  return { ...(await connected("github", handler, basePath)), left };
}

const [ISSUE] = recording("paginate-issues")[0].response;
const REPOSITORY = recording("get-repository")[0].response;

test("issues are paged by the Link header, also under an Enterprise server's base URL", async () => {
  const { value, left, server } = await replaying("paginate-issues", "/api/v3");
  const numbers = await value(`
    const numbers = [];
    for (let page = { hasMore: true }; page.hasMore; ) {
      page = await github.list_issues("octokit-fixture-org/paginate-issues", { limit: 3, cursor: page.cursor });
      numbers.push(...page.items.map((issue) => issue.number));
    }
    numbers`);
  expect(numbers).toEqual([13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1]);
  expect(left).toEqual([]);
  expect(server.seen[4]?.headers.authorization).toBe(`Bearer ${TOKEN}`);
});

test.each([
  [
    "search-issues",
    `github.search_issues("sesame repo:octokit-fixture-org/search-issues")`,
    {
      total: 2,
      incomplete: false,
      items: [{ number: 2, repo: "octokit-fixture-org/search-issues" }, { number: 1 }],
    },
  ],
  [
    "add-labels-to-issue",
    `github.create_issue(repo, { title: "Issue without a label" })
      .then(({ number }) => github.add_labels(repo, number, ["Foo", "bAr", "baZ"]))`,
    ["Foo", "bAr", "baZ"],
  ],
  [
    "create-file",
    `github.put_file(repo, "test.txt", { message: "create test.txt", content: "Test content" })`,
    { path: "test.txt", size: 12, commit: expect.stringMatching(/^\w{40}$/) },
  ],
  [
    "get-content",
    `github.list_files("octokit-fixture-org/hello-world")
      .then(([{ path }]) => github.get_file("octokit-fixture-org/hello-world", path))
      .then(async (file) => [file.name, await file.text()])`,
    ["README.md", "# hello-world"],
  ],
  ["mark-notifications-as-read", `github.mark_read("all").then(() => [])`, []],
  [
    "errors",
    `failure(github.request("POST", "/repos/" + repo + "/labels", { name: "foo", color: "invalid" }))`,
    {
      code: "invalid_request",
      status: 422,
      message: "GitHub answered 422: Validation Failed; color: invalid.",
    },
  ],
])("the requests are those recorded in %s", async (scenario, code, expected) => {
  const { value, left } = await replaying(scenario);
  expect(await value(`const repo = "octokit-fixture-org/${scenario}"; await ${code}`)).toMatchObject(
    expected,
  );
  expect(left).toEqual([]);
});

test("pull requests, comments and notifications go to their endpoints, and come back short", async () => {
  const pull = {
    ...ISSUE,
    head: { ref: "fix", sha: "abc" },
    base: { ref: "main", repo: REPOSITORY },
    merged_at: null,
  };
  const comment = { id: 7, user: null, body: "Why?", path: "a.ts", line: 3, created_at: ISSUE.created_at };
  const subject = { type: "PullRequest", title: "Fix", url: "https://api.github.com/repos/o/r/pulls/5" };
  const replies: Record<string, unknown> = {
    "GET /notifications?all=true&since=2030-01-01T00%3A00%3A00.000Z": [
      { id: "9", repository: REPOSITORY, subject },
    ],
    "PATCH /notifications/threads/9": null,
    "GET /repos/o/r/issues?state=all&labels=a%26b%2Cc": [ISSUE, { ...ISSUE, pull_request: {} }],
    "PATCH /repos/o/r/issues/5": { ...ISSUE, state: "closed" },
    "GET /repos/o/r/pulls?base=main": [pull],
    "POST /repos/o/r/pulls": pull,
    "GET /repos/o/r/pulls/5": { ...pull, mergeable: null },
    "GET /repos/o/r/pulls/5/files": [{ filename: "a.ts", patch: "@@" }],
    "GET /repos/o/r/pulls/5/reviews": [{ id: 8, state: "APPROVED", submitted_at: "then" }],
    "GET /repos/o/r/pulls/5/comments": [comment],
    "GET /repos/o/r/issues/5/comments?per_page=2": [comment],
    "POST /repos/o/r/issues/5/comments": comment,
    "GET /search/repositories?q=user%3A%40me&sort=stars": { items: [REPOSITORY] },
    "GET /repos/o/r/contents/my%20docs/%23%C3%A9%3F.md?ref=a%2Fb": { path: "my docs/#é?.md" },
  };
  const { value, server } = await connected("github", ({ method, url }, response) =>
    reply(response, replies[`${method} ${url}`]),
  );
  const got = await value(`[
    (await github.list_notifications({ all: true, since: "2030-01-01" })).items,
    await github.mark_read("9"),
    (await github.list_issues("o/r", { state: "all", labels: ["a&b", "c"] })).items.length,
    await github.update_issue("o/r", 5, { state: "closed", stateReason: "not_planned" }),
    (await github.list_pulls("o/r", { base: "main" })).items,
    await github.create_pull("o/r", { title: "Fix", head: "fix", base: "main" }),
    await github.get_pull("o/r", 5),
    (await github.list_changes("o/r", 5)).items,
    (await github.list_reviews("o/r", 5)).items,
    (await github.list_review_comments("o/r", 5)).items,
    await github.list_comments("o/r", 5, { limit: 2 }),
    await github.add_comment("o/r", 5, "Why?"),
    (await github.search_repos("user:@me", { sort: "stars" })).items,
    await github.list_files("o/r", "/my docs/#é?.md", "a/b"),
  ]`);
  expect(server.seen.map(({ method, url }) => `${method} ${url}`)).toEqual(Object.keys(replies));
  expect(JSON.parse(`${server.seen[3]?.body}`)).toEqual({ state: "closed", state_reason: "not_planned" });
  expect(got).toMatchObject([
    [{ id: "9", repo: REPOSITORY.full_name, number: 5, title: "Fix" }],
    null,
    1,
    { state: "closed", author: ISSUE.user.login, body: "" },
    [{ head: "fix", base: "main", merged: false, isPull: true }],
    { headSha: "abc" },
    { mergeable: null },
    [{ path: "a.ts", patch: "@@" }],
    [{ state: "APPROVED", createdAt: "then" }],
    [{ author: null, path: "a.ts", line: 3 }],
    { items: [{ body: "Why?" }], hasMore: false },
    { id: 7 },
    [{ repo: REPOSITORY.full_name }],
    [{ path: "my docs/#é?.md" }],
  ]);
});

test("a short rate limit is waited out, for a write too, and a long one is an error with its time", async () => {
  const script: [number, object, string?][] = [];
  const { value, waits, now } = await connected("github", (_, response) => {
    const [status, headers, message = "No"] = script.shift() ?? [200, {}];
    reply(response, status === 200 ? ISSUE : { message }, status, headers);
  });
  const spent = (seconds: number) => ({
    "x-ratelimit-remaining": "0",
    "x-ratelimit-reset": now / 1000 + seconds,
  });
  script.push([429, { "retry-after": "7" }], [403, spent(20)]);
  expect(await value(`(await github.create_issue("o/r", { title: "A" })).number`)).toBe(13);
  script.push([403, {}, "You have exceeded a secondary rate limit"]);
  await value(`await github.get_issue("o/r", 13)`);
  expect(waits).toEqual([7, 20 - 7, 60]);

  script.push([403, spent(1800)], [403, { "x-ratelimit-remaining": "12" }], [401, {}]);
  const get = `await failure(github.get_issue("o/r", 13))`;
  expect(await value(`[${get}, ${get}, ${get}]`)).toMatchObject([
    { code: "rate_limited", retryAt: "2030-01-31T00:30:00.000Z" },
    { code: "forbidden" },
    { code: "unauthorized", message: expect.stringContaining("anyrt connect github") },
  ]);
  expect(waits).toHaveLength(3);
});

test("after a server's fault a read is sent again, and a write is not", async () => {
  const { value, server } = await connected("github", (_, response) => response.writeHead(502).end("<html>"));
  expect(await value(`await failure(github.add_comment("o/r", 1, "Hi"))`)).toMatchObject({
    code: "outcome_unknown",
  });
  expect(server.seen).toHaveLength(1);
  expect(await value(`await failure(github.get_issue("o/r", 1))`)).toMatchObject({
    code: "unavailable",
    status: 502,
  });
  expect(server.seen).toHaveLength(5);
});

test("what goes wrong under a 200 is told", async () => {
  const { value } = await connected("github", ({ url }, response) => {
    const hit = { repository: REPOSITORY, path: "a.ts", text_matches: [{ fragment: "parse(" }] };
    if (url.startsWith("/search"))
      reply(response, { total_count: 4000, incomplete_results: true, items: [hit] });
    else if (url === "/graphql") reply(response, { data: null, errors: [{ message: "No such field" }] });
    else if (url.includes("contents")) reply(response, []);
    else response.end("<html>Sign in</html>");
  });
  expect(
    await value(`[
      await github.search_code("parse"),
      await failure(github.request("POST", "/graphql", { query: "{ x }" })),
      await failure(github.get_file("o/r", "src")),
      await failure(github.get_issue("o/r", 1)),
    ]`),
  ).toMatchObject([
    { incomplete: true, total: 4000, items: [{ fragments: ["parse("] }] },
    { message: "GitHub answered: No such field" },
    { code: "not_a_file" },
    { code: "bad_response", message: expect.stringContaining("connections.github.baseUrl") },
  ]);
});

test("the digest says that the default limit cut a list, unless the cell pages on", async () => {
  const { cell } = await connected("github", ({ url, headers }, response) => {
    const link = `<http://${headers.host}/repos/o/r/issues?page=2>; rel="next"`;
    reply(response, [ISSUE], 200, url.includes("page=2") ? {} : { link });
  });
  const digest = async (code: string) => (await cell(`(await ${code}).items.length`)).digest;
  const first = 'github.list_issues("o/r")';
  expect(await digest(first)).toContain("there are more");
  expect(await digest('github.list_issues("o/r", { limit: 1 })')).not.toContain("there are more");
  expect(await digest(`github.list_issues("o/r", { cursor: (await ${first}).cursor })`)).not.toContain(
    "there are more",
  );
});

test("a bare day in since is the local day", async () => {
  const { cell, server } = await connected("github", (_, response) => reply(response, []));
  await cell('await github.list_issues("o/r", { since: "2030-01-01" })', { timezone: "Asia/Tokyo" });
  expect(decodeURIComponent(server.seen[0]?.url ?? "")).toContain("since=2029-12-31T15:00:00.000Z");
});

test("a wrong argument is refused before any request", async () => {
  const { value, server } = await connected("github", (_, response) => reply(response, []), "/api/v3");
  const errors = await value(`await Promise.all([
    github.get_issue("just-a-name", 1),
    github.get_issue("../..", 1),
    github.get_issue("o/r"),
    github.get_file("o/r", "../../../user"),
    github.list_issues("o/r", { per_page: 5 }),
    github.list_issues("o/r", { limit: 500 }),
    github.list_issues("o/r", { since: "last week" }),
    github.list_issues("o/r", { cursor: "${server.url}/elsewhere" }),
    github.list_issues("o/r", { cursor: "2" }),
  ].map(failure))`);
  expect(errors.map(({ code }: any) => code)).toEqual([
    ...Array(7).fill("invalid_input"),
    "invalid_cursor",
    "invalid_cursor",
  ]);
  expect(errors[4].message).toContain('no option "per_page". The keys are: state, labels');
  expect(server.seen).toEqual([]);
});

test("GraphQL goes beside an Enterprise Server's /api/v3, and its rate limit under a 200 is waited out", async () => {
  const errors = [{ type: "RATE_LIMITED", message: "API rate limit exceeded" }];
  const script: [body: object, status?: number, headers?: object][] = [];
  const { value, server, waits, now } = await connected(
    "github",
    (_, response) => reply(response, ...script.shift()!),
    "/api/v3",
  );
  const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": now / 1000 + 9 };
  script.push(
    [{ errors }, 200, spent],
    [{}, 502],
    [{ data: { a: 1 } }],
    [{ data: { a: 1, b: null }, errors }],
  );
  expect(
    await value(`[
      await github.request("POST", "/graphql", { query: "{ a }" }),
      await failure(github.request("POST", "/graphql", { query: "mutation { a b }" })),
    ]`),
  ).toMatchObject([{ data: { a: 1 } }, { code: "invalid_request", data: { a: 1 } }]);
  expect(waits).toEqual([9, 2]);
  expect(server.seen.map(({ url }) => url)).toEqual(Array(4).fill("/api/graphql"));
});
