// `programs/documents@v1.ts` states these again for guest code.

import { z } from "zod";
import { strict } from "../base/strict.ts";

function isEncoding(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}

const count = z.int().min(1);
const offset = z.int().min(0).optional();
const encoding = z
  .string()
  .refine(isEncoding, "expected an encoding, such as utf-8, utf-16le, windows-1252, shift_jis or gbk")
  .optional();

export const readOptions = strict({
  encoding,
  pages: z
    .tuple([count, count], "expected the first and the last page, as in [1, 5]")
    .refine(([first, last]) => first <= last, "expected the first page before the last")
    .optional(),
  offset,
});

export const tableOptions = strict({
  sheet: z.union([z.string(), z.int()]).optional(),
  header: z.union([count, z.literal(false), z.literal(true).transform(() => undefined)]).optional(),
  decimal: z.enum([".", ","]).optional(),
  dates: z.enum(["dmy", "mdy"]).optional(),
  text: z.array(z.string()).max(1000).optional(),
  keepAll: z.boolean().optional(),
  delimiter: z
    .string()
    .regex(/^[^"\r\n]$/, "expected one character")
    .optional(),
  encoding,
  offset,
  limit: count.optional(),
});

const pixels = z.int().min(50).max(4000).optional();

export const chartOptions = strict({
  name: z.string().optional(),
  format: z.enum(["png", "svg"]).optional(),
  width: pixels,
  height: pixels,
});

export type ReadOptions = z.output<typeof readOptions>;
export type TableOptions = z.output<typeof tableOptions>;
export type ChartOptions = z.output<typeof chartOptions>;
