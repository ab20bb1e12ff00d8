// A trigger as its form has it. What the form has no field for passes through unchanged.

import type { Client } from "anyrt/client";
import { isSame } from "../data/bindings.ts";
import { wrongField } from "../data/errors.ts";
import { browserZone } from "../data/format.ts";
import type { Reply, Trigger } from "../data/types.ts";
import { cronOf, localTime, weeklyOf } from "./schedule.ts";

const REMINDER = "remind@v1";
const USUAL_TIME = "09:00";

export type OpenTrigger = Reply<Client["triggers"]["get"]>;
type Request = NonNullable<Parameters<Client["triggers"]["create"]>[0]>;

export interface TriggerValues extends Omit<Request, "on" | "kind" | "replace"> {
  when: "daily" | "weekly" | "once" | "cron" | "watch" | "webhook";
  time?: string;
  days?: number[];
  on?: Exclude<Request["on"], "webhook">;
  action: "remind" | "prompt" | "program";
  reminder?: string;
}

export function blankValues(): TriggerValues {
  return { when: "daily", time: USUAL_TIME, timezone: browserZone(), action: "remind" };
}

/** The text of a trigger that only posts that. */
export function reminderOf(trigger: Trigger): string | undefined {
  if (!("program" in trigger) || trigger.program !== REMINDER) return undefined;
  const { text, ...more } = trigger.args ?? {};
  return typeof text === "string" && Object.keys(more).length === 0 ? text : undefined;
}

export function valuesOf(trigger: OpenTrigger): TriggerValues {
  const { name, chat, fuel, agent, timezone = browserZone() ?? "UTC" } = trigger;
  return {
    name,
    chat,
    fuel,
    agent,
    timezone,
    time: USUAL_TIME,
    ...whenOf(trigger, timezone),
    ...actionOf(trigger),
  };
}

function whenOf(trigger: Trigger, zone: string): Pick<TriggerValues, "when"> & Partial<TriggerValues> {
  if (trigger.kind === "event")
    return trigger.on === "webhook"
      ? { when: "webhook", signature: trigger.signature }
      : { when: "watch", on: trigger.on };
  const { catchUp } = trigger;
  if (trigger.kind === "once") return { when: "once", at: localTime(trigger.at, zone), catchUp };
  const weekly = weeklyOf(trigger.cron);
  return {
    when: weekly ? (weekly.days ? "weekly" : "daily") : "cron",
    ...weekly,
    cron: trigger.cron,
    catchUp,
  };
}

function actionOf(trigger: Trigger): Pick<TriggerValues, "action"> & Partial<TriggerValues> {
  if ("prompt" in trigger) return { action: "prompt", prompt: trigger.prompt };
  const reminder = reminderOf(trigger);
  if (reminder !== undefined) return { action: "remind", reminder };
  return { action: "program", program: trigger.program, args: trigger.args };
}

/** Without the name, the agent and its context. */
export function requestOf(values: TriggerValues, old?: OpenTrigger): Request {
  const { action, reminder: text = "", prompt, program, args, chat, fuel, timezone } = values;
  if (action === "remind" && !text.trim()) throw wrongField("reminder", "Say what to remind you of.");
  const actions = {
    remind: { program: REMINDER, args: { text } },
    prompt: { prompt },
    program: { program: program?.trim(), args },
  };
  const timing = timingOf(values);
  // The form shows no seconds, and does not tell the two hours apart that a change of the clocks repeats.
  const isSameTime =
    old?.kind === "once" && isSame([timing.at, timezone], [valuesOf(old).at, valuesOf(old).timezone]);
  return {
    ...timing,
    ...(isSameTime && { at: old.at }),
    ...actions[action],
    timezone: timezone?.trim(),
    chat,
    fuel,
  };
}

function timingOf({
  when,
  time = USUAL_TIME,
  days,
  cron,
  at,
  on = {},
  signature,
  catchUp,
}: TriggerValues): Request {
  if (when === "watch") return { on };
  if (when === "webhook")
    return {
      on: "webhook",
      signature: signature?.scheme && { ...signature, secret: signature.secret?.trim() },
    };
  if (when === "once") return { at, catchUp };
  if (when === "cron") return { cron, catchUp };
  if (when === "weekly" && !days?.length) throw wrongField("days", "Tick at least one day.");
  const weekly = { time, days: when === "weekly" ? days : undefined };
  const isAsWritten = cron !== undefined && isSame(weeklyOf(cron), weekly);
  return { cron: isAsWritten ? cron : cronOf(weekly), catchUp };
}
