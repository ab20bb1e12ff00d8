import { LRUCache } from "lru-cache";
import { z } from "zod";
import { defineEffect, type Effect } from "../../runs/effect.ts";
import { OFFSETS_PERIOD_MS, type ZoneOffsets, type ZoneSpan } from "./intl-protocol.ts";

/** No zone has changed its offset and changed it back within a day. */
const STRIDE_MS = 86_400_000;
/** All that one zone has. */
const MAX_PERIODS = 750;

function zoneNamer(timeZone: string, timeZoneName: "long" | "longOffset"): (time: number) => string {
  const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName, year: "numeric" });
  return (time) => format.format(time).replace(/^\d+, /, "");
}

/** The offsets of a zone in the period that begins at `start`. */
export function zoneOffsets(timeZone: string, start: number): ZoneOffsets {
  const offsetTextAt = zoneNamer(timeZone, "longOffset");
  const offsetAt = (time: number): number => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(offsetTextAt(time)) ?? [];
    return (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * (sign === "-" ? -1000 : 1000);
  };
  let current = offsetAt(start);
  const offsets: ZoneOffsets = [[start, current]];
  for (let day = start; day < start + OFFSETS_PERIOD_MS; day += STRIDE_MS) {
    let [before, after] = [day, day + STRIDE_MS];
    if (offsetAt(after) === current) continue;
    while (after - before > 1) {
      const middle = Math.floor((before + after) / 2);
      if (offsetAt(middle) === current) before = middle;
      else after = middle;
    }
    current = offsetAt(after);
    offsets.push([after, current]);
  }
  return offsets;
}

/** Behind the local time of `Date`. It is recorded, because the rules follow the host's ICU. */
export function zoneEffect(): Effect {
  const periods = new LRUCache<string, ZoneSpan[]>({ max: MAX_PERIODS });
  return defineEffect({
    name: "guest.zone",
    class: "read",
    sync: true,
    input: z.object({ timezone: z.string().max(200), start: z.int().min(-1e13).max(2e13) }),
    label: ({ timezone }) => `the rules of ${timezone}`,
    run({ timezone, start }): ZoneSpan[] {
      const key = `${timezone} ${start}`;
      const spans = periods.get(key) ?? zoneSpans(timezone, start);
      periods.set(key, spans);
      return spans;
    },
  });
}

/** ICU has no names for times before 1970, where Node prints those of today. */
function zoneSpans(timezone: string, start: number): ZoneSpan[] {
  const nameAt = zoneNamer(timezone, "long");
  const nameOf = (since: number, offset: number): string => {
    if (since >= 0) return nameAt(since);
    const today = zoneOffsets(timezone, Date.now()).toSorted(([, a], [, b]) => a - b);
    return nameAt((today.find(([, other]) => other === offset) ?? today[0])?.[0] ?? since);
  };
  return zoneOffsets(timezone, start).map(([since, offset]) => [since, offset, nameOf(since, offset)]);
}
