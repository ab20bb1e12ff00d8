const MINUTE_MS = 60_000;
const UNITS: [Intl.RelativeTimeFormatUnit, number][] = [
  ["day", 24 * 60 * MINUTE_MS],
  ["hour", 60 * MINUTE_MS],
  ["minute", MINUTE_MS],
];

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** `undefined` if the browser has no name for it. */
export function browserZone(): string | undefined {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  return timeZone === "Etc/Unknown" ? undefined : timeZone;
}

export function grouped(count: number): string {
  return count.toLocaleString("en");
}

/** As in "1.2M". */
export function compact(count: number): string {
  return count.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
}

export function byteSize(bytes: number): string {
  if (bytes < 1000) return counted(bytes, "byte");
  return bytes < 999_500 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function counted(count: number, noun: string, plural: string = `${noun}s`): string {
  return `${grouped(count)} ${count === 1 ? noun : plural}`;
}

export function fromNow(time: string): string {
  const ms = Date.parse(time) - Date.now();
  const [unit, unitMs] = UNITS.find(([, each]) => Math.abs(ms) >= each) ?? [];
  if (!unit || !unitMs) return ms > 1000 ? "in under a minute" : "just now";
  return new Intl.RelativeTimeFormat("en").format(Math.round(ms / unitMs), unit);
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < MINUTE_MS) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 120 * MINUTE_MS ? `${Math.round(ms / MINUTE_MS)} min` : `${Math.round(ms / MINUTE_MS / 60)} h`;
}

export function elapsed({ startedAt, endedAt }: { startedAt: string; endedAt?: string }): string {
  return endedAt ? duration(Date.parse(endedAt) - Date.parse(startedAt)) : "";
}

export function pretty(value: unknown): string {
  return JSON.stringify(value, null, 2) ?? "";
}

/** A list as people type it, with commas or line breaks between the items. */
export function itemsOf(text: string): string[] {
  return text
    .split(/[,\n]/)
    .map((item) => item.trim())
    .filter(Boolean);
}

/** Whether each word of `search` is somewhere in `text`. */
export function hasWords(text: string, search: string): boolean {
  const lower = text.toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lower.includes(word));
}
