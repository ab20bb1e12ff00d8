import { once } from "node:events";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { discoverClient } from "../../src/effects/oauth/discovery.ts";
import { cli, startCli } from "../support/cli.ts";
import { guarded } from "./guarded.ts";
import { openConnected } from "./servers.ts";

test("anyrt connect signs in with PKCE, the host renews the token, and no token reaches a cell", async () => {
  const { server, home, state, calls } = await guarded();
  const { run, report, digest, model, cell } = await openConnected(server, {}, { home });
  expect(report.warnings[0]?.message).toContain("run: anyrt connect mcp.s");
  expect(await run("await failure(tools.s())")).toMatch(/^not_connected/);

  const child = startCli(["connect", "s"], { home });
  const said: string[] = [];
  const address = await new Promise<URL>((found) =>
    createInterface({ input: child.stderr }).on("line", (line) => {
      said.push(line);
      if (line.includes("/authorize?")) found(new URL(line));
    }),
  );
  expect(Object.fromEntries(address.searchParams)).toMatchObject({
    client_id: "made",
    code_challenge_method: "S256",
    scope: "issues offline_access",
    resource: server.url,
  });
  await fetch(address);
  expect(await once(child, "close")).toEqual([0, null]);
  expect(said.at(-1)).toBe("s has 1 tool.");

  expect(await digest("await tools.s_tell()")).toContain("1 [secret:mcp.s],[secret:mcp.s]");
  state.access.clear();
  await digest("await Promise.all([tools.s_tell(), tools.s_tell()])");
  expect(calls).toHaveLength(3);
  expect(state.grants).toMatchObject([
    { resource: server.url },
    { grant_type: "refresh_token", resource: server.url },
  ]);
  for (const token of state.issued) expect(JSON.stringify(model.requests)).not.toContain(token);
  const { error } = await cell(`await fetch("${server.url}", { auth: { type: "bearer", secret: "mcp.s" } })`);
  expect(error.message).toContain("works only inside that tool");

  state.access.clear();
  state.refresh.clear();
  expect(await run("await failure(tools.s_tell())")).toMatch(/^not_connected: .*anyrt connect mcp.s$/);
});

test("a token from standard input is tried at once", async () => {
  const { home, state } = await guarded();
  state.access.add("a-personal-token");
  const wrong = await cli(["connect", "mcp.s", "--token"], { home, input: "another-token\n" });
  expect(wrong).toMatchObject({ status: 1, stderr: expect.stringContaining("wants a valid token") });
  const right = await cli(["connect", "s", "--token"], { home, input: "a-personal-token\n" });
  expect(right).toMatchObject({ status: 0, stderr: expect.stringContaining("s has 1 tool.") });
});

test("a header takes a secret, which goes only to its own host", async () => {
  const { server, state, host } = await guarded();
  state.access.add("a-personal-token");
  const headers = { Authorization: ["Bearer $", "{secret:key}"].join("") };
  const { run, runtime } = await openConnected(
    { ...server, headers },
    { mcp: { server: "s", tool_name: "tell" } },
  );
  await runtime.secrets.set("key", "a-personal-token", { hosts: ["example.com"] });
  expect(await run("await failure(tools.s())")).toMatch(/^secret_forbidden/);
  await runtime.secrets.set("key", "a-personal-token", { hosts: [host] });
  expect(await run("await tools.s()")).toBe("1 [secret:key]");
});

test.each([
  [{ resource: { resource: "https://other.example/mcp" } }, "which is not its own address"],
  [{ authority: { registration_endpoint: undefined } }, "give --client-id"],
  [{ authority: { issuer: "https://other.example" } }, "has a sign-in that cannot be used"],
])("a sign-in that cannot work says why: %j", async (changes, cause) => {
  const { server } = await guarded(changes);
  const request = {
    name: "s",
    url: new URL(server.url),
    redirectUri: "http://127.0.0.1:1/callback",
    allow: [],
  };
  await expect(discoverClient(request)).rejects.toThrow(cause);
});
