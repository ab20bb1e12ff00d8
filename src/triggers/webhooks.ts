// A webhook is queued as a firing before it is answered, so none that was accepted is lost.

import { randomBytes } from "node:crypto";
import { parse as parseForm } from "node:querystring";
import { isDeeperThan, type Json } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import { parseExactly } from "../base/exact-json.ts";
import { randomId, sha256 } from "../base/ids.ts";
import { decodeUtf8 } from "../base/text.ts";
import { checkSameRequest } from "../runs/table.ts";
import type { Db, Tx } from "../store/schema.ts";
import { isWebhook } from "./definition.ts";
import { findFiring, firingId, openFirings, queueFiring } from "./firings.ts";
import { changeRow, type Trigger, type TriggerRow } from "./rows.ts";

const MAX_WAITING = 100;
/** Well within what a run can be given. */
const MAX_LEVELS = 100;
/** A sender gives a repeated delivery the same value in one of these. */
const DELIVERY_HEADERS = ["webhook-id", "idempotency-key", "x-github-delivery"];
const CREDENTIAL_HEADERS = ["authorization", "proxy-authorization", "cookie"];

export interface Delivery {
  /** By name, in lower case. */
  headers: Record<string, string>;
  body: Uint8Array;
}

export interface Receipt {
  runId: string;
  /** This delivery came before, and fires nothing now. */
  repeated: boolean;
}

function checkKind({ row, definition }: Trigger): void {
  if (isWebhook(definition)) return;
  throw new AnyrtError("invalid_argument", `"${row.name}" takes no webhook. That needs { on: "webhook" }.`);
}

/** Only the hash of its key is kept. Any earlier path stops working. */
export async function newHookPath(tx: Tx, trigger: Trigger): Promise<string> {
  checkKind(trigger);
  const key = randomBytes(24).toString("base64url");
  await changeRow(tx, trigger.row.id, { hook_hash: sha256(key) });
  return `/hooks/${key}`;
}

export function rowOfHookKey(db: Db, key: string): Promise<TriggerRow | undefined> {
  return db.selectFrom("triggers").selectAll().where("hook_hash", "=", sha256(key)).executeTakeFirst();
}

export function webhookOf({ headers, body }: Delivery): Json {
  const kept = Object.entries(headers).filter(([name]) => !CREDENTIAL_HEADERS.includes(name));
  const parsed = parseBody(body, headers["content-type"] ?? "");
  if (!isDeeperThan(MAX_LEVELS, parsed)) return { body: parsed, headers: Object.fromEntries(kept) };
  throw new AnyrtError("too_large", `The body is nested more than ${MAX_LEVELS} levels deep.`);
}

function parseBody(bytes: Uint8Array, contentType: string): Json {
  const text = decodeUtf8(bytes);
  if (text === undefined) throw new AnyrtError("invalid_argument", "The body is not UTF-8 text.");
  if (text === "") return null;
  const isJson = /^[^;]*[/+]json\s*(;|$)/i.test(contentType);
  const isForm = /^application\/x-www-form-urlencoded/i.test(contentType);
  // curl calls whatever it is given a form, and no real form begins with a bare brace.
  if (isForm && !/^\s*[{[]/.test(text)) return { ...parseForm(text, "&", "=", { maxKeys: 0 }) } as Json;
  try {
    return isJson || isForm ? (parseExactly(text) as Json) : text;
  } catch (cause) {
    const message = `The body is not JSON: ${(cause as Error).message}. Send other text as text/plain.`;
    throw new AnyrtError("invalid_argument", message, { cause });
  }
}

export async function receive(
  tx: Tx,
  trigger: Trigger,
  { headers, webhook }: { headers: Delivery["headers"]; webhook: Json },
  now: number,
): Promise<Receipt> {
  checkKind(trigger);
  const { row } = trigger;
  const header = DELIVERY_HEADERS.find((name) => headers[name]);
  const key = `delivery ${header ? headers[header] : randomId("own")}`;
  // The other two are a sender's own ids of an event, whose body may tell of each attempt.
  const requestHash = header === "idempotency-key" ? sha256(JSON.stringify(Object(webhook).body)) : undefined;
  const runId = firingId(trigger, key);
  const earlier = await findFiring(tx, runId);
  if (earlier) {
    checkSameRequest(earlier, requestHash);
    return { runId, repeated: true };
  }
  if (row.state !== "active")
    throw new AnyrtError("trigger_paused", `This trigger is ${row.state}. Send it again once it is resumed.`);
  if ((await openFirings(tx, row.id)).length >= MAX_WAITING)
    throw new AnyrtError("queue_full", `${MAX_WAITING} webhooks wait for this trigger. Send it again later.`);
  await queueFiring(tx, trigger, { key, dueAt: now, event: { webhook }, requestHash });
  return { runId, repeated: false };
}
