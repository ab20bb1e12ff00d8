import { expect, test } from "vitest";
import { Slices } from "../../src/work/slices.ts";

function spin(ms: number) {
  for (const until = performance.now() + ms; performance.now() < until; );
}

test("the spaces take turns, however many slices one has asked for", async () => {
  const slices = new Slices();
  const order: string[] = [];
  await Promise.all([..."aaaabb"].map((space) => slices.next(space).then(() => order.push(space))));
  expect(order.join("")).toMatch(/^a{1,2}bab/);
});

test("a space that rests after a long slice does not hold up the one that it rests for", async () => {
  const slices = new Slices();
  const order: string[] = [];
  slices.noteRunOf("quiet");
  await slices.next("noisy");
  const next = slices.next("noisy").then(() => order.push("noisy"));
  spin(90);
  await slices.next("quiet");
  order.push("quiet");
  await next;
  expect(order).toEqual(["quiet", "noisy"]);
});
