import { z } from "zod";
import { domainToAscii } from "../../base/platform.ts";
import { PRICES } from "../../work/prices.ts";
import { defineTask, type Meter } from "../../work/task.ts";
import { defineEffect, type Effect } from "../effect.ts";

/** Far past what DNS allows. Punycode takes quadratic time, so a longer name has no ASCII form here. */
const MAX_DOMAIN_CHARS = 2000;
const QUICK_CHARS = 255;

export const toAscii = defineTask({
  file: "effects/guest/domain",
  name: "toAscii",
  isQuick: ({ length }: string) => length <= QUICK_CHARS || length > MAX_DOMAIN_CHARS,
  run(domain: string, meter: Meter): string {
    if (domain.length > MAX_DOMAIN_CHARS) return "";
    meter.charge(domain.length ** 2 * PRICES.domainPair);
    return domainToAscii(domain);
  },
});

export const domainRequest = z.object({ domain: z.string() });

/** For `URL`. It is recorded because it follows the host's version of Unicode. The answer is "" for no domain. */
export const domainEffect: Effect = defineEffect({
  name: "guest.domain",
  class: "read",
  cost: "metered",
  sync: true,
  input: domainRequest,
  run: ({ domain }, { work }) => work.run(toAscii, domain),
});
