import { grouped } from "../base/measure.ts";
import type { Waiting } from "../runs/effects/declaration.ts";
import { tooManyEffects } from "../runs/results/failures.ts";
import type { RunError } from "../runs/results/result.ts";
import type { EffectContext } from "./effect.ts";

/** With no effects allowed, what a top level asks for is never started: no write, no approval, no wait. */
export const PROBE_LIMITS = { fuel: 50_000_000, timeoutMs: 10_000, effects: 0 };

interface Probe {
  ok: boolean;
  /** Names the probe's trace. */
  runId?: string;
  error?: string;
}

/** Loads a program of the working space in a fresh kernel. */
export async function probe(name: string, context: EffectContext): Promise<Probe | Waiting> {
  const source = `void use(${JSON.stringify(name)})`;
  const result = await context.runChild({ task: { kind: "cell", source }, limits: PROBE_LIMITS });
  if (result.status === "waiting") return result;
  const { runId } = result;
  if (result.status === "ok") return { ok: true, runId };
  return { ok: false, runId, error: explain(result.error, result.digest, context) };
}

function explain({ code, message }: RunError, digest: string, { limits }: EffectContext): string {
  if (message === tooManyEffects({ ...limits, ...PROBE_LIMITS }).message) {
    return "Its top level starts a call or a timer, which the probe did not run. Move that into a method.";
  }
  if (code === "out_of_fuel") {
    const limit = `at most ${grouped(PROBE_LIMITS.fuel)}`;
    return `Its top level ran out of fuel (${limit}). Look for a loop without an end, or move the work into a method.`;
  }
  return digest;
}
