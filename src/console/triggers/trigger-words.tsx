// What the list and the page of a trigger both say of it.

import type { ComponentChild } from "preact";
import type { Trigger } from "../data/types.ts";
import { Time } from "../ui/notice.tsx";
import { scheduleInWords, zonedTime } from "./schedule.ts";

export function When({ trigger }: { trigger: Trigger }): ComponentChild {
  if (trigger.kind === "cron") return scheduleInWords(trigger.cron) ?? <code>{trigger.cron}</code>;
  if (trigger.kind === "once") return "Once";
  if (trigger.on === "webhook") return "On a webhook";
  const { type = "An object", changes = ["changed"], space } = trigger.on;
  return `${type} ${changes.join(" or ")}${space ? ` in ${space}` : ""}`;
}

export function NextRun({ trigger: { nextAt, timezone } }: { trigger: Trigger }): ComponentChild {
  if (!nextAt) return <span class="muted">None due</span>;
  return (
    <>
      {zonedTime(nextAt, timezone)}{" "}
      <small>
        <Time at={nextAt} />
      </small>
    </>
  );
}
