import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { Lender, lentKernel } from "../../src/adapters/lender.ts";
import { libraryCaller } from "../../src/api/access.ts";
import { served } from "../server/served.ts";
import { spawnedCli, startCli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { connect, MODERN, type Options, overHttp, overStdio } from "./mcp-client.ts";
import { PIXEL, SHOW_PIXEL } from "./pixel.ts";

const SLOW = { timeout: 30_000 };
const echo = (word: string) =>
  `use("shell@v1").run("echo ${word}").then((exit) => exit.stdout, (error) => error.code)`;

const newHome = () =>
  tempFolder({
    "anyrt.yaml": "limits: { fuel: 50000000 }\nshell: { enabled: true, sandbox: false, approval: true }",
  });

describe.each([
  ["stdio", "legacy"],
  ["stdio", MODERN],
  ["http", "legacy"],
  ["http", MODERN],
])("over %s, in the protocol %j", (kind, mode) => {
  // Without a session, the older protocol cannot ask the user.
  const isStateless = kind === "http" && mode === "legacy";

  async function start(options: Options = {}) {
    const home = newHome();
    const server = kind === "http" ? await served({ home }) : undefined;
    const { runtime } = server ?? (await open({ home, resume: false }));
    return {
      runtime,
      ...(await connect(server ? overHttp(server.url) : overStdio(home), { mode, ...options })),
    };
  }

  test("two cells share a variable, which survives a runaway", async () => {
    const { client, cell, runtime } = await start();
    expect((await client.listTools()).tools).toMatchObject([
      { name: "run_cell", inputSchema: { required: ["code"] } },
    ]);
    expect(client.getInstructions()).toMatch(/^# Running code.*## agent:llm@v1.*chat\(/s);
    await cell("const n: number = 6");
    expect(await cell("for (;;);")).toMatchObject({
      isError: true,
      text: expect.stringContaining("out_of_fuel"),
    });
    const result = await cell('console.log("hi"); n * 7');
    expect(result).toMatchObject({ isError: false, text: "Output:\nhi\n\nValue:\n42" });
    expect((await runtime.replay(result._meta["anyrt/runId"])).same).toBe(true);
    expect(await cell(7)).toMatchObject({ isError: true, text: expect.stringContaining("code") });
    expect((await cell(SHOW_PIXEL)).content[1]).toEqual({
      type: "image",
      mimeType: "image/png",
      data: PIXEL,
    });
    const [, link] = (await cell('show(new File(["a,b"], "März 50%.csv"))')).content;
    expect(link).toMatchObject({
      type: "resource_link",
      name: "März 50%.csv",
      mimeType: "text/csv",
      size: 3,
    });
    const { contents } = await client.readResource({ uri: link.uri });
    expect(contents).toMatchObject([{ mimeType: "text/csv", blob: btoa("a,b") }]);
  });

  test.skipIf(isStateless)("the client's user approves and refuses, and the same cell goes on", async () => {
    const asked: string[] = [];
    const user = (message: string) => (asked.push(message) === 1 ? "accept" : "decline");
    const { cell } = await start({ user });
    expect((await cell(`[await ${echo("one")}, await ${echo("two")}]`)).text).toMatch(
      /Value:\n\[.*one.*refused/s,
    );
    expect(asked).toEqual([
      expect.stringMatching(/shell\.run.*echo one/s),
      expect.stringContaining("echo two"),
    ]);
  });

  test("a cancel ends the cell", async () => {
    const { cell, runtime } = await start();
    const controller = new AbortController();
    const running = cell("let n = 1; for (;;) await sleep(1000)", {}, { signal: controller.signal }).catch(
      () => {},
    );
    await expect.poll(() => runtime.runs(), SLOW).toHaveLength(1);
    controller.abort();
    await running;
    expect((await cell("typeof n")).text).toContain("undefined");
  });
});

test("a client that cannot ask its user is told what the cell waits for, and may cancel it", async () => {
  const home = newHome();
  const { cell } = await connect(overStdio(home));
  const [id] = (await cell(`const said = await ${echo("one")}`)).text.match(/int_\w+/)!;
  expect(await cell("1")).toMatchObject({ isError: true, text: expect.stringContaining(id) });
  const { runtime } = await open({ home, resume: false, env: { PATH: process.env.PATH } });
  await runtime.resolve(id, { approved: true });
  expect((await cell("said")).text).toContain("one");
  await cell("await sleep(86_400_000)");
  expect((await cell("said", { cancelSuspended: true })).text).toMatch(/cancelled.*This cell:.*one/s);
});

test("the user of a bound token's client is not asked what is for staff, and cannot answer it", async () => {
  const { url, token, client: owner, system } = await served({ home: newHome() });
  const asked: string[] = [];
  const user = (message: string) => (asked.push(message) ? "accept" : "decline");
  const { cell } = await connect(overHttp(url, await token("run", "acme")), { mode: MODERN, user });
  expect((await cell(`await ${echo("hello")}`)).text).toContain("Suspended");
  const [{ id, runId }] = await owner.interrupts();
  const lender = new Lender(system);
  const kernel = lentKernel({ ...libraryCaller("acme"), isStaff: false }, "mcp:run-1");
  expect(await lender.answer({ kernel }, runId, new Map([[id, { approved: true }]]))).toMatchObject({
    status: "suspended",
  });
  expect(asked).toEqual([]);
});

test("a long cell reports progress", async () => {
  const { cell } = await connect(overStdio(newHome()));
  const controller = new AbortController();
  const options = { signal: controller.signal, onprogress: () => controller.abort("progress came") };
  await expect(cell("await sleep(50_000)", {}, options)).rejects.toThrow("progress came");
});

test("a named kernel outlives the process, in its own working space", async () => {
  const home = newHome();
  const first = await connect(overStdio(home, "--kernel", "notes", "--space", "acme"));
  await first.cell("const place = space");
  await first.client.close();
  const second = await connect(overStdio(home, "--kernel", "notes", "--space", "acme"));
  expect((await second.cell("place")).text).toContain("acme");
});

test("the command ends with its input, or at SIGTERM, and prints nothing but the protocol", async () => {
  const home = newHome();
  expect(await spawnedCli(["mcp"], { home, input: "" })).toMatchObject({ status: 0, stdout: "" });
  expect(await spawnedCli(["mcp", "--space", "agent"], { home })).toMatchObject({ status: 2, stdout: "" });
  const child = startCli(["mcp"], { home });
  child.stdin.write('not JSON\n{"jsonrpc":"2.0","id":1,"method":"ping"}\r\n');
  expect(JSON.parse((await once(child.stdout, "data"))[0])).toMatchObject({ id: 1, result: {} });
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([0, null]);
});

describe("under serve", () => {
  test("it needs a token that may run", async () => {
    const { call, token } = await served();
    const ping = { jsonrpc: "2.0", id: 1, method: "ping" };
    expect((await call("POST /mcp", ping, { token: null })).status).toBe(401);
    expect((await call("POST /mcp", ping, { token: await token("read") })).status).toBe(403);
    expect((await call("GET /mcp")).status).toBe(405);
  });

  test("each token has its own kernel, unless they name one", async () => {
    const { url, token } = await served();
    const [a, b, bound] = [await token("run"), await token("run"), await token("run", "acme")];
    const typeOfN = async (who: string, query?: string) =>
      (await (await connect(overHttp(url, who, query))).cell("var was = typeof n; globalThis.n = 1; was"))
        .text;
    expect([await typeOfN(a), await typeOfN(b), await typeOfN(a)].join()).toMatch(
      /undefined.*undefined.*number/s,
    );
    const named = [
      await typeOfN(a, "?kernel=k"),
      await typeOfN(bound, "?kernel=k"),
      await typeOfN(b, "?kernel=k"),
    ];
    expect(named.join()).toMatch(/undefined.*undefined.*number/s);
  });

  test("a cell counts toward the token's runs, and a stop of the server parks it", async () => {
    const home = newHome();
    const { url, runtime, server } = await served({ home, config: { server: { maxRunsPerToken: 1 } } });
    const { cell } = await connect(overHttp(url), { mode: MODERN });
    const running = cell("await sleep(50_000)");
    await expect.poll(() => runtime.runs(), SLOW).toHaveLength(1);
    expect(await cell("1")).toMatchObject({
      isError: true,
      text: expect.stringContaining("maxRunsPerToken"),
    });
    await server.close();
    expect((await running).text).toContain("Suspended");
    expect(await (await open({ home, resume: false })).runtime.runs()).toMatchObject([
      { status: "suspended" },
    ]);
  });
});
