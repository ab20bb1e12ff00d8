// Turns what a program asks for into a stored trigger.

import { AnyrtError } from "../base/errors.ts";
import { localIso } from "../base/local-time.ts";
import { grouped } from "../base/measure.ts";
import { readProgram, resolve } from "../catalog/resolve.ts";
import { readableSpace } from "../spaces/access.ts";
import { addressOf, TRIGGER_TYPE } from "../spaces/objects.ts";
import { spaceId } from "../spaces/spaces.ts";
import type { Db, Tx } from "../store/schema.ts";
import { requireToken } from "../store/tokens.ts";
import {
  type Caller,
  chatOf,
  checkChange,
  checkPrompt,
  checkSpace,
  firingScope,
  isSameIdentity,
  mayReach,
  type Reach,
} from "./authority.ts";
import { checkWatch } from "./changes.ts";
import { type Action, type Definition, isWebhook, type Request, type Timing, watchOf } from "./definition.ts";
import { depthAfter, MAX_DEPTH } from "./firings.ts";
import { adoptObject, readObject, saveTrigger } from "./objects.ts";
import type { RegistryParts } from "./parts.ts";
import { beginning, blankRow, DEFAULT_CHAT, dropQueued, findTrigger, type Trigger, zoneOf } from "./rows.ts";
import { checkSchedule, parseTime } from "./schedule.ts";
import { checkRoom, isOrphan } from "./sponsors.ts";
import { keepSignature } from "./webhooks.ts";

const MAX_TRIGGERS = 1000;
const MAX_DEFINITION_CHARS = 100_000;
/** A time that was worked out a moment ago, or that leaves out its seconds, still counts as to come. */
const PAST_GRACE_MS = 60_000;

interface Registrant extends Caller {
  reach: Reach;
  /** For a trigger that names no zone. */
  timezone: string;
  /** It may make a webhook's path, and so may change the check on one. No run is. */
  isAdmin?: boolean;
}

/** `registration` is different for each call. Registering the same thing again changes nothing. */
export async function register(
  parts: RegistryParts,
  tx: Tx,
  caller: Registrant,
  request: Request,
  registration: string,
): Promise<Trigger> {
  const name = request.name ?? `trigger-${registration.slice(-8)}`;
  const definition = await definitionOf(parts, tx, caller, request, name);
  const timezone = zoneOf(parts, definition);
  const blank = blankRow(caller.space, name);
  const stored = { definition: JSON.stringify(definition), scope: firingScope(caller) };

  await requireToken(tx, caller.scope ?? {});
  await adoptObject(parts, tx, blank.id);
  const old = await findTrigger(parts, tx, blank.id);
  const isSame = old && isRepeat(old, definition, request) && isSameIdentity(old.row.scope, stored.scope);
  if (isSame && !(await isOrphan(tx, old))) return old;
  await checkName(parts, tx, caller, { name, old, replace: isSame || request.replace });
  checkFuture(definition, parts.now(), timezone);
  const depth = await depthAfter(tx, caller.rootId);
  if (depth >= MAX_DEPTH) {
    const cause = `This would be firing ${depth + 1} in a chain where each sets off the next`;
    const fix = "For work that goes on, register one cron trigger.";
    throw new AnyrtError("trigger_loop", `${cause}, and the limit is ${MAX_DEPTH}. ${fix}`);
  }

  const keepsWebhook = old && isWebhook(old.definition) && isWebhook(definition);
  if (keepsWebhook && !caller.isAdmin) keepSignature(old, request.signature);
  if (old && !keepsWebhook && old.row.state !== "done") await dropQueued(tx, blank.id);
  const row = {
    ...blank,
    ...stored,
    ...(await beginning(tx, definition, parts.now())),
    depth,
    // A delivery that is repeated after the change must still find its firing.
    registration: keepsWebhook ? old.row.registration : registration,
    object_id: addressOf(blank.space_id, TRIGGER_TYPE, name).objectId,
    watches: await watchedSpace(tx, caller, definition, timezone),
    hook_hash: keepsWebhook ? old.row.hook_hash : null,
  };
  return saveTrigger(tx, { row, definition });
}

