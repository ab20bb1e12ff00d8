import { choices } from "../../base/strict.ts";
import { SHIPPED_OVERLAY, type VisibleProgram, WORKING_SPACE } from "../../catalog/entries.ts";
import { visiblePrograms } from "../../catalog/view.ts";
import { PROBE_LIMITS } from "../../effects/probe.ts";
import type { System } from "../../runtime.ts";
import { counted } from "../text.ts";
import { type Finding, failure, ok, warning } from "./finding.ts";

export async function checkOverlays(system: System): Promise<Finding[]> {
  const view = await system.catalog.view(WORKING_SPACE);
  const programs = await visiblePrograms(view);
  const findings = system.config.overlays
    .filter((alias) => !view.overlays.includes(alias))
    .map((alias) => {
      const message = `anyrt.yaml names "${alias}", and there are only: ${choices(alias, view.overlays)}.`;
      return warning(
        "overlays",
        message,
        `Correct the name, or run: anyrt deploy --source DIR --target ${alias}`,
      );
    });
  for (const space of [...view.overlays, WORKING_SPACE]) {
    const check = space === WORKING_SPACE ? "working space" : `overlay ${space}`;
    const own = programs.filter((program) => program.space === space);
    findings.push(...(await checkLoading(system, check, space, own)));
    for (const { name, shadowed, unproven } of own) {
      if (shadowed) {
        const fix = `If that is not meant, run: anyrt programs rm ${name}`;
        findings.push(warning(check, `The working space's ${name} hides this one.`, fix));
      } else if (unproven) {
        const fix = `Ask the agent to mend or delete it. "anyrt programs show ${name}" prints it.`;
        findings.push(warning(check, `${name} did not pass its probe, so it is not listed as a tool.`, fix));
      }
    }
  }
  return findings;
}

/** Loads them in one cell that may start no effect. This proves the engine too. */
async function checkLoading(
  { runs }: System,
  check: string,
  space: string,
  programs: VisibleProgram[],
): Promise<Finding[]> {
  const specs = programs.filter(({ unproven }) => !unproven).map(({ spec }) => spec);
  if (specs.length === 0) return [ok(check, "No program to load.")];
  const source = `${JSON.stringify(specs)}.flatMap((spec) => {
    try { use(spec); return []; } catch (error) { return spec + " does not load: " + error; }
  })`;
  const limits = { ...PROBE_LIMITS, fuel: PROBE_LIMITS.fuel * specs.length, timeoutMs: 60_000 };
  const task = { kind: "cell", source } as const;
  const result = await runs.start({ task, title: `anyrt doctor: ${check}`, space: WORKING_SPACE, limits });
  const fix =
    space === SHIPPED_OVERLAY
      ? "Install or build anyrt again."
      : `Mend it, and run: anyrt deploy --source DIR --target ${space}`;
  if (result.status !== "ok") {
    const message = "A program's top level starts a call or does not end, so not all could be loaded.";
    return [
      warning(check, message, `Move that work into a method. "anyrt trace show ${result.runId}" shows it.`),
    ];
  }
  const faults = (result.value as string[]).map((message) => failure(check, message, fix));
  return faults.length > 0 ? faults : [ok(check, `${counted(specs.length, "program")}, all loaded.`)];
}
