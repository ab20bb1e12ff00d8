import { LRUCache } from "lru-cache";
import { z } from "zod";
import { DAY_MS, offsetAt, offsetChange } from "../../base/local-time.ts";
import { PRICES } from "../../work/prices.ts";
import type { Meter } from "../../work/task.ts";
import { defineEffect, type Effect } from "../effect.ts";
import { OFFSETS_PERIOD_MS, type ZoneOffsets, type ZoneSpan } from "./intl-protocol.ts";

/** All that one zone has. */
const MAX_PERIODS = 750;

/** The offsets of a zone in the period that begins at `start`. */
export function zoneOffsets(timezone: string, start: number): ZoneOffsets {
  const offsets: ZoneOffsets = [[start, offsetAt(start, timezone)]];
  // No zone has changed its offset and changed it back within a day.
  for (let day = start; day < start + OFFSETS_PERIOD_MS; day += DAY_MS) {
    const change = offsetChange(day, day + DAY_MS, timezone);
    if (change !== undefined) offsets.push([change, offsetAt(change, timezone)]);
  }
  return offsets;
}

export const zoneRequest = z.object({ timezone: z.string().max(200), start: z.int().min(-1e13).max(2e13) });

export function zoneAnswers(): (asked: z.output<typeof zoneRequest>, meter: Meter) => ZoneSpan[] {
  const periods = new LRUCache<string, ZoneSpan[]>({ max: MAX_PERIODS });
  return ({ timezone, start }, meter) => {
    // Before 1970, today's period is read too.
    meter.charge(PRICES.zonePeriod * (start < 0 ? 2 : 1));
    const key = `${timezone} ${start}`;
    const spans = periods.get(key) ?? zoneSpans(timezone, start);
    periods.set(key, spans);
    return spans;
  };
}

/** Behind the local time of `Date`. It is recorded, because the rules follow the host's ICU. */
export function zoneEffect(): Effect {
  const answer = zoneAnswers();
  return defineEffect({
    name: "guest.zone",
    class: "read",
    cost: "metered",
    sync: true,
    input: zoneRequest,
    label: ({ timezone }) => `the rules of ${timezone}`,
    run: (asked, { work }) => answer(asked, work),
  });
}

/** ICU has no names for times before 1970, where Node prints those of today. */
function zoneSpans(timezone: string, start: number): ZoneSpan[] {
  const format = new Intl.DateTimeFormat("en-US", {
    timeZone: timezone,
    timeZoneName: "long",
    year: "numeric",
  });
  const nameAt = (time: number): string => format.format(time).replace(/^\d+, /, "");
  const today = start < 0 ? zoneOffsets(timezone, Date.now()).toSorted(([, a], [, b]) => a - b) : [];
  const nameOf = (since: number, offset: number): string => {
    if (since >= 0) return nameAt(since);
    return nameAt((today.find(([, other]) => other === offset) ?? today[0])?.[0] ?? since);
  };
  return zoneOffsets(timezone, start).map(([since, offset]) => [since, offset, nameOf(since, offset)]);
}
