import { join } from "node:path";
import { expect, test } from "vitest";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { open } from "../support/open.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { obedient, openAgents } from "./agent.ts";

const SUPPORT = `# Café support
name: team/support
description: Helps with orders
instructions: "Answer in French: toujours."
context:
  - { name: customer, required: true }
tools:
  - { name: read_page, type: client }
`;

async function faultsOf(source: string) {
  const { runtime } = await open();
  const error = await runtime.agents.add(source, { file: "a.yaml" }).catch((thrown) => thrown);
  expect(await runtime.agents.list()).toEqual([]);
  return error.faults.map(({ line, message }: any) => `${line} ${message}`);
}

test("an agent is added, replaced, shown as written and removed", async () => {
  const { agents } = (await open()).runtime;
  expect(await agents.add(SUPPORT)).toEqual({
    name: "team/support",
    change: "added",
    revision: 1,
    warnings: [],
  });
  expect((await agents.add(SUPPORT)).change).toBe("unchanged");
  expect((await agents.get("team/support")).source).toBe(SUPPORT);
  expect((await agents.add({ name: "team/support" })).change).toBe("updated");
  expect(await agents.list()).toEqual([{ name: "team/support", description: "", tools: [] }]);
  await expect(agents.get("team/suport")).rejects.toThrow("There are: team/support");
  await agents.remove("team/support");
  expect(await agents.list()).toEqual([]);
});

test("a byte order mark and CRLF change nothing", async () => {
  const { agents } = (await open()).runtime;
  await agents.add(SUPPORT);
  const saved = Buffer.from(`\uFEFF${SUPPORT.replaceAll("\n", "\r\n")}`);
  expect((await agents.add(saved)).change).toBe("unchanged");
});

test("every fault names its line and key", async () => {
  const source = `name: a
instruction: Help.
context:
  - { name: code, default: 7 }
tools:
  - { name: x, type: clint }
  - name: y
    type: client
    input_schema: { type: object, properties: { n: { type: int } } }
hosts: ["https://example.com"]
`;
  expect((await faultsOf(source)).sort()).toEqual([
    expect.stringMatching(/^10 hosts\.0: expected a host with no scheme/),
    expect.stringMatching(/^2 instruction: .*The keys are: instructions/),
    expect.stringMatching(/^4 context\.0\.default: .*quotes/),
    expect.stringMatching(/^6 tools\.0\.type: .*client/),
    expect.stringMatching(/^9 tools\.1\.input_schema\.properties\.n\.type: .*integer/),
  ]);
});

test("what the home contradicts is a fault too", async () => {
  const source = `name: a
tools:
  - { name: finish, type: client }
  - { name: draw, type: app, app: { program: "paint@v1" } }
  - name: refund
    type: client
    input_schema: { type: object, properties: { customer: { type: string } } }
    bind: { custmer: x }
`;
  expect(await faultsOf(source)).toEqual([
    expect.stringMatching(/^3 tools\.0\.name: .*internal tool/),
    expect.stringMatching(/^4 tools\.1\.app: No program "paint@v1"/),
    expect.stringMatching(/^8 tools\.2\.bind\.custmer: .*It has: customer/),
  ]);
});

test("what can still be set up is a warning", async () => {
  const { add } = await openAgents();
  const tools = [{ name: "ask", type: "agent", agent: { name: "later" } }];
  const { warnings } = await add({ programs: ["ani@v1"], tools });
  expect(warnings.map(({ message }) => message)).toEqual([
    expect.stringMatching(/^programs\.0: .*any@v1/),
    expect.stringContaining('no agent "later" yet'),
  ]);
});

test("an agent has its own model and limits", async () => {
  const { add, turn, digest, model } = await openAgents();
  await add({ model: { ...model.entry, model: "other" }, limits: { cell_fuel: 1_000_000 } });
  expect(await digest("for (;;);")).toContain("1,000,000");
  expect(model.requests.at(-1)?.model).toBe("other");
  await add({ limits: { steps: 1 } });
  expect((await turn("1")).value.stop).toBe("step_limit");
});

test("the command line adds, lists, shows, runs and removes an agent", async () => {
  const home = tempFolder({ "agent.yaml": SUPPORT });
  const model = await scriptedModel(obedient);
  const agent = (...words: string[]) => cli(["agent", ...words], { home });
  expect((await agent("add", join(home, "agent.yaml"))).stdout).toBe("team/support: added\n");
  expect((await agent("ls")).stdout).toMatch(/team\/support +1 +Helps with orders/);
  expect((await agent("show", "team/support")).stdout).toBe(SUPPORT);
  const run = ["run", "team/support", "run space", "--space", "acme", ...model.flags];
  expect((await agent(...run)).stderr).toContain("needs context: give customer");
  expect((await agent(...run, "--context", "customer=a=b")).stdout).toContain("acme");
  expect(model.requests[0]?.messages[0]?.content).toMatch(/^Answer in French: toujours\.\n/);
  await agent("rm", "team/support");
  expect((await agent("ls", "--json")).stdout.trim()).toBe("[]");
});
