import { z } from "zod";

export const retentionSchema = z.strictObject({
  /** For runs that have ended, and for kernels that have no name. Whether it is set matters to an older home. */
  days: z.number().min(0).optional(),
});

export function retentionDays({ days = 30 }: z.output<typeof retentionSchema>): number {
  return days;
}
