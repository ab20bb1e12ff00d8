import { createHmac, generateKeyPairSync, sign } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { eventually, served } from "../server/served.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { clocked, MINUTE, PROGRAMS } from "../triggers/clocked.ts";

const KEY = `whsec_${Buffer.from("twenty-four bytes of key").toString("base64")}`;
const OLD_KEY = `whsec_${Buffer.from("the key that came before").toString("base64")}`;
const JSON_TYPE = { "content-type": "application/json" };

const hook = (scheme: string, secret = "signing"): any => ({
  name: "hook",
  on: "webhook",
  program: "log@v1",
  signature: { scheme, secret },
});
const hex = (key: string, text: string) => createHmac("sha256", key).update(text).digest("hex");

/** Parsing and writing it again would change its bytes. */
const bodyOf = (id: string) => `{ "id":"${id}",\r\n "name": "Zoë \\u00e9", "n": 1.50 }\n`;

/** The headers that each sender gives an event, signed with these keys at a time in seconds. */
const SENDERS: Record<string, (id: string, keys: string[], time: number) => Record<string, string>> = {
  standard: (id, keys, time) => ({
    "webhook-id": id,
    "webhook-timestamp": String(time),
    "webhook-signature": keys
      .map((key) => new Webhook(key).sign(id, new Date(time * 1000), bodyOf(id)))
      .join(" "),
  }),
  github: (id, keys) => ({
    "x-github-delivery": id,
    "x-hub-signature-256": `sha256=${hex(keys.at(-1)!, bodyOf(id))}`,
  }),
  stripe: (id, keys, time) => ({
    "stripe-signature": `t=${time},${keys.map((key) => `v1=${hex(key, `${time}.${bodyOf(id)}`)}`).join(",")},v0=00`,
  }),
};

/** A checked trigger, whose clock stands at `seconds`. */
async function checking(scheme: string, key: string, seconds = 1_900_000_000) {
  const opened = await clocked({ start: new Date(seconds * 1000).toISOString() });
  await opened.runtime.secrets.set("signing", key, { hosts: [] });
  await opened.runtime.triggers.create(hook(scheme));
  const deliver = (headers: Record<string, string>, body: string) =>
    opened.triggers.receive("home", "hook", { headers, body: Buffer.from(body) });
  return { ...opened, deliver, seconds };
}

async function withAddress(scheme: string, query = "") {
  const server = await served();
  await server.deploy(PROGRAMS);
  const { call } = server;
  expect((await call(`POST /triggers${query}`, hook(scheme))).body).toMatchObject(hook(scheme));
  const { path } = (await call(`POST /triggers/hook/url${query}`)).body;
  const signed = (id: string, keys = [KEY], shift = 0) =>
    SENDERS[scheme]!(id, keys, Math.floor(Date.now() / 1000) + shift);
  const post = (body: string, headers: object, to = path) =>
    call(`POST ${to}`, body, { token: null, headers: { ...JSON_TYPE, ...headers } });
  return { ...server, signed, post };
}

