// A webhook is queued as a firing before it is answered, so none that was accepted is lost.

import { randomBytes } from "node:crypto";
import { parse as parseForm } from "node:querystring";
import { isDeepStrictEqual } from "node:util";
import { isDeeperThan, type Json } from "../base/codec.ts";
import { AnyrtError } from "../base/errors.ts";
import { parseExactly } from "../base/exact-json.ts";
import { randomId, sha256 } from "../base/ids.ts";
import { decodeUtf8 } from "../base/text.ts";
import { secretsOfFetch } from "../effects/secrets.ts";
import { checkSameRequest } from "../runs/table.ts";
import type { Db, Tx } from "../store/schema.ts";
import { isWebhook, type Signature, signatureOf } from "./definition.ts";
import { findFiring, firingId, openFirings, queueFiring } from "./firings.ts";
import type { TriggerParts } from "./parts.ts";
import { changeRow, findTrigger, type Trigger, type TriggerRow } from "./rows.ts";
import { type Delivery, RULES, refused, SIGNATURE_HEADERS } from "./signatures.ts";

const MAX_WAITING = 100;
/** Well within what a run can be given. */
const MAX_LEVELS = 100;
/** A sender gives a repeated delivery the same value in one of these. */
const DELIVERY_HEADERS = ["webhook-id", "idempotency-key", "x-github-delivery"];
const CREDENTIAL_HEADERS = ["authorization", "proxy-authorization", "cookie"];

/** A delivery that has passed its trigger's check, and is parsed. */
export interface Webhook {
  content: { body: Json; headers: Delivery["headers"] };
  /** The same for each delivery of one event. */
  id: string;
  /** A delivery with this id must have this body. */
  bodyHash?: string;
  /** What it was checked by. */
  signature?: Signature;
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

/** An admin made the path, and a trigger that takes this one's place keeps it. */
export function keepSignature({ row, definition }: Trigger, next: Signature | undefined): void {
  const signature = signatureOf(definition);
  if (row.hook_hash === null || isDeepStrictEqual(signature, next)) return;
  const cause = `Only an admin may change how webhooks to the address of "${row.name}" are checked.`;
  const fix = signature ? `Keep signature: ${JSON.stringify(signature)}.` : 'Leave out "signature".';
  throw new AnyrtError("forbidden", `${cause} ${fix}`);
}

export function rowOfHookKey(db: Db, key: string): Promise<TriggerRow | undefined> {
  return db.selectFrom("triggers").selectAll().where("hook_hash", "=", sha256(key)).executeTakeFirst();
}

/** It takes no transaction, so a stranger's delivery holds up no write. */
export async function webhookOf(parts: TriggerParts, id: string, delivery: Delivery): Promise<Webhook> {
  const trigger = await findTrigger(parts, parts.store.db, id);
  const signature = trigger && signatureOf(trigger.definition);
  if (!signature) return unsigned(delivery);
  const rules = RULES[signature.scheme];
  rules.check(delivery, await keyOf(parts, trigger, signature), parts.now());
  const content = contentOf(delivery, [...CREDENTIAL_HEADERS, ...SIGNATURE_HEADERS]);
  const given = rules.idOf(delivery);
  return { content, signature, id: typeof given === "string" && given ? given : sha256(delivery.body) };
}

/** Whoever registers a trigger names its secret, so it has those that the same run's `fetch` would. */
function keyOf({ secrets }: TriggerParts, { row }: Trigger, { secret }: Signature): Promise<string> {
  const reachable = secretsOfFetch(secrets, { space: row.space, scope: JSON.parse(row.scope) });
  return reachable.signingKey(secret).catch((error: unknown) => {
    const isMissing = error instanceof AnyrtError && error.code === "secret_missing";
    throw isMissing ? refused(`Its signature cannot be checked. ${error.message}`) : error;
  });
}

function unsigned(delivery: Delivery): Webhook {
  const content = contentOf(delivery, CREDENTIAL_HEADERS);
  const header = DELIVERY_HEADERS.find((name) => delivery.headers[name]);
  // The other two are a sender's own ids of an event, whose body may tell of each attempt.
  const bodyHash = header === "idempotency-key" ? sha256(JSON.stringify(content.body)) : undefined;
  return { content, bodyHash, id: (header && delivery.headers[header]) ?? randomId("own") };
}

function contentOf({ headers, body }: Delivery, hidden: string[]): Webhook["content"] {
  const kept = Object.entries(headers).filter(([name]) => !hidden.includes(name));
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
  { content: webhook, id, bodyHash: requestHash, signature }: Webhook,
  now: number,
): Promise<Receipt> {
  checkKind(trigger);
  const { row } = trigger;
  if (!isDeepStrictEqual(signature, signatureOf(trigger.definition)))
    throw refused("The trigger's check has just changed. Send it again.");
  const key = `delivery ${id}`;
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
