// A workbook stores a date, a time and a postal code alike as a number. Only the cell's format tells them apart.

import { format, getFormatInfo } from "numfmt";
import { DAY_MS } from "../../base/local-time.ts";
import type { Cell } from "./grid.ts";

export interface CellReader {
  number(stored: string): Cell;
  isText: boolean;
}

const DAY_SECONDS = DAY_MS / 1000;
/** The serial number of 1970-01-01. */
const UNIX_SERIAL = { from1900: 25_569, from1904: 24_107 };
/** Excel counts a 29 February 1900. */
const FIRST_TRUE_SERIAL = 61;
const LAST_SERIAL = 2_958_465;
/** As for a postal code, a phone number or an account. */
const PADDED = /^0[0\-\\ ]*0$/;

export const GENERAL: CellReader = {
  isText: false,
  number(stored) {
    if (stored.length > 15 && /^\d+$/.test(stored)) return { text: stored };
    const number = Number(stored);
    return Number.isFinite(number) ? number : stored;
  },
};

export function cellReader(code: string, is1904: boolean): CellReader {
  const { type } = getFormatInfo(code);
  const reading = (read: (number: number) => Cell): CellReader => ({
    isText: false,
    number(stored) {
      const cell = GENERAL.number(stored);
      return typeof cell === "number" && cell >= 0 && cell <= 1e15 ? read(cell) : cell;
    },
  });
  if (type === "text") return { ...GENERAL, isText: true };
  if (PADDED.test(code)) return reading((number) => (number % 1 ? number : { text: format(code, number) }));
  if (type === "date" || type === "datetime") return reading(remembering((serial) => dateOf(serial, is1904)));
  // A time of day with a date behind it shows only the time.
  const hasDate = (serial: number): boolean => serial >= FIRST_TRUE_SERIAL && !/\[[hms]+\]/i.test(code);
  if (type === "time")
    return reading((serial) => (hasDate(serial) ? dateOf(serial, is1904) : timeOf(serial)));
  return GENERAL;
}

/** A column of days has few that differ. */
function remembering(read: (serial: number) => Cell): (serial: number) => Cell {
  const days = new Map<number, Cell>();
  return (serial) => {
    const cell = days.get(serial) ?? read(serial);
    if (Number.isInteger(serial)) days.set(serial, cell);
    return cell;
  };
}

function dateOf(serial: number, is1904: boolean): Cell {
  if (serial > LAST_SERIAL) return serial;
  if (serial < 1 && !is1904) return timeOf(serial);
  const origin = is1904 ? UNIX_SERIAL.from1904 : UNIX_SERIAL.from1900 - Number(serial < FIRST_TRUE_SERIAL);
  const iso = new Date(Math.round((serial - origin) * DAY_SECONDS) * 1000).toISOString();
  return iso.slice(0, iso.includes("T00:00:00") ? 10 : 19);
}

/** A duration has more than 24 hours. */
function timeOf(serial: number): string {
  const seconds = Math.round(serial * DAY_SECONDS);
  const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60];
  return parts.map((part) => String(Math.floor(part)).padStart(2, "0")).join(":");
}

/** A workbook writes a character that XML lacks as `_x000D_`. */
export function unescaped(text: string): string {
  if (!text.includes("_x")) return text;
  return text.replace(/_x([0-9a-f]{4})_/gi, (_, hex: string) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
}
