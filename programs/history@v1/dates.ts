// Times as a model should read them: on the user's clock, where "yesterday" was said.

/** As in "2030-03-01T09:00-08:00". */
export function localTime(at: string): string {
  const behindMs = new Date(at).getTimezoneOffset() * 60_000;
  const clock = new Date(Date.parse(at) - behindMs).toISOString().slice(0, 16);
  return `${clock}${behindMs > 0 ? "-" : "+"}${new Date(Math.abs(behindMs)).toISOString().slice(11, 16)}`;
}

export function localDay(at: string): string {
  return localTime(at).slice(0, 10);
}
