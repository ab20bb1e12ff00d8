import type { UndoReport } from "../../undo/report.ts";
import { counted } from "../text.ts";

const VERBS = { created: "remove", changed: "revert", deleted: "restore" };

export function renderUndo({ runId, undone, conflicts, outside, counts }: UndoReport): string {
  const line = (verb: string, text: string): string => `${verb.padEnd(8)}  ${text}`;
  const named = ({ kind, name, space }: UndoReport["conflicts" | "undone"][number]): string =>
    `${kind} ${JSON.stringify(name)} in ${space}`;
  const sums = [
    counted(counts.undone, "change"),
    ...(counts.conflicts > 0 ? [counted(counts.conflicts, "conflict")] : []),
    ...(counts.outside > 0 ? [counted(counts.outside, "outside write")] : []),
  ].join(", ");
  return [
    ...undone.map((each) => line(VERBS[each.change], named(each))),
    ...conflicts.map((each) => line("conflict", `${named(each)}: ${each.reason}`)),
    ...outside.map(({ label, state }) =>
      line("stays", state === "done" ? label : `${label}, if it happened`),
    ),
    runId === undefined
      ? `Dry run: ${sums}. Nothing was written.`
      : `Undone: ${sums}. To redo: anyrt undo ${runId}`,
  ].join("\n");
}