async function definitionOf(
  parts: RegistryParts,
  db: Db,
  caller: Registrant,
  request: Request,
  name: string,
): Promise<Definition> {
  const isPrompt = request.prompt !== undefined;
  const { fuel, chat = chatOf(caller, isPrompt) ?? (isPrompt ? name : DEFAULT_CHAT) } = request;
  if (isPrompt) await checkPrompt(db, caller, chat);
  const [key, limit] = isPrompt ? ["turn", parts.config.turn.fuel] : ["limits", parts.config.limits.fuel];
  if (fuel !== undefined && fuel > limit) {
    throw new AnyrtError("invalid_input", `"fuel" may be at most ${grouped(limit)} (${key}.fuel).`);
  }
  const definition = {
    ...timingOf(parts, request, request.timezone ?? caller.timezone),
    ...(await actionOf(db, caller, request)),
    chat,
    fuel,
  };
  if (JSON.stringify(definition).length <= MAX_DEFINITION_CHARS) return definition;
  const limitText = `A trigger may have ${grouped(MAX_DEFINITION_CHARS)} characters as JSON.`;
  throw new AnyrtError("too_large", `${limitText} Put its data in an object, and give that object's id.`);
}

/** A watch, a webhook or an instant that is asked for again from another zone is still the same trigger. */
function isRepeat({ row, definition: old }: Trigger, definition: Definition, request: Request): boolean {
  const isZoneMeant = request.timezone !== undefined && (old.timezone !== undefined || request.replace);
  const { timezone } = definition.kind === "cron" || isZoneMeant ? definition : old;
  return JSON.stringify({ ...definition, timezone }) === row.definition;
}

function timingOf({ now }: RegistryParts, request: Request, timezone: string): Timing {
  const { cron, at, on, catchUp, signature } = request;
  if (on !== undefined) return { kind: "event", on, timezone, signature };
  if (at !== undefined)
    return { kind: "once", at: new Date(parseTime(at, timezone)).toISOString(), timezone, catchUp };
  const schedule = { cron: (cron as string).trim().replace(/\s+/g, " "), timezone };
  checkSchedule(schedule, now());
  return { kind: "cron", ...schedule, catchUp };
}

async function actionOf(
  db: Db,
  { space, reach }: Registrant,
  { program, args, prompt }: Request,
): Promise<Action> {
  if (program === undefined) return { prompt: prompt as string };
  const view = await reach.catalog.view(space, db);
  const found = await resolve(view, program);
  const methods = "name" in found ? (await readProgram(view, found.space, found.name)).facts.methods : [];
  if (methods.some(({ name }) => name === "main")) return { program, args };
  throw new AnyrtError("invalid_input", `A trigger calls main, and "${program}" exports none.`);
}

function checkFuture(definition: Definition, now: number, timezone: string): void {
  if (definition.kind !== "once" || Date.parse(definition.at) >= now - PAST_GRACE_MS) return;
  const at = localIso(Date.parse(definition.at), timezone);
  const message = `${at} has passed: it is now ${localIso(now, timezone)}. Give a later time.`;
  throw new AnyrtError("invalid_schedule", message);
}

async function checkName(
  parts: RegistryParts,
  db: Db,
  caller: Caller,
  { name, old, replace }: { name: string; old?: Trigger; replace?: boolean },
): Promise<void> {
  const object = await readObject(db, caller.space, name);
  if (
    parts.builtIn.some((each) => each.name === name) ||
    (object && !mayReach(caller, old?.row.scope ?? "{}"))
  ) {
    throw new AnyrtError("trigger_exists", `The name "${name}" is taken. Choose another.`);
  }
  if (object && object.state !== "done") {
    if (replace) return checkChange(caller, old?.row ?? blankRow(caller.space, name), "stop");
    const fix = "Choose another name, or add replace: true.";
    throw new AnyrtError("trigger_exists", `A different trigger has the name "${name}". ${fix}`);
  }
  await checkRoom(parts, db, caller.space, caller.scope ?? {});
  const { count } = await db
    .selectFrom("triggers")
    .select(({ fn }) => fn.countAll<number>().as("count"))
    .where("space_id", "=", spaceId(caller.space))
    .where("object_id", "is not", null)
    .where("state", "!=", "done")
    .executeTakeFirstOrThrow();
  if (count < MAX_TRIGGERS) return;
  const message = `A working space may have ${grouped(MAX_TRIGGERS)} triggers. Delete some first.`;
  throw new AnyrtError("too_many_triggers", message);
}

/** It also checks the type and the filter, so that a mistake is told now and not at the first change. */
async function watchedSpace(
  db: Db,
  { space, reach }: Registrant,
  definition: Definition,
  timezone: string,
): Promise<string | null> {
  const watch = watchOf(definition);
  if (!watch) return null;
  const watched = await readableSpace(db, space, watch.space ?? space);
  checkSpace(reach, watched);
  await checkWatch(db, watched.id, watch, timezone);
  return watched.id;
}
