import { z } from "zod";
import { defineEffect, type Effect } from "../runs/effects/effect.ts";

/** The last moment that a Date can hold. */
const MAX_TIME = 8.64e15;

/** Behind `sleep`, `setTimeout` and `setInterval`. */
export const sleepEffect: Effect = defineEffect({
  name: "sleep",
  class: "read",
  cost: "idle",
  input: z.object({ until: z.int().max(MAX_TIME) }),
  run: ({ until }, { sleepUntil }) => sleepUntil(until),
});
