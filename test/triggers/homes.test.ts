import { expect, test } from "vitest";
import type { System } from "../../src/runtime.ts";
import { spaceId } from "../../src/spaces/spaces.ts";
import { receive } from "../../src/sync/receive.ts";
import { advance } from "../../src/triggers/due.ts";
import { readObject, writeObject } from "../../src/triggers/objects.ts";
import { triggerId } from "../../src/triggers/rows.ts";
import { tempFolder } from "../support/folders.ts";
import { clocked, HOUR } from "./clocked.ts";

const HOURLY = { name: "hourly", cron: "0 * * * *", program: "log@v1" };

async function send(from: System, to: System): Promise<void> {
  const query = from.store.db.selectFrom("object_updates").select(["object_id", "data"]).orderBy("seq");
  const rows = await query.where("space_id", "=", spaceId("home")).execute();
  const updates = rows.map(({ object_id: id, data }) => ({ id, data: Buffer.from(data).toString("base64") }));
  await receive(to.store, { spaceId: spaceId("home"), updates, origin: "peer" });
}

test("two runtimes on one home fire each time once", async () => {
  const home = tempFolder({});
  const first = await clocked({ home });
  const second = await clocked({ home });
  await first.create(HOURLY);
  await first.create({ on: {}, program: "log@v1" });
  for (let hour = 0; hour < 5; hour++) {
    await first.value("await any.create_object(space, {})");
    await Promise.all([first.pass(HOUR), second.pass(HOUR)]);
    await first.pass();
  }
  expect(await first.fired()).toHaveLength(10);
});

test("a firing that was stored and not started, or that ran and was not noted, runs once", async () => {
  const home = tempFolder({});
  const first = await clocked({ home });
  await first.create(HOURLY);
  const parts = { ...first.system, builtIn: [], now: () => Date.parse("2030-01-07T09:00Z") };
  await first.system.store.write((tx) => advance(parts, tx, triggerId("home", "hourly")));
  await first.runtime.close();

  const second = await clocked({ home });
  await second.pass(HOUR);
  await second.system.store.write((tx) =>
    tx.updateTable("firings").set({ state: "queued", ended_at: null }).execute(),
  );
  await second.pass();
  expect(await second.fired()).toHaveLength(1);
  expect(await second.triggers.firings("home", "hourly", 5)).toMatchObject([{ status: "ok" }]);
});

test("only the home that a trigger names fires it, and any replica can pause or take it", async () => {
  const [here, there] = [await clocked(), await clocked()];
  async function counts(): Promise<number[]> {
    await send(here.system, there.system);
    await send(there.system, here.system);
    for (const time of [0, HOUR]) for (const each of [here, there]) await each.pass(time);
    return [(await here.fired()).length, (await there.fired()).length];
  }
  await here.create(HOURLY);
  expect(await counts()).toEqual([1, 0]);
  expect((await there.get("hourly")).firedBy).toMatch(/^home_/);
  await expect(there.triggers.run("home", "hourly")).rejects.toMatchObject({ code: "trigger_elsewhere" });
  await there.triggers.setState("home", "hourly", "paused");
  expect(await counts()).toEqual([1, 0]);
  await there.triggers.setState("home", "hourly", "active");
  expect(await counts()).toEqual([2, 0]);
  await there.create({ ...HOURLY, replace: true });
  expect(await counts()).toEqual([2, 1]);
  await here.triggers.delete("home", "hourly");
  expect(await counts()).toEqual([2, 1]);
});

test("a definition that arrives from a replica does not fire here", async () => {
  const { create, system, pass, fired } = await clocked();
  await create(HOURLY);
  const value: any = await readObject(system.store.db, "home", "hourly");
  value.definition.args = { edited: true };
  await system.store.write((tx) => writeObject(tx, "home", "hourly", value));
  await pass(HOUR);
  expect(await fired()).toEqual([]);
});
