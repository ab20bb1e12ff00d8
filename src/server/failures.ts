// Every failure is answered as `{ error: { code, message, faults?, fields? } }`.

import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Logger } from "pino";
import { AnyrtError } from "../base/errors.ts";
import { randomId } from "../base/ids.ts";
import { ValueTooLarge } from "../base/wire.ts";

/** The first that matches counts. Any other code is a mistake in the request. */
const STATUSES: [RegExp, ContentfulStatusCode][] = [
  [/^unauthorized$/, 401],
  [/^(\w+_)?forbidden$|^token_(revoked|expired)$|^read_only$|^not_allowed$/, 403],
  [/^(unknown_(property|type)|edit_not_found)$/, 400],
  [/^unknown_|(^|_)not_found$|^secret_missing$/, 404],
  [/^method_not_allowed$/, 405],
  [
    /_exists$|^(conflict|already_resolved|interrupt_closed|kernel_busy|run_unfinished|space_taken|diverged|in_use)$/,
    409,
  ],
  [/^trigger_(busy|done|elsewhere|paused)$/, 409],
  [/^(pruned|expired|object_deleted)$/, 410],
  [/^too_large$/, 413],
  [/^key_reused$/, 422],
  // Not 502, which a client takes for a proxy whose server will be back, and waits out.
  [/^(mcp_failed|not_connected|oauth_failed)$/, 424],
  [/^(rate_limited|queue_full|quota_exceeded)$/, 429],
  [
    /^(store_damaged|worker_failed|broken_install|not_built|driver_unavailable|not_wiped|secret_unreadable)$/,
    500,
  ],
  [/^(closed|store_busy|store_unreachable|lease_lost)$/, 503],
  // Not 503, which a client waits out.
  [/^disk_full$/, 507],
];

export function failureResponse(error: unknown, context: Context, log: Logger): Response {
  const isKnown = error instanceof AnyrtError || error instanceof ValueTooLarge;
  const { code, message, faults, fields } = (isKnown ? error : logged(error, log)) as AnyrtError;
  const status = isKnown ? (STATUSES.find(([pattern]) => pattern.test(code))?.[1] ?? 400) : 500;
  if (status === 401) context.header("WWW-Authenticate", "Bearer");
  if (code === "queue_full" || status === 503) context.header("Retry-After", "1");
  return context.json({ error: { code, message, faults, fields } }, status);
}

/** What was not foreseen may name paths or data, so only the log has it. */
export function logged(error: unknown, log: Logger): AnyrtError {
  const id = randomId("failure");
  log.error({ err: error, id }, "request failed");
  return new AnyrtError("internal", `The server failed. Its log has the cause, under ${id}.`);
}

export function stoppingError(): AnyrtError {
  return new AnyrtError("closed", "The server is stopping. Send the request again when it is back.");
}
