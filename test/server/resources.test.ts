import { build } from "esbuild";
import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { okValue } from "../support/open.ts";
import { scriptedModel, serve } from "../support/scripted-model.ts";
import { OWNER, served } from "./served.ts";

const greet = (word: string) => `/** Greets. */\nexport function main() {\n  return "${word}";\n}\n`;

test("files are deployed, with a report or with every fault", async () => {
  const { client } = await served();
  const files = {
    "programs/greet@v1.ts": greet("Hello"),
    "skills/_tone.md": "Be brief.",
    "skills/logo/SKILL.md": "---\nname: logo\ndescription: Our logo.\n---\nSee the file.",
    "skills/logo/logo.bin": new Uint8Array([0, 255]),
  };
  expect(await client.deploy({ files, target: "team" })).toMatchObject({
    added: ["greet@v1", "_tone", "logo"],
  });
  expect(okValue(await client.run("team:greet@v1"))).toBe("Hello");
  expect(await client.systemPrompt()).toContain("Be brief.");
  expect(await client.help("greet@v1")).toContain("Greets.");

  await client.deploy({ files: { "skills/_tone.md": "Be kind." }, target: "home" });
  expect((await client.skills.list()).filter(({ space }) => space !== "agent")).toMatchObject([
    { name: "_tone", space: "home", kind: "system", shadowed: false },
    { name: "_tone", space: "team", shadowed: true },
    { name: "logo", kind: "user", description: "Our logo." },
  ]);
  expect(await client.skills.get("team", "_tone")).toBe("Be brief.");

  const wrong = {
    "programs/bad@v1.ts": '/** Bad. */\nimport { z } from "zod";\nexport const main = () => z;',
  };
  await expect(client.deploy({ files: wrong, target: "team" })).rejects.toMatchObject({
    message: expect.stringContaining("The upload has 1 fault"),
    faults: [{ file: "programs/bad@v1.ts", line: 2 }],
  });
});

test.each(["../out.ts", "programs/../../out.ts", "/programs/a@v1.ts", "programs\\a@v1.ts", "notes.txt"])(
  "a deploy refuses the path %s",
  async (path) => {
    const { client } = await served();
    await expect(client.deploy({ files: { [path]: "" }, target: "team" })).rejects.toThrow(
      "is not README.md or a file under",
    );
  },
);

test("a program is saved, compared, restored and deleted", async () => {
  const { client } = await served();
  const { programs } = client;
  await programs.save("greet@v1", greet("Hello"));
  expect(await programs.save("greet@v1", greet("Bye"))).toMatchObject({ ok: true, revision: 2 });
  await expect(programs.save("greet@v1", "export {")).rejects.toMatchObject({
    code: "invalid_source",
    status: 400,
  });
  expect((await programs.diff("greet@v1")).diff).toContain('+  return "Bye";');
  await programs.restore("greet@v1");
  expect(await programs.get("home:greet@v1")).toMatchObject({
    revision: 3,
    source: greet("Hello"),
    space: "home",
  });
  expect(await programs.list()).toContainEqual(
    expect.objectContaining({ spec: "greet@v1", summary: "Greets." }),
  );
  await programs.remove("greet@v1");
  expect((await programs.revisions("greet@v1")).map(({ current }) => current)).toEqual([false, false, false]);
  await expect(programs.remove("any@v1")).rejects.toMatchObject({ code: "read_only", status: 403 });
});

test("days and times over HTTP are in the configured zone, or in the one that a request names", async () => {
  const { spaces } = (await served({ config: { timezone: "America/Los_Angeles" } })).client;
  await spaces.putType("home", { xKey: "sale", properties: [{ xKey: "at", kind: "date" }] });
  const sale = { op: "create", type: "sale", properties: { at: "2026-05-31T20:00" } } as const;
  const [west] = await spaces.change("home", [sale]);
  const [east] = await spaces.change("home", [sale], { timezone: "Asia/Tokyo" });
  expect([west?.properties.at, east?.properties.at]).toEqual([
    "2026-06-01T03:00:00.000Z",
    "2026-05-31T11:00:00.000Z",
  ]);
  const query = { type: "sale", filter: { at: "2026-05-31" } };
  expect((await spaces.query("home", query)).objects).toEqual([west, east]);
  expect((await spaces.query("home", { ...query, timezone: "Asia/Tokyo" })).objects).toEqual([east]);
  expect(await spaces.aggregate("home", { type: "sale", groupBy: "at:month" })).toEqual([
    { at: "2026-05", count: 2 },
  ]);
  await expect(spaces.query("home", { timezone: "Mars" })).rejects.toThrow(/IANA/);
});