describe.each(Object.keys(SENDERS))("a webhook signed as %s", (scheme) => {
  test("fires once, and only if the stored key signed these very bytes", async () => {
    const { call, post, signed } = await withAddress(scheme);
    const body = bodyOf("one");
    const keyless = await post(body, signed("one"));
    expect([keyless.status, keyless.body.error.message]).toEqual([401, expect.stringContaining("--no-host")]);
    await call("PUT /secrets/signing", { value: KEY, hosts: [] });

    const blank = Object.fromEntries(Object.keys(signed("one")).map((name) => [name, "v1,"]));
    for (const [text, headers] of [
      [body, {}],
      [body, blank],
      [body, signed("one", [OLD_KEY])],
      [JSON.stringify(JSON.parse(body)), signed("one")],
      ["{ no JSON", signed("one")],
    ] as const)
      expect((await post(text, headers)).status, JSON.stringify(headers)).toBe(401);
    expect((await call("POST /triggers/hook/webhook", body)).status).toBe(401);
    expect((await call("GET /triggers/hook")).body.firings).toEqual([]);

    const first = await post(body, signed("one", [OLD_KEY, KEY]));
    expect(first).toMatchObject({ status: 200, body: { repeated: false } });
    // Headers that the scheme does not use make no new event of it.
    const unsigned = {
      "idempotency-key": "new",
      "content-type": "text/plain",
      ...(scheme !== "standard" && { "webhook-id": "new" }),
    };
    const again = await post(body, { ...unsigned, ...signed("one", [KEY], -9) });
    expect(again.body).toEqual({ ...first.body, repeated: true });
    expect((await post(bodyOf("two"), signed("two"))).body.repeated).toBe(false);

    await eventually(async () => expect((await call("GET /unread")).body.counts).toEqual({ log: 2 }));
    const { webhook } = JSON.parse((await call("GET /unread")).body.posts[0].text).trigger;
    expect(webhook.body).toEqual({ id: "one", name: "Zoë é", n: 1.5 });
    expect(Object.keys(webhook.headers).join()).not.toContain("signature");

    await call("POST /triggers", { ...hook(scheme), args: { changed: true }, replace: true });
    expect((await post(body, signed("one"))).body.repeated).toBe(true);
  });
});

test.each(["standard", "stripe"])(
  "%s takes a signature only within five minutes of its time",
  async (scheme) => {
    const { deliver, seconds } = await checking(scheme, KEY);
    const at = (shift: number) => deliver(SENDERS[scheme]!("one", [KEY], seconds + shift), bodyOf("one"));
    for (const shift of [-301, 301]) await expect(at(shift)).rejects.toThrow("300 seconds");
    expect([(await at(-300)).repeated, (await at(300)).repeated]).toEqual([false, true]);
  },
);

test("the example of Standard Webhooks passes, also under Svix's headers and without the key's prefix", async () => {
  const key = "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";
  const { deliver, runtime, pass } = await checking("standard", `whsec_${key}`, 1614265330);
  const send = (prefix: string, id = "msg_p5jXN8AQM9LWM0D4loKWxJek") =>
    deliver(
      {
        [`${prefix}-id`]: id,
        [`${prefix}-timestamp`]: "1614265330",
        [`${prefix}-signature`]: "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
      },
      '{"test": 2432232314}',
    );
  expect((await send("webhook")).repeated).toBe(false);
  await expect(send("webhook", "msg_other")).rejects.toThrow("No signature fits");
  await runtime.secrets.set("signing", key, { hosts: [] });
  expect((await send("svix")).repeated).toBe(true);
  await pass(6 * MINUTE);
  await expect(send("webhook")).rejects.toThrow("300 seconds");
});

test("the example in GitHub's manual passes", async () => {
  const { deliver } = await checking("github", "It's a Secret to Everybody");
  const signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
  const send = () => deliver({ "x-hub-signature-256": signature }, "Hello, World!");
  expect([(await send()).repeated, (await send()).repeated]).toEqual([false, true]);
});

test("a public key checks Ed25519, and neither it nor an empty key passes an HMAC", async () => {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const bytes = Buffer.from(publicKey.export({ format: "jwk" }).x!, "base64url");
  const key = `whpk_${bytes.toString("base64")}`;
  const { deliver, runtime, seconds } = await checking("standard", key);
  const signed = Buffer.from(`one.${seconds}.hi`);
  const send = (signature: string, body = "hi") =>
    deliver(
      { "webhook-id": "one", "webhook-timestamp": String(seconds), "webhook-signature": signature },
      body,
    );
  const byHmac = (secret: string | Buffer) =>
    `v1,${createHmac("sha256", secret).update(signed).digest("base64")}`;
  const real = `v1a,${sign(null, signed, privateKey).toString("base64")}`;
  await expect(send(`${byHmac(key)} ${byHmac(bytes)} v1a,short`)).rejects.toThrow("No signature fits");
  await expect(send(real, "ho")).rejects.toThrow("No signature fits");
  expect((await send(real)).repeated).toBe(false);

  await runtime.secrets.set("signing", "whsec_", { hosts: [] });
  await expect(send(byHmac(""))).rejects.toThrow("damaged");
});

