import { z } from "zod";
import { MiB } from "./limits.ts";

const path = z.string().regex(/^[^\0]+$/, "expected a path");
/** YAML reads `CI: true` and `PORT: 3000` as a boolean and a number. */
const envValue = z.union([z.string().regex(/^[^\0]*$/), z.number(), z.boolean()]);

export const shellSchema = z.strictObject({
  enabled: z.boolean().default(false).describe("Whether there is a shell."),
  folder: path
    .optional()
    .describe("The working folder, for all working spaces. Absent: `work/SPACE` in the home."),
  sandbox: z
    .boolean()
    .optional()
    .describe("Whether commands must run under bubblewrap. Absent: if it is installed."),
  network: z.boolean().default(false).describe("Whether a sandboxed command has the network."),
  readable: z.array(path).nullish().describe("More paths that a sandboxed command may read."),
  env: z
    .record(z.string().regex(/^[A-Za-z_]\w*$/, "expected the name of a variable"), envValue)
    .nullish()
    .describe("More variables. A cell can read them."),
  approval: z.boolean().default(false).describe("Each command, write and edit waits for a person."),
  timeoutMs: z
    .int()
    .positive()
    .max(86_400_000)
    .default(300_000)
    .describe("For one command. The cell's own limit applies too."),
  outputBytes: z
    .int()
    .min(1024)
    .max(16 * MiB)
    .default(MiB / 4)
    .describe("What is kept of each stream: its start and its end."),
});

export type ShellConfig = z.output<typeof shellSchema>;
