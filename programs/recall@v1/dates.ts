// The period that a query names, in ISO form or in English.

export const DAY_MS = 86_400_000;

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const MONTH =
  "(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
const DAY = "(\\d\\d?)(?:st|nd|rd|th)?";
const WRITTEN = `\\b(?:${DAY}(?: of)? )?${MONTH}\\.?,? (?:${DAY}\\b,? ?)?(\\d{4})\\b`;
const UNIT_DAYS: Record<string, number> = { day: 1, week: 7, month: 30, year: 365 };

/** In milliseconds. `to` is left out. */
export interface Period {
  from: number;
  to: number;
}

export function periodIn(query: string, now: number): Period | undefined {
  const text = query.toLowerCase();
  if (/\d{4}/.test(text)) {
    const iso = /\b(\d{4})-(0[1-9]|1[0-2])(?:-(\d\d))?\b/.exec(text);
    if (iso) return dayOrMonth(Number(iso[1]), Number(iso[2]) - 1, iso[3]);
    const [, before, month, after, year] = new RegExp(WRITTEN).exec(text) ?? [];
    if (month) return dayOrMonth(Number(year), MONTHS.indexOf(month.slice(0, 3)), before ?? after);
    const [, alone] = /\b(?:in|during|of) ((?:19|20)\d\d)\b/.exec(text) ?? [];
    if (alone) return { from: startOf(Number(alone), 0), to: startOf(Number(alone) + 1, 0) };
  }
  const daysAgo = (most: number, least: number): Period => ({
    from: now - most * DAY_MS,
    to: now - least * DAY_MS,
  });
  if (/\byesterday\b/.test(text)) return daysAgo(2, 0);
  const [, last] = /\b(?:last|past) (week|month|year)\b/.exec(text) ?? [];
  if (last) return daysAgo(2 * (UNIT_DAYS[last] as number), 0);
  const [, count, unit] = /\b(\d\d?) (day|week|month|year)s? ago\b/.exec(text) ?? [];
  const days = UNIT_DAYS[unit ?? ""];
  return days ? daysAgo((Number(count) + 1) * days, (Number(count) - 1) * days) : undefined;
}

function dayOrMonth(year: number, month: number, day: string | undefined): Period {
  if (day === undefined) return { from: startOf(year, month), to: startOf(year, month + 1) };
  return { from: startOf(year, month, Number(day)), to: startOf(year, month, Number(day) + 1) };
}

function startOf(year: number, month: number, day: number = 1): number {
  return new Date(year, month, day).getTime();
}

/** As in "2030-03": the last twelve or so that the period touches. They are in UTC, as the index has them. */
export function monthsOf({ from, to }: Period): string[] {
  const months = new Set<string>();
  for (let time = to; time > from && months.size < 14; time -= 20 * DAY_MS) months.add(monthOf(time));
  return [...months.add(monthOf(from))];
}

function monthOf(time: number): string {
  return new Date(time).toISOString().slice(0, 7);
}
