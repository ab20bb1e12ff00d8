import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { WAITING } from "../runs/effects/declaration.ts";
import { defineEffect, type Effect } from "./effect.ts";

/** The last moment that a Date can hold. */
const MAX_TIME = 8.64e15;

/** Behind `sleep`, `setTimeout` and `setInterval`. */
export const sleepEffect: Effect = defineEffect({
  name: "sleep",
  class: "read",
  cost: "idle",
  input: z.object({ until: z.int().max(MAX_TIME) }),
  async run({ until }, { suspendUntil, signal }) {
    if ((await suspendUntil(until)) === WAITING) return WAITING;
    // A timer can fire a millisecond before the clock says so.
    while (Date.now() < until) await sleep(until - Date.now(), undefined, { signal });
    return undefined;
  },
});