test("only an admin changes the check on an address", async () => {
  const { call, cell, token, post, signed, runtime } = await withAddress("github");
  await runtime.secrets.set("signing", KEY, { hosts: [] });
  const lesser = { token: await token("run") };
  for (const signature of [
    undefined,
    { scheme: "stripe", secret: "signing" },
    { scheme: "github", secret: "known" },
  ]) {
    const changed = { ...hook("github"), signature, replace: true };
    expect((await call("POST /triggers", changed, lesser)).status).toBe(403);
    const { error } = await cell(`await use("any@v1").create_trigger(space, ${JSON.stringify(changed)})`);
    expect(error.message).toContain("Only an admin");
  }
  const kept = { ...hook("github"), args: { more: 1 }, replace: true };
  expect((await call("POST /triggers", kept, lesser)).body).toMatchObject({ args: { more: 1 } });
  expect((await post(bodyOf("one"), {})).status).toBe(401);
  expect((await post(bodyOf("one"), signed("one"))).status).toBe(200);

  const unchecked = { ...kept, signature: undefined };
  await call("POST /triggers", unchecked);
  expect((await post("{}", {})).status).toBe(200);

  // Deleting it is no way round, since the address goes with it.
  await call("POST /triggers", kept);
  await call("DELETE /triggers/hook", undefined, lesser);
  await call("POST /triggers", unchecked, lesser);
  expect((await post("{}", {})).status).toBe(401);
});

test("a customer's trigger has its space's key, or one that is shared with it", async () => {
  const { runtime, system, deploy } = await clocked();
  await deploy(PROGRAMS);
  await runtime.secrets.set("signing", KEY, { hosts: [] });
  await runtime.workspace("globex").secrets.set("signing", KEY, { hosts: [] });
  const acme = runtime.workspace("acme");
  await acme.triggers.create(hook("github"));
  const send = async (key: string) =>
    (await system.triggers()).receive("acme", "hook", {
      headers: SENDERS.github!("one", [key], 0),
      body: Buffer.from(bodyOf("one")),
    });
  await expect(send(KEY)).rejects.toThrow("anyrt secrets set signing --no-host --space acme");
  await runtime.secrets.share("signing", "acme");
  await send(KEY);
  await acme.secrets.set("signing", OLD_KEY, { hosts: [] });
  await expect(send(KEY)).rejects.toThrow("No signature fits");
  await send(OLD_KEY);
});

test("the command line stores a key that no request can carry, and makes a checked trigger", async () => {
  const home = tempFolder();
  const anyrt = (line: string, input?: string) => cli(line.split(" "), { home, input });
  expect((await anyrt("secrets set signing", KEY)).status).toBe(2);
  expect((await anyrt("secrets set signing --no-host --host example.com", KEY)).status).not.toBe(0);
  expect((await anyrt("secrets set signing --no-host", KEY)).status).toBe(0);
  expect(JSON.parse((await anyrt("secrets ls --json")).stdout)).toMatchObject([
    { name: "signing", hosts: [] },
  ]);

  const add = "triggers add paid --prompt Hello --json";
  const made = await anyrt(`${add} --on webhook --signature stripe --secret signing`);
  expect(JSON.parse(made.stdout).signature).toEqual({ scheme: "stripe", secret: "signing" });
  for (const [flags, fault] of [
    ["--on webhook --secret signing", "scheme"],
    ["--on webhook --signature stripe", "secret"],
    ["--cron @daily --signature stripe --secret signing", "webhook"],
  ] as const)
    expect(JSON.parse((await anyrt(`${add} --replace ${flags}`)).stdout).error.message).toContain(fault);

  const { system } = await clocked({ home });
  await expect(system.secrets.reveal("signing", new URL("https://example.com"))).rejects.toThrow(
    "goes to no host",
  );
});
