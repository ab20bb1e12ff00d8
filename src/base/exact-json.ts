// An integer that a number cannot hold is kept as its text, because a rounded id names another thing.
// This file runs on the host, in the guest and in the console.

/** 2^53 has this many. */
const MIN_DIGITS = 16;
const LONG_INTEGER = /^-?[1-9]\d{15,}$/;
const QUOTE = 0x22;
const BEFORE_A_VALUE = " \t\r\n[,:";
const AFTER_A_VALUE = " \t\r\n]},";

/** Whether it is the text of an integer that a number cannot hold. */
export function isLongInteger(value: unknown): value is string {
  return typeof value === "string" && LONG_INTEGER.test(value) && !Number.isSafeInteger(Number(value));
}

/** `JSON.parse`, with each long integer as its text. */
export function parseExactly(json: string): unknown {
  const data: unknown = JSON.parse(json);
  const quoted = quoteLongIntegers(json);
  return quoted === json ? data : JSON.parse(quoted);
}

/** Takes any part of a JSON text that starts outside a string, such as a line. */
export function quoteLongIntegers(json: string): string {
  let quoted = "";
  let copied = 0;
  let opening = json.indexOf('"');
  let closed = 0;
  for (const [start, end] of longIntegersIn(json)) {
    while (opening >= 0 && opening < start) {
      closed = endOfString(json, opening);
      opening = json.indexOf('"', closed);
    }
    if (closed > start) continue;
    quoted += `${json.slice(copied, start)}"${json.slice(start, end)}"`;
    copied = end;
  }
  return copied === 0 ? json : quoted + json.slice(copied);
}

/**
 * Those inside strings too. A long run of digits covers one in every 16 characters, so only those are looked at:
 * in the guest, a regular expression would burn more fuel than the parse does.
 */
function longIntegersIn(json: string): [start: number, end: number][] {
  const found: [number, number][] = [];
  const { length } = json;
  for (let probe = MIN_DIGITS - 1; probe < length; probe += MIN_DIGITS) {
    let code = json.charCodeAt(probe);
    if (code > 0x39 || code < 0x30) continue;
    do code = json.charCodeAt(++probe);
    while (code <= 0x39 && code >= 0x30);
    if (code === QUOTE || !isDigitAt(json, probe - MIN_DIGITS)) continue;
    let start = probe;
    while (isDigitAt(json, start - 1)) start--;
    if (json[start - 1] === "-") start--;
    const isValue =
      BEFORE_A_VALUE.includes(json.charAt(start - 1)) && AFTER_A_VALUE.includes(json.charAt(probe));
    if (isValue && isLongInteger(json.slice(start, probe))) found.push([start, probe]);
  }
  return found;
}

function isDigitAt(text: string, index: number): boolean {
  const code = text.charCodeAt(index);
  return code >= 0x30 && code <= 0x39;
}

function endOfString(json: string, opening: number): number {
  for (let quote = json.indexOf('"', opening + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (json[quote - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return json.length;
}
