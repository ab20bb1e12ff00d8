import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { z } from "zod";
import { connectionSettingsSchema } from "./connections.ts";
import { AnyrtError, faultsError } from "./errors.ts";
import { hostPattern } from "./hosts.ts";
import { defaultMemoryBudgetMiB, limitsSchema, MiB, turnLimitsSchema } from "./limits.ts";
import { mcpServersSchema } from "./mcp-config.ts";
import { memoryConfigSchema } from "./memory-config.ts";
import { quotasSchema } from "./quota-config.ts";
import { retentionSchema } from "./retention-config.ts";
import { serverConfigSchema } from "./server-config.ts";
import { shellSchema } from "./shell-config.ts";
import { machineTimeZone, timeZoneSchema } from "./time-zone.ts";

export const PROVIDERS = ["anthropic", "openai", "google", "openai-compatible"] as const;
export const TIERS = ["codegen", "classify", "vision", "embedding"] as const;

export const modelSchema = z.strictObject({
  provider: z.enum(PROVIDERS),
  model: z.string().min(1),
  baseUrl: z
    .url({ protocol: /^https?$/ })
    // Guest code may read a base URL, so it must hold no secret.
    .refine((url) => !/^[^/]*\/\/[^/]*@|[?#]/.test(url), "expected no password or query; use apiKeyEnv")
    .optional(),
  contextWindow: z.int().min(2048).optional(),
  maxOutputTokens: z.int().min(256).optional(),
  /** The environment variable that holds the key, if not the provider's usual one. */
  apiKeyEnv: z.string().min(1).optional(),
  /** The stored secret that holds the key. It wins over any variable. */
  apiKeySecret: z
    .string()
    .regex(/^[\w.-]{1,100}$/, "expected a secret's name")
    .optional(),
});

/** Google puts a model's name in a URL's path, so it must not climb out of it. */
export const searchProvider = z
  .string()
  .regex(
    /^(searxng|(anthropic|openai|google)(\/(?!.*\.\.)\w[\w.:@/+-]{0,199})?)$/,
    "expected searxng, anthropic, openai, google, or one of the last three as PROVIDER/MODEL",
  );

/** A section whose keys are all commented out reads as null, and means the defaults. */
function section<Schema extends z.ZodType>(
  schema: Schema,
): z.ZodType<z.output<Schema>, z.input<Schema> | undefined> {
  return z.preprocess((value) => value ?? {}, schema) as z.ZodType<
    z.output<Schema>,
    z.input<Schema> | undefined
  >;
}

export const storageSchema = z.strictObject({
  /** Off, SQLite's writes do not wait for the disk, which suits a home that is thrown away. PostgreSQL's always do. */
  fsync: z.boolean().default(true),
  /** How long a process that has stopped answering keeps its runs. A live one renews its leases well before. */
  leaseMs: z.int().min(3000).max(3_600_000).default(30_000),
  /** The size of one process's pool of connections to PostgreSQL. */
  connections: z.int().min(4).max(1000).default(10),
});

export const configSchema = z.strictObject({
  timezone: timeZoneSchema.default(machineTimeZone),
  models: section(z.partialRecord(z.enum(TIERS), modelSchema)).prefault({}),
  webSearch: section(
    z.strictObject({ provider: searchProvider.optional(), searxngUrl: modelSchema.shape.baseUrl }),
  ).prefault({}),
  limits: section(limitsSchema).prefault({}),
  turn: section(turnLimitsSchema).prefault({}),
  quotas: section(quotasSchema).prefault({}),
  /** Overlays that are searched first, in this order. The rest follow in the order of their creation. */
  overlays: z.array(z.string()).default([]),
  /** Every write of a cell or a program waits for a person's approval. */
  approveWrites: z.boolean().default(false),
  /** The most threads that run guest code at once. */
  workers: z.int().min(1).max(1024).default(32),
  /** For the whole process. Past it, waiting kernels are put away and new runs wait. */
  memoryBudgetMiB: z.int().min(256).default(defaultMemoryBudgetMiB),
  /** The most runs that one process takes up at once: those that go on after a wait or a crash, and jobs. */
  backgroundRuns: z.int().min(1).max(10_000).default(64),
  waits: section(
    z.strictObject({
      /** A sleep longer than this parks the run. */
      parkAfterMs: z.int().min(0).max(86_400_000).default(60_000),
      /** An interrupt that nobody answers for this long counts as refused. */
      interruptExpiryMs: z
        .int()
        .positive()
        .max(1e13)
        .default(30 * 86_400_000),
    }),
  ).prefault({}),
  network: section(
    z.strictObject({
      /** Private hosts that guest code and tools may reach. */
      allow: z
        .array(hostPattern)
        .nullish()
        .transform((hosts) => hosts ?? []),
      /** Of a request's body, and of a response's after it is decompressed. */
      maxBodyBytes: z
        .int()
        .positive()
        .max(256 * MiB)
        .default(64 * MiB),
      /** From sending a request to the end of its response's body. */
      timeoutMs: z.int().positive().max(86_400_000).default(120_000),
      maxRedirects: z.int().min(0).max(100).default(10),
    }),
  ).prefault({}),
  memory: section(memoryConfigSchema).prefault({}),
  /** By the name that a program declares. */
  connections: section(connectionSettingsSchema).prefault({}),
  server: section(serverConfigSchema).prefault({}),
  shell: section(shellSchema).prefault({}),
  triggers: section(
    z.strictObject({
      /** Gets what triggers post. `secret` names the stored secret that signs it. */
      notify: z
        .strictObject({ url: z.url({ protocol: /^https?$/ }), secret: z.string().optional() })
        .optional(),
      /** This many failed firings in a row disable a trigger. */
      maxFailures: z.int().min(1).default(5),
      /** The most firings that one process starts side by side. */
      concurrency: z.int().min(2).max(1024).default(16),
    }),
  ).prefault({}),
  mcpServers: section(mcpServersSchema).prefault({}),
  retention: section(retentionSchema).prefault({}),
  storage: section(storageSchema).prefault({}),
});

export type Config = z.output<typeof configSchema>;
export type ConfigInput = z.input<typeof configSchema>;
export type StorageConfig = z.output<typeof storageSchema>;
export type ModelConfig = z.output<typeof modelSchema>;
export type Tier = (typeof TIERS)[number];

/** Reads `file` if there is one. `overrides` win over it, key by key within each section. */
export async function loadConfig(file: string | undefined, overrides: ConfigInput = {}): Promise<Config> {
  const merged = file === undefined ? {} : await readSettings(file);
  for (const [key, value] of Object.entries(overrides)) {
    if (value === undefined) continue;
    const isSection = typeof value === "object" && !Array.isArray(value);
    merged[key] = isSection ? { ...(merged[key] as object), ...value } : value;
  }
  const parsed = configSchema.safeParse(merged);
  if (parsed.success) return parsed.data;
  throw new AnyrtError("invalid_config", `The "config" option is wrong:\n${z.prettifyError(parsed.error)}`);
}

async function readSettings(file: string): Promise<Record<string, unknown>> {
  const bytes = await readFile(file).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
  });
  if (!bytes) {
    refuseMisnamed(file);
    return {};
  }
  const { parseYaml } = await import("./yaml.ts");
  const parsed = parseYaml(file, bytes, configSchema, { hasProse: false });
  if ("faults" in parsed) throw faultsError("invalid_config", "The configuration has faults:", parsed.faults);
  return parsed.data;
}

/** Its settings, `approveWrites` among them, would be passed over in silence. */
function refuseMisnamed(file: string): void {
  const misnamed = [file.replace(/\.yaml$/, ".yml"), `${file}.txt`].find((other) => existsSync(other));
  if (misnamed) throw new AnyrtError("invalid_config", `${misnamed} is not read. Rename it to ${file}.`);
}
