import { expect, test } from "vitest";
import { connected, reply } from "./connected.ts";

test("a page that has only pull requests does not read as no issues", async () => {
  const issue = { number: 1, title: "Bug", labels: [], assignees: [], repository_url: "/repos/o/r" };
  const { value } = await connected("github", ({ url, headers }, response) => {
    if (url.endsWith("page=2")) return reply(response, [issue]);
    const link = `<http://${headers.host}/repos/o/r/issues?page=2>; rel="next"`;
    reply(response, [{ ...issue, number: 2, pull_request: {} }], 200, { link });
  });
  expect(await value('github.list_issues("o/r")')).toMatchObject({ items: [{ number: 1 }], hasMore: false });
});
