import { z } from "zod";

export const retentionSchema = z.strictObject({
  // Whether it is set matters to an older home, so it has no default here.
  days: z
    .number()
    .min(0)
    .optional()
    .describe("For ended runs, unnamed kernels and firings. Absent: as last set, and at least 30."),
});

export function retentionDays({ days = 30 }: z.output<typeof retentionSchema>): number {
  return days;
}
