import { z } from "zod";

/** Of each list in a report. */
export const MAX_LISTED = 1000;

const subject = z.object({
  space: z.string(),
  id: z.string(),
  kind: z.enum(["object", "type", "program", "skill", "memory", "trigger"]),
  name: z.string().describe("For a memory, the start of its text."),
});

export const undoReportSchema = z.object({
  runId: z.string().optional().describe("Of the undo, which can itself be undone. Absent in a dry run."),
  undone: z.array(
    subject.extend({
      change: z.enum(["created", "changed", "deleted"]).describe("What the run had done to it."),
    }),
  ),
  conflicts: z
    .array(subject.extend({ reason: z.string() }))
    .describe("What stays, since others have built on it."),
  outside: z
    .array(z.object({ runId: z.string(), label: z.string(), state: z.enum(["done", "unknown"]) }))
    .describe("The writes that no undo can take back."),
  counts: z
    .object({ undone: z.int(), conflicts: z.int(), outside: z.int() })
    .describe("Each list has only its first 1,000."),
});

export type UndoReport = z.output<typeof undoReportSchema>;

/** What taking a run's changes back comes to, for one object. */
export interface Verdict {
  /** Absent: nothing of it is written. */
  change?: UndoReport["undone"][number]["change"];
  conflicts: string[];
}
