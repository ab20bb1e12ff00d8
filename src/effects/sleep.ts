import { z } from "zod";
import { untilAborted } from "../base/until-aborted.ts";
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
    while (Date.now() < until) {
      let timer: ReturnType<typeof setTimeout> | undefined;
      const due = new Promise((resolve) => (timer = setTimeout(resolve, until - Date.now())));
      await untilAborted(due, signal).finally(() => clearTimeout(timer));
    }
    return undefined;
  },
});
