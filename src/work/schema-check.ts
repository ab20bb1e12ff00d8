// Checks a value against a JSON Schema, and charges for it. A check is tried on the host's thread, and is begun again as a
// task if it turns out to be long. Only the attempt that ends is charged, so the charge does not depend on the machine.

import { type Findings, SchemaInspector, uncheckable, withExactIntegers } from "../base/json-schema.ts";
import { within } from "../base/platform.ts";
import type { Count } from "../base/schema-tally.ts";
import { PRICES } from "./prices.ts";
import { defineTask, type Meter } from "./task.ts";
import type { Work } from "./work.ts";

const PATTERN_MS_HERE = 5;
/** A schema that a cell gives is read on the host's thread up to this size. */
const SCHEMA_CHARS_HERE = 20_000;
/** It also bounds the checks that no run pays for. */
const MAX_FUEL = 1_000_000_000;
/** No count sees inside a pattern. So a check with patterns is stopped once it takes far longer than its fuel says. */
const PATTERN_GRACE_MS = 1000;
const PATTERN_MS_PER_CHAR = 0.002;

const UNIT_PRICES = {
  schema: PRICES.appliedSchema,
  member: PRICES.checkedMember,
  character: PRICES.character,
} as const;

interface CheckOptions {
  /** The text of a long integer becomes a BigInt where the schema wants a number, and a rounded one is an issue. */
  exactIntegers?: boolean;
}

export type Checked = Pick<Findings, "issues"> & { value: unknown };

/** Throws `invalid_argument` if the schema is faulty, or the check is too long. */
export type SchemaCheck = (value: unknown, work: Work) => Promise<Checked>;

interface Job extends CheckOptions {
  schema: string;
  value: unknown;
}

export const checkSchema = defineTask({
  file: "work/schema-check",
  name: "checkSchema",
  run: (job: Job, meter: Meter) => inspect(new SchemaInspector(job.schema), job, meter, patternLimitMs),
});

/** For a schema of the host's or of an agent's definition. It is read once, at the first check, and for free. */
export function schemaCheck(schema: object, options: CheckOptions = {}): SchemaCheck {
  let inspector: SchemaInspector | undefined;
  return async (value, work) => {
    inspector ??= new SchemaInspector(JSON.stringify(schema));
    const job = { ...options, schema: inspector.text, value };
    const { issues, longIntegers } = (await tryHere(inspector, job, work)) ?? (await onThread(job, work));
    return { issues, value: withExactIntegers(value, longIntegers) };
  };
}

/** For a schema that a cell gave. */
export async function issuesAgainst(given: object, value: unknown, work: Work): Promise<Findings["issues"]> {
  const job = { schema: JSON.stringify(given), value };
  work.charge(job.schema.length * PRICES.schemaCharacter);
  const isSmall = job.schema.length <= SCHEMA_CHARS_HERE;
  const findings = isSmall ? await tryHere(new SchemaInspector(job.schema), job, work) : undefined;
  return (findings ?? (await onThread(job, work))).issues;
}

/** `undefined`: its patterns took too long. */
function inspect(
  inspector: SchemaInspector,
  { value, exactIntegers }: Job,
  meter: Meter,
  limitMs: (value: unknown) => number,
): Findings | undefined {
  let fuel = 0;
  const count: Count = (unit, amount) => {
    const price = UNIT_PRICES[unit] * amount;
    meter.charge(price);
    fuel += price;
    if (fuel > MAX_FUEL) throw uncheckable("it has too many choices, or the value too many parts");
  };
  const find = (): Findings => inspector.inspect(value, count, exactIntegers);
  return inspector.hasPatterns ? within(limitMs(value), find) : find();
}

async function tryHere(inspector: SchemaInspector, job: Job, work: Work): Promise<Findings | undefined> {
  const tried = await work.tryHere((meter) => {
    const findings = inspect(inspector, job, meter, () => PATTERN_MS_HERE);
    // That ends the trial, and so makes it free.
    if (!findings) meter.charge(Number.POSITIVE_INFINITY);
    return findings;
  });
  return tried?.output;
}

async function onThread(job: Job, work: Work): Promise<Findings> {
  const before = work.fuel;
  const findings = await work.run(checkSchema, job);
  if (findings) return findings;
  // How far the count had come depends on the machine, so it is rounded up.
  work.charge(PRICES.stoppedPattern - ((work.fuel - before) % PRICES.stoppedPattern));
  throw uncheckable("a pattern takes too long on this value, as one that repeats a repetition can");
}

function patternLimitMs(value: unknown): number {
  const text = JSON.stringify(value, (_key, item: unknown) => (item instanceof Uint8Array ? null : item));
  return Math.ceil(PATTERN_GRACE_MS + (text?.length ?? 0) * PATTERN_MS_PER_CHAR);
}
