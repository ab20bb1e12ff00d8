// Where an operation's body is one argument, `bind` fixes the body's own fields too. A cell could otherwise name
// another customer there.

import { isDeepStrictEqual } from "node:util";
import { AnyrtError } from "../../base/errors.ts";
import { isRecord } from "./call-values.ts";
import type { Input } from "./tool.ts";

/** `body`, or each item of it, with the `fixed` fields. The cell may repeat one, and cannot give it another value. */
export function withFixedFields(tool: string, body: unknown, fixed: Input): unknown {
  if (Array.isArray(body)) return body.map((item) => withFixedFields(tool, item, fixed));
  if (!isRecord(body)) return body;
  const isOther = ([name, value]: [string, unknown]): boolean =>
    Object.hasOwn(body, name) && body[name] !== String(value) && !isDeepStrictEqual(body[name], value);
  const [taken] = Object.entries(fixed).find(isOther) ?? [];
  if (taken === undefined) return { ...body, ...fixed };
  const message = `"${taken}" in the body is fixed for ${tool}, and a cell cannot set it. Leave it out.`;
  throw new AnyrtError("invalid_input", message);
}
