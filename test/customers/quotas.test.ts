import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { eventually, running } from "../server/served.ts";
import { okValue } from "../support/open.ts";
import { servedDesk, YEARLY } from "./desk.ts";

const EXCEEDED = { code: "quota_exceeded" };
const MANY = `for (let n = 0; n < 25; n++) await use("any@v1").create_trigger(space, { name: "t" + n, cron: "${YEARLY}", prompt: "Hi" })`;

test("by default, one message makes 20 triggers at most, and the library as many as it likes", async () => {
  const { client, runtime, customer } = await servedDesk();
  const library = runtime.workspace("acme");
  okValue(await (await library.kernel()).runCell(MANY.replace('"t"', '"own"')));
  const { text } = okValue(await (await customer("acme")).ask(running(MANY)));
  expect(text).toContain("has its 20 triggers");
  expect(await library.triggers.list()).toHaveLength(45);
  expect((await client.workspace("acme").usage()).quota).toEqual({
    fuelPerDay: 100_000_000_000,
    tokensPerDay: 2_000_000,
    storageMiB: 1024,
    triggers: 20,
    firingsPerDay: 300,
  });
});

test("the customers' quota holds for tokens alone, and a space's entry changes or lifts it", async () => {
  const spaces = {
    raised: { tokensPerDay: 1e9 },
    lifted: { tokensPerDay: null },
    free: {},
    "*": { storageMiB: 9 },
  };
  const { client, runtime, customer } = await servedDesk({
    config: { quotas: { customers: { tokensPerDay: 10 }, spaces } },
  });
  const acme = await customer("acme");
  okValue(await acme.ask("Hi"));
  await expect(acme.ask("Hi")).rejects.toMatchObject({ ...EXCEEDED, status: 429 });
  okValue(await client.workspace("acme").ask("Hi"));
  okValue(await runtime.workspace("acme").ask("Hi"));
  for (const name of ["raised", "lifted", "free"]) {
    const other = await customer(name);
    for (const text of ["Hi", "Again"]) okValue(await other.ask(text));
    expect((await client.workspace(name).usage()).quota.triggers).toBe(name === "free" ? undefined : 20);
  }
});

test("a token's fuel and storage are bounded", async () => {
  const customers = { fuelPerDay: 100_000, storageMiB: 0.5 };
  const { client, holder } = await servedDesk({ config: { quotas: { customers } } });
  const kernel = await (await holder("burner", { workspace: "burner" })).kernel();
  expect(await kernel.runCell("for (;;);")).toMatchObject({ fuel: 100_000 });
  await expect(kernel.runCell("1")).rejects.toMatchObject(EXCEEDED);

  const hoarder = await holder("hoarder", { workspace: "hoarder" });
  const file = new File([randomBytes(600_000)], "a.bin");
  await hoarder.upload(file);
  await eventually(() => expect(hoarder.upload(file)).rejects.toMatchObject(EXCEEDED));
  await client.workspace("hoarder").upload(file);
});

test("a token's triggers fire only so often in a day, and the owner's are not counted", async () => {
  const { client, system, holder } = await servedDesk({
    config: { quotas: { customers: { firingsPerDay: 2 } } },
  });
  const [app, owner] = [await holder("app", { workspace: "acme" }), client.workspace("acme")];
  await app.triggers.create({ name: "apps", on: "webhook", prompt: "Hi" });
  await owner.triggers.create({ name: "owners", on: "webhook", prompt: "Hi" });
  for (const name of ["owners", "apps", "apps", "apps", "owners"])
    await owner.request("POST", `/triggers/${name}/webhook`, { json: {} });
  await (await system.triggers()).fireDue();
  const firingsOf = async (name: string) => (await owner.triggers.get(name)).firings;
  expect(await firingsOf("apps")).toMatchObject([{ status: "queued" }, { status: "ok" }, { status: "ok" }]);
  expect(await firingsOf("owners")).toMatchObject([{ status: "ok" }, { status: "ok" }]);
  expect((await owner.usage()).firings).toBe(2);
});
