import { expect, test, vi } from "vitest";
import { AnyrtError } from "../../src/base/errors.ts";
import { open } from "../support/open.ts";

test("a run that an outage cut off lets go of its lease once the store is back", async () => {
  let isAway = false;
  const tools = { cut: { execute: () => (isAway = true) } };
  const { cell, system } = await open({ tools, config: { storage: { leaseMs: 600_000 } } });
  const { db, writeUnflushed } = system.store;
  vi.spyOn(system.store, "writeUnflushed").mockImplementation((...given) =>
    isAway ? Promise.reject(new AnyrtError("store_unreachable", "It is away.")) : writeUnflushed(...given),
  );
  const held = () =>
    db.selectFrom("kernels").select(["id", "lease_epoch"]).where("lease_holder", "is not", null).execute();

  await expect(cell('await use("tools@v1").cut()')).rejects.toMatchObject({ code: "store_unreachable" });
  const [lease] = await held();
  expect(lease).toBeDefined();
  isAway = false;
  await vi.waitFor(async () => expect(await held()).not.toContainEqual(lease), { timeout: 30_000 });
});
