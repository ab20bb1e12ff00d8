import { daysKept, isSwept } from "../../runs/retention/days.ts";
import type { System } from "../../runtime.ts";
import { counted } from "../text.ts";
import { type Finding, ok, warning } from "./finding.ts";

export async function checkRetention({ store, config: { retention } }: System): Promise<Finding> {
  const days = await daysKept(store.db, retention);
  if (await isSwept(store.db, retention))
    return ok("retention", `Runs are removed ${counted(days, "day")} after they end.`);
  return warning(
    "retention",
    "This home is from an anyrt that removed nothing by itself, so it keeps every run, and grows.",
    `Put "retention: { days: ${days} }" in anyrt.yaml to have old runs removed.`,
  );
}
