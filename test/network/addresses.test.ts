import { describe, expect, onTestFinished, test } from "vitest";
import { rangeOf } from "../../src/effects/http/addresses.ts";
import { HttpClient } from "../../src/effects/http/client.ts";
import type { Resolver } from "../../src/effects/http/dispatcher.ts";
import { open } from "../support/open.ts";
import { openWithServer, redirect, serve } from "./server.ts";

const RANGES = {
  public: "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808",
  loopback: "127.0.0.1 127.255.0.9 ::1 ::ffff:127.0.0.1 ::ffff:7f00:1 64:ff9b::7f00:1",
  private: "10.0.0.1 172.31.255.255 192.168.0.1 100.64.0.1 fd00::1 2606:4700::5efe:10.0.0.1",
  "link-local": "169.254.1.1 fe80::1 ::ffff:169.254.1.1",
  multicast: "224.0.0.1 ff02::1",
  reserved:
    "0.0.0.0 255.255.255.255 198.18.0.1 240.0.0.1 :: ::7f00:1 ::8.8.8.8 ::ffff:0:7f00:1 2002:7f00:1:: " +
    "2001::80ff:fffe 64:ff9b:1::a00:1 fec0::1 2001:db8::1 4000::1 fe80::1%eth0 name",
};

test.each(Object.entries(RANGES))("addresses are classed as %s", (range, addresses) => {
  for (const address of addresses.split(" ")) expect(rangeOf(address), address).toBe(range);
});

test("loopback is refused in every spelling, with the fix and with no connection", async () => {
  const server = await serve();
  const { value } = await open();
  for (const host of ["127.0.0.1", "2130706433", "0x7f.1", "127.0.0.1.", "[::ffff:127.0.0.1]"]) {
    const [code, message] = await value(
      `await fetch("http://${host}:${server.port}", { method: "POST" }).catch((e) => [e.code, e.message])`,
    );
    expect(code, host).toBe("address_forbidden");
    expect(message).toContain(`:${server.port}" to network.allow`);
  }
  expect(server.connections()).toBe(0);
});

test("a redirect to a port that is not allowed is refused", async () => {
  const other = await serve();
  const { value } = await openWithServer((_, response) => redirect(response, 302, other.url));
  expect(await value("await failure(fetch(base))")).toMatchObject({ code: "address_forbidden" });
  expect(other.connections()).toBe(0);
});

describe("with a resolver", () => {
  async function clientWith(allow: string[], resolve: Resolver) {
    const { system } = await open({ config: { network: { allow } } });
    const client = new HttpClient(system.config.network, system.secrets, resolve);
    onTestFinished(() => client.close());
    const { work } = system.store;
    const { signal } = work;
    const get = (url: string) =>
      client.request({ url: new URL(url), method: "GET", headers: [], signal, work });
    return { client, get, work };
  }

  test("a name is judged by its address, unless the name is allowed", async () => {
    const server = await serve();
    const { get } = await clientWith(["*.Inner.test"], async () => ["127.0.0.1"]);
    for (const name of ["outer.test", "inner.test", "notinner.test"]) {
      await expect(get(`http://${name}:${server.port}`)).rejects.toMatchObject({ code: "address_forbidden" });
    }
    expect(server.connections()).toBe(0);
    await get(`http://api.inner.test:${server.port}`);
    expect(server.seen[0]?.headers.host).toBe(`api.inner.test:${server.port}`);
  });

  test("the connection goes to the address that was judged, with no second look-up", async () => {
    const server = await serve();
    let lookups = 0;
    const { get } = await clientWith([server.host], async () => (lookups++ === 0 ? ["127.0.0.1"] : []));
    expect((await get(`http://api.test:${server.port}`)).status).toBe(200);
    expect(lookups).toBe(1);
  });

  test("a name with no address is a network failure", async () => {
    const { get } = await clientWith([], async () => []);
    await expect(get("http://gone.test")).rejects.toMatchObject({ code: "network" });
  });

  test("a write that is given up while it connects is never sent", async () => {
    const server = await serve();
    const controller = new AbortController();
    const { client, get, work } = await clientWith([server.host], async () => {
      controller.abort();
      return ["127.0.0.1"];
    });
    const url = new URL(`http://api.test:${server.port}`);
    const write = client.request({ url, method: "POST", headers: [], signal: controller.signal, work });
    await expect(write).rejects.not.toMatchObject({ code: "outcome_unknown" });
    await get(url.href);
    expect(server.seen.map(({ method }) => method)).toEqual(["GET"]);
  });

  test("the dispatcher guards another library's requests", async () => {
    const [allowed, other] = [await serve(), await serve()];
    const { client } = await clientWith([allowed.host], async () => []);
    const { fetch } = await import("undici");
    const dispatcher = await client.dispatcher();
    expect(await (await fetch(allowed.url, { dispatcher })).text()).toBe("ok");
    await expect(fetch(other.url, { dispatcher })).rejects.toMatchObject({
      cause: { code: "address_forbidden" },
    });
  });
});
