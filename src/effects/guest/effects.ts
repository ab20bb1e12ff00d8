import type { Effect } from "../effect.ts";
import { domainEffect } from "./domain.ts";
import { intlEffect } from "./intl.ts";
import { libraryEffect } from "./library.ts";
import { zoneEffect } from "./zone.ts";

/** What the guest's own globals ask of the host. */
export function guestEffects(): Effect[] {
  return [libraryEffect, domainEffect, intlEffect(), zoneEffect()];
}
