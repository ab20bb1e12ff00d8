// The schedules that people mean most often, between cron and a time on some weekdays.

/** By cron's number for each. */
export const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

export interface Weekly {
  /** As in "09:00". */
  time: string;
  /** In order. Absent: every day. */
  days?: number[];
}

function dayOf(word: string): number {
  if (/^[0-7]$/.test(word)) return Number(word);
  return WEEKDAYS.findIndex((day) => day.slice(0, 3).toLowerCase() === word.toLowerCase());
}

/** `undefined` for a schedule that is anything else. */
export function weeklyOf(cron: string): Weekly | undefined {
  const [, minute = "", hour = "", weekdays] = /^(\d\d?) (\d\d?) \* \* (\S+)$/.exec(cron) ?? [];
  if (!weekdays) return undefined;
  const time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  if (weekdays === "*") return { time };
  const days = new Set<number>();
  for (const range of weekdays.split(",")) {
    const [first = -1, last = first] = range.split("-").map(dayOf);
    if (first < 0 || last < first) return undefined;
    for (let day = first; day <= last; day++) days.add(day % WEEKDAYS.length);
  }
  return { time, days: [...days].sort() };
}

export function cronOf({ time, days }: Weekly): string {
  const [hour, minute] = time.split(":").map(Number);
  return `${minute} ${hour} * * ${days?.map((day) => WEEKDAYS[day]?.slice(0, 3).toUpperCase()).join() ?? "*"}`;
}

/** `undefined` if only the cron says it. */
export function scheduleInWords(cron: string): string | undefined {
  const [, minute] = /^(\d\d?) \* \* \* \*$/.exec(cron) ?? [];
  if (minute) return `Every hour at :${minute.padStart(2, "0")}`;
  const [, step] = /^\*\/(5|10|15|20|30) \* \* \* \*$/.exec(cron) ?? [];
  if (step) return `Every ${step} minutes`;
  const weekly = weeklyOf(cron);
  if (!weekly) return undefined;
  const names = weekly.days?.map((day) => WEEKDAYS[day] as string) ?? ["day"];
  const days = weekly.days?.join() === "1,2,3,4,5" ? "weekday" : new Intl.ListFormat("en").format(names);
  return `Every ${days} at ${weekly.time}`;
}

/** As a `datetime-local` field has it, on the clocks of `timeZone`. */
export function localTime(at: string, timeZone: string): string {
  const format = new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
  return format.format(new Date(at)).replace(" ", "T");
}

/** As in "Fri, Mar 1, 2030, 09:00 Europe/Rome". With no `zone`, it is the browser's. */
export function zonedTime(at: string, zone: string | undefined): string {
  const day = { weekday: "short", year: "numeric", month: "short", day: "numeric" } as const;
  const format = new Intl.DateTimeFormat("en", {
    ...day,
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
    timeZone: zone,
  });
  return `${format.format(new Date(at))} ${zone ?? format.resolvedOptions().timeZone}`;
}
