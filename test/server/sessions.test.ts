import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { startServer } from "../../src/server/server.ts";
import { OWNER, served } from "./served.ts";
import { allRows } from "./stored.ts";

const PRINTED = "the-token-that-was-printed";
const REFUSED = { code: "unauthorized" };

test("only the printed token gets a session, which ends when told or expired, and no server with a given token takes", async () => {
  const { system, client, clientOf, token } = await served();
  const log = pino({ level: "silent" });
  const server = await startServer(system, { ownerToken: PRINTED, isTokenPrinted: true, log, port: 0 });
  onTestFinished(() => server.close());
  const as = (secret: string) => connect({ url: server.url, token: secret });
  const begin = async (secret = PRINTED) => (await as(secret).request<any>("POST", "/sessions")).token;

  const [first, second] = [await begin(), await begin()];
  expect(await as(first).me()).toMatchObject({ name: "owner", expiresAt: expect.any(String) });
  expect(JSON.stringify(await allRows(system))).not.toContain(first);
  for (const other of [first, await token("admin")]) expect(await begin(other)).toBeUndefined();
  expect(await client.request("POST", "/sessions")).toEqual({});
  await expect(clientOf(first).me()).rejects.toMatchObject(REFUSED);
  await expect(as(OWNER).me()).rejects.toMatchObject(REFUSED);

  await as(first).request("DELETE", "/sessions/current");
  await expect(as(first).me()).rejects.toMatchObject(REFUSED);
  await as(second).request("DELETE", "/sessions");
  await expect(as(second).me()).rejects.toMatchObject(REFUSED);
  const third = await begin();
  await system.store.write((tx) => tx.updateTable("sessions").set({ expires_at: Date.now() }).execute());
  await expect(as(third).me()).rejects.toMatchObject(REFUSED);
});
