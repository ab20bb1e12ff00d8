import { domainToASCII } from "node:url";
import { z } from "zod";
import { defineEffect, type Effect } from "../../runs/effect.ts";

/** Far past what DNS allows. Punycode takes quadratic time, so a longer name has no ASCII form here. */
const MAX_DOMAIN_CHARS = 2000;

/** For `URL`. It is recorded because it follows the host's version of Unicode. The answer is "" for no domain. */
export const domainEffect: Effect = defineEffect({
  name: "guest.domain",
  class: "read",
  cost: "fixed",
  sync: true,
  input: z.object({ domain: z.string() }),
  run: ({ domain }) => (domain.length > MAX_DOMAIN_CHARS ? "" : domainToASCII(domain)),
});
