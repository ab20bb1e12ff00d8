// Prometheus metrics of one process. No label holds a name that a user or a model can choose.

import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Monitor } from "../runs/monitor.ts";
import { countRuns } from "../runs/table.ts";
import type { Db } from "../store/schema.ts";

const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, 2, 10, 60, 600];

export function metricsOf(monitor: Monitor, db: Db): Registry {
  const registry = new Registry();
  const registers = [registry];
  const counter = (name: string, help: string, labelNames: string[]): Counter =>
    new Counter({ name: `anyrt_${name}_total`, help, labelNames, registers });
  const durations = (name: string, help: string, labelNames: string[]): Histogram =>
    new Histogram({ name: `anyrt_${name}_duration_seconds`, help, labelNames, registers, buckets: BUCKETS });

  const runs = durations("run", "Runs, until they end or are parked.", ["kind", "outcome"]);
  const fuel = counter("fuel", "Fuel burnt.", ["kind"]);
  monitor.on("run", ({ row: { kind }, result, ms, fuel: burnt }) => {
    const outcome = result.status === "error" ? result.error.code : result.status;
    runs.observe({ kind, outcome }, ms / 1000);
    fuel.inc({ kind }, burnt);
  });

  const effects = durations("effect", "Asynchronous effects.", ["family", "class", "outcome"]);
  monitor.on("effect", ({ name, class: effectClass, failed, ms }) => {
    // Without a class it was refused, and its name may be anything.
    const family = effectClass ? name.split(".")[0] : "refused";
    effects.observe({ family, class: effectClass ?? "none", outcome: failed ? "error" : "ok" }, ms / 1000);
  });

  const tokens = counter("tokens", "Tokens of chat models. The cached ones are part of the input.", ["type"]);
  monitor.on("tokens", (usage) => {
    for (const type of ["input", "output", "cached"] as const) tokens.inc({ type }, usage[`${type}Tokens`]);
  });

  const requests = durations("http_request", "Requests, until the headers are sent.", [
    "method",
    "route",
    "status",
  ]);
  monitor.on("request", ({ ms, ...labels }) => requests.observe(labels, ms / 1000));

  new Gauge({
    name: "anyrt_unfinished_runs",
    help: "Unfinished runs in the whole store. Every process reports the same.",
    labelNames: ["status"],
    registers,
    async collect(): Promise<void> {
      for (const status of ["running", "suspended"] as const)
        this.set({ status }, await countRuns(db, status));
    },
  });
  collectDefaultMetrics({ register: registry });
  return registry;
}
