import { join } from "node:path";
import { expect, test } from "vitest";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/folders.ts";
import { servedDesk } from "./desk.ts";

const TAKEN = { status: 409, code: "space_taken" };
const forCustomer = (customer: string) => ({ agent: "desk", context: { customer } });

test("a token for an agent gets a new space, and only its replacement gets that again", async () => {
  const { client, holder } = await servedDesk();
  const spaceOf = async (name: string, terms: object) => {
    const { workspace } = await (await holder(name, terms)).me();
    await client.tokens.revoke(name);
    return workspace;
  };
  const first = await spaceOf("home", forCustomer("acme"));
  expect(first).toMatch(/^home-[0-9a-f]{8}$/);
  expect(await spaceOf("home", forCustomer("globex"))).not.toBe(first);
  expect(await spaceOf("home", forCustomer("acme"))).toBe(first);
  expect(await spaceOf("visitor", { agent: "desk" })).not.toBe(await spaceOf("visitor", { agent: "desk" }));
  await spaceOf("named", { workspace: "home", ...forCustomer("acme") });
  expect(await spaceOf("named", forCustomer("acme"))).not.toBe("home");
  expect(await spaceOf(`7.a@${"b".repeat(90)}`, { agent: "desk" })).toMatch(/^t7-a-b+-[0-9a-f]{8}$/);
});

test("a space takes no token for another agent or context, unless they share it", async () => {
  const { client, holder, customer } = await servedDesk();
  await client.agents.add({ name: "other" });
  await customer("acme", { expiresInDays: 1e-9 });
  const join = (name: string, terms: object) => holder(name, { workspace: "acme", ...terms });
  for (const terms of [
    forCustomer("globex"),
    { ...forCustomer("globex"), staff: true },
    { ...forCustomer("acme"), agent: "other" },
    { agent: "desk" },
    {},
  ])
    await expect(join("second", terms)).rejects.toMatchObject(TAKEN);
  await join("staff", { staff: true });
  await join("phone", forCustomer("acme"));
  await join("second", { ...forCustomer("globex"), share: true });
  await expect(join("third", forCustomer("acme"))).rejects.toThrow('the token "second"');
});

test("a revoked token keeps its space for its customer, until that is empty or removed", async () => {
  const { client, customer } = await servedDesk();
  await customer("typo", { workspace: "acme" });
  await client.tokens.revoke("typo");
  await (await customer("acme")).ask("Hi");
  await client.tokens.revoke("acme");
  await expect(customer("globex", { workspace: "acme" })).rejects.toThrow('the revoked token "acme"');
  expect(await (await customer("acme")).chats.list()).toHaveLength(1);
  await client.removeSpace("acme");
  expect(await (await customer("globex", { workspace: "acme" })).chats.list()).toEqual([]);
});

test("of several tokens that are made at once for one space, one customer's is", async () => {
  const { customer } = await servedDesk();
  const made = await Promise.allSettled([..."abcdef"].map((name) => customer(name, { workspace: "acme" })));
  expect(made.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
});

test("the command says which space a token got, and takes --share and --open-context", async () => {
  const home = tempFolder({ "desk.yaml": "name: desk" });
  await cli(["agent", "add", join(home, "desk.yaml")], { home });
  const create = (words: string) =>
    cli(["tokens", "create", ...words.split(" "), "--agent", "desk"], { home });
  const { stdout, stderr } = await create("ada --context customer=1");
  expect(stdout).toMatch(/^anyrt_\S+\n$/);
  const [space] = /ada-[0-9a-f]{8}/.exec(stderr)!;
  expect((await create(`bob --workspace ${space}`)).stderr).toContain("--share");
  const shared = await create(`bob --workspace ${space} --share --open-context page --json`);
  expect(JSON.parse(shared.stdout)).toMatchObject({ workspace: space, openContext: ["page"] });
});