test("objects that the API writes are those that cells read", async () => {
  const { client, value } = await served();
  const { spaces } = client;
  await spaces.create("crm");
  await spaces.putType("crm", { xKey: "deal", properties: [{ xKey: "size", kind: "number" }] });
  const [big, small] = await spaces.change("crm", [
    {
      op: "create",
      type: "deal",
      name: "Big",
      properties: { size: 9 },
      markdown: "About walruses. [[Small]]",
    },
    { op: "create", type: "deal", name: "Small", properties: { size: 1 } },
  ]);
  expect(await value(`(await use("any@v1").get_object("crm", "${big!.id}")).name`)).toBe("Big");
  expect((await spaces.query("crm", { type: "deal", filter: { size: { $gt: 5 } } })).objects).toEqual([big]);
  expect(await spaces.aggregate("crm", { type: "deal" })).toEqual([{ count: 2 }]);
  expect((await spaces.search("crm", "walrus")).hits).toMatchObject([{ id: big!.id }]);
  expect((await spaces.links("crm", small!.id)).backlinks).toMatchObject([{ id: big!.id }]);
  expect(await spaces.types("crm")).toContainEqual(expect.objectContaining({ xKey: "deal" }));

  const halfWrong = spaces.change("crm", [
    { op: "delete", id: big!.id },
    { op: "update", id: small!.id, properties: { size: "x" } },
  ]);
  await expect(halfWrong).rejects.toMatchObject({ status: 400 });
  await expect(spaces.change("agent", [{ op: "create" }])).rejects.toMatchObject({ code: "read_only" });

  await spaces.attach("crm", big!.id, new File(["<script>"], "a/b.html"));
  const { files } = await spaces.get("crm", big!.id);
  expect(files).toMatchObject([{ name: "a/b.html", type: "text/html" }]);
  expect(await (await client.file(files![0]!)).text()).toBe("<script>");
  await spaces.detach("crm", big!.id, "a/b.html");
  expect((await spaces.get("crm", big!.id)).files).toBeUndefined();
});

test("an upload is served as it came and never as a page, and a stored secret is never served", async () => {
  const { client, call, logs } = await served();
  await client.secrets.set("key", "hunter2-hunter2", { hosts: ["api.example.com"] });
  const { hash } = await client.upload(new File(["<b>hunter2-hunter2</b>"], "page.html"));
  const { body, headers } = await call(`GET /files/${hash}`);
  expect(body).toBe("<b>hunter2-hunter2</b>");
  expect([headers.get("content-type"), headers.get("x-content-type-options")]).toEqual([
    "application/octet-stream",
    "nosniff",
  ]);
  const list = await client.secrets.list();
  expect(list).toMatchObject([{ name: "key", hosts: ["api.example.com"] }]);
  expect(JSON.stringify([list, logs])).not.toContain("hunter2");
  await client.secrets.remove("key");
  await expect(client.secrets.remove("key")).rejects.toMatchObject({ status: 404 });
});

test("the models are listed, and none if none is set up", async () => {
  expect(await (await served()).client.models()).toEqual([]);
  const { client } = await served({ config: (await scriptedModel([])).config });
  expect((await client.models())[0]).toEqual({
    tier: "codegen",
    provider: "openai-compatible",
    model: "scripted",
    source: "anyrt.yaml",
  });
});

test("the client says what is wrong with its address or its token", async () => {
  expect(() => connect({ url: "localhost:7411", token: "t" })).toThrow("http://127.0.0.1:7411");
  expect(() => connect({ url: "http://127.0.0.1:7411", token: undefined as any })).toThrow("token");
  const page = await serve((_, response) => response.end("<html>"));
  await expect(connect({ url: page, token: "t" }).me()).rejects.toMatchObject({ code: "invalid_reply" });
  const { url, server, clientOf, token } = await served();
  expect((await clientOf(` ${await token("read")}\n`).me()).scope).toBe("read");
  await server.close();
  await expect(connect({ url, token: "t" }).me()).rejects.toMatchObject({ code: "unreachable" });
});

test("the client bundles for a browser, with nothing of the host", async () => {
  const entryPoints = ["src/client/index.ts"];
  const { metafile } = await build({
    entryPoints,
    bundle: true,
    platform: "browser",
    write: false,
    metafile: true,
  });
  expect(
    Object.keys(metafile.inputs).filter(
      (path) => !/^src\/(client|api\/portable)\/|\/eventsource-parser\//.test(path),
    ),
  ).toEqual([]);
});

test("the client asks again for a file when the connection drops", async () => {
  const { url } = await served();
  let drops = 1;
  const dropping = (address: any, init: any) =>
    init.method === "GET" && drops-- > 0 ? Promise.reject(new Error("dropped")) : fetch(address, init);
  const client = connect({ url, token: OWNER, fetch: dropping });
  const stored = await client.upload(new File(["tea"], "a.txt"));
  expect(await (await client.file(stored)).text()).toBe("tea");
});
