import { expect, test } from "vitest";
import { okValue } from "../support/open.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { clocked, HOUR, program } from "./clocked.ts";

const WEST = "America/Los_Angeles";
const programs = {
  "programs/zone@v1.ts": program('await any.chat_send(space, "log", String(new Date(0).getHours()));'),
};

/** The home is in UTC, and `createIn` makes a trigger from a run in another zone. */
async function abroad(options: Parameters<typeof clocked>[0] = {}) {
  const opened = await clocked({ programs, ...options });
  const createIn = async (timezone: string, trigger: object) =>
    okValue(await opened.cell(`await any.create_trigger(space, ${JSON.stringify(trigger)})`, { timezone }));
  return { ...opened, createIn };
}

test.each([{ cron: "0 9 * * *" }, { at: "2030-01-07T09:00" }])(
  "%j is in the zone of the run that makes it, and shows its local time",
  async (timing) => {
    const { createIn, pass, posts } = await abroad();
    expect(await createIn(WEST, { ...timing, program: "zone@v1" })).toMatchObject({
      timezone: WEST,
      nextAt: "2030-01-07T17:00:00.000Z",
      nextLocal: "2030-01-07T09:00:00-08:00",
    });
    await pass(9 * HOUR);
    expect(await posts("log")).toEqual(["16"]);
  },
);

test("a webhook fires in its zone, which it may name", async () => {
  const { createIn, pass, posts, triggers } = await abroad();
  await createIn(WEST, { name: "west", on: "webhook", program: "zone@v1" });
  await createIn(WEST, { name: "east", on: "webhook", timezone: "Asia/Tokyo", program: "zone@v1" });
  for (const name of ["west", "east"]) {
    await triggers.receive("home", name, { headers: {}, body: new Uint8Array() });
    await pass();
  }
  expect(await posts("log")).toEqual(["16", "9"]);
});

test("a watch reads the days of its filter in its zone, and fires in it", async () => {
  const { createIn, value, pass, posts } = await abroad();
  await value('await any.add_property(space, "page", { xKey: "due", kind: "date" })');
  await createIn(WEST, { on: { type: "page", filter: { due: "2030-05-31" } }, program: "zone@v1" });
  await value('await any.create_object(space, { properties: { due: "2030-05-31T03:00Z" } })');
  await pass();
  expect(await posts("log")).toEqual([]);
  await value('await any.create_object(space, { properties: { due: "2030-06-01T03:00Z" } })');
  await pass();
  expect(await posts("log")).toEqual(["16"]);
});

test("a watch that is made again from another zone stays as it is", async () => {
  const { createIn } = await abroad();
  const watch = { name: "w", on: {}, program: "zone@v1" };
  await createIn(WEST, watch);
  expect(await createIn("Asia/Tokyo", watch)).toMatchObject({ timezone: WEST });
  expect(await createIn(WEST, { ...watch, timezone: "UTC", replace: true })).toMatchObject({
    timezone: "UTC",
  });
});

test("a prompt is told its zone and its local time", async () => {
  const model = await scriptedModel(() => "Done.");
  const { createIn, pass } = await abroad({ config: model.config });
  await createIn(WEST, { at: "2030-01-07T09:00", prompt: "What is due?" });
  await pass(9 * HOUR);
  const sent = JSON.stringify(model.requests[0]?.messages.at(-1));
  expect(sent).toContain(`Time zone: ${WEST}`);
  expect(sent).toContain("due at 2030-01-07T09:00:00-08:00");
});
