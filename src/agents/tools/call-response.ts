// What a cell gets of a call's response.

import { isUtf8 } from "node:buffer";
import { AnyrtError } from "../../base/errors.ts";
import { parseExactly } from "../../base/exact-json.ts";
import type { FileReference } from "../../base/file-reference.ts";
import { decodeFile } from "../../effects/files/text.ts";
import type { HttpResponse } from "../../effects/http/client.ts";
import { headerOf } from "../../effects/http/exchange.ts";
import { fileNameOf } from "../../effects/http/file-name.ts";
import { isJson } from "./call-request.ts";

const MAX_QUOTED_CHARS = 2000;
const TEXT_TYPES = /^$|^text\/|[/+](json|xml|yaml|x-ndjson|javascript|x-www-form-urlencoded)\s*(;|$)/i;

/** A write's 303 says that it is done, and where to look. */
export function requireSuccess(response: HttpResponse): void {
  const { status, statusText, headers, body } = response;
  if ((status >= 200 && status < 300) || status === 303) return;
  const [location, wait] = [headerOf(headers, "location"), headerOf(headers, "retry-after")];
  const text = isUtf8(body) ? Buffer.from(body.subarray(0, 4 * MAX_QUOTED_CHARS)).toString() : "";
  const parts = [
    `The service answered with status ${`${status} ${statusText}`.trim()}.`,
    status < 400 && location && `It redirects to ${location}, and a write is not sent twice.`,
    wait && `Retry-After: ${wait}.`,
    text.length > MAX_QUOTED_CHARS ? `${cutAtWord(text)}…` : text,
  ];
  throw new AnyrtError("http_error", parts.filter(Boolean).join(" ").trim());
}

/** Half a context value would not be masked. */
function cutAtWord(text: string): string {
  const start = text.slice(0, MAX_QUOTED_CHARS);
  return start.slice(0, Math.max(start.lastIndexOf(" "), start.lastIndexOf(","), 0));
}

/** JSON as data, text as text, nothing as `null`, and all else, or what is too large for a kernel, as a file. */
export async function bodyOf(
  response: HttpResponse,
  maxBytes: number,
  keep: (file: File) => Promise<FileReference>,
): Promise<unknown> {
  const { body, headers } = response;
  if (body.length === 0) return null;
  const type = headerOf(headers, "content-type") ?? "";
  const text = TEXT_TYPES.test(type) && body.length <= maxBytes ? decoded(body, type) : undefined;
  if (text === undefined) {
    return keep(new File([body as Uint8Array<ArrayBuffer>], fileNameOf(response), { type }));
  }
  try {
    return isJson(type) ? parseExactly(text) : text;
  } catch {
    return text;
  }
}

function decoded(body: Uint8Array, type: string): string | undefined {
  const [, encoding] = /;\s*charset="?([\w-]+)/i.exec(type) ?? [];
  try {
    return decodeFile(body, { name: "", encoding });
  } catch {
    return undefined;
  }
}
