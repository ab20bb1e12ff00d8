import { domainToASCII } from "node:url";
import { z } from "zod";
import { PRICES } from "../../work/prices.ts";
import { defineTask, type Meter } from "../../work/task.ts";
import { defineEffect, type Effect } from "../effect.ts";

/** Far past what DNS allows. Punycode takes quadratic time, so a longer name has no ASCII form here. */
const MAX_DOMAIN_CHARS = 2000;
const QUICK_CHARS = 255;

export const toAscii = defineTask({
  file: "effects/guest/domain",
  name: "toAscii",
  isQuick: (domain: string) => domain.length <= QUICK_CHARS,
  run(domain: string, meter: Meter): string {
    meter.charge(domain.length ** 2 * PRICES.domainPair);
    return domainToASCII(domain);
  },
});

/** For `URL`. It is recorded because it follows the host's version of Unicode. The answer is "" for no domain. */
export const domainEffect: Effect = defineEffect({
  name: "guest.domain",
  class: "read",
  cost: "metered",
  sync: true,
  input: z.object({ domain: z.string() }),
  run: ({ domain }, { work }) => (domain.length > MAX_DOMAIN_CHARS ? "" : work.run(toAscii, domain)),
});
