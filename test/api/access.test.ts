import { expect, test } from "vitest";
import { allOperations } from "../../src/api/operations.ts";
import { OWNER, served } from "../server/served.ts";

const KINDS = {
  read: { scope: "read" },
  run: { scope: "run" },
  admin: { scope: "admin" },
  "bound-read": { scope: "read", workspace: "acme" },
  "bound-run": { scope: "run", workspace: "acme" },
  "bound-admin": { scope: "admin", workspace: "acme" },
  "agent-read": { scope: "read", workspace: "acme", agent: "a", share: true },
  "agent-run": { scope: "run", workspace: "acme", agent: "a", share: true },
} as const;

// The table is what the server answered. A change to it is a change of who may do what: read it before you update it.
test("every operation admits exactly these kinds of token", async () => {
  const { client, call, server } = await served();
  await client.agents.add({ name: "a" });
  const tokens: Record<string, string | null> = { none: null, wrong: "anyrt_wrong", owner: OWNER };
  for (const [name, terms] of Object.entries(KINDS))
    tokens[name] = (await client.tokens.create({ name, ...terms })).token;
  tokens.revoked = (await client.tokens.create({ name: "revoked", scope: "admin" })).token;
  await client.tokens.revoke("revoked");
  tokens.expired = (
    await client.tokens.create({ name: "expired", scope: "admin", expiresInDays: 1e-9 })
  ).token;

  const routes = server.routes.filter(({ access }) => access !== "open" && access !== "signed");
  const operations = (await allOperations()).map(({ name }) => name);
  expect(routes.flatMap(({ name }) => name ?? [])).toEqual(operations);

  const lines: string[] = [];
  for (const { method, path } of routes) {
    const admitted: string[] = [];
    for (const [kind, token] of Object.entries(tokens)) {
      // The parameter is refused just after the token is admitted, so nothing is done.
      const { status } = await call(
        `${method} ${path.replace(/:\w+(\{.*?\})?/g, "x")}?nonsense=1`,
        undefined,
        { token },
      );
      expect([400, 401, 403], `${kind}: ${method} ${path}`).toContain(status);
      if (status === 400) admitted.push(kind);
    }
    lines.push(`${path} ${method}: ${admitted.join(" ")}\n`);
  }
  await expect(lines.sort().join("")).toMatchFileSnapshot("access.txt");
});
