// The host's layers, top first. A layer imports only from itself and the layers after it.
const layers = [
  "console/",
  "cli/",
  "server/",
  "client/",
  "adapters/",
  "index\\.ts",
  "api/",
  "evals/",
  "runtime\\.ts",
  "releases/",
  "undo/",
  "memory/",
  "telemetry/",
  "triggers/",
  "agents/",
  "standalone/",
  "ai-sdk/",
  "effects/",
  "documents/",
  "runs/",
  "sync/",
  "catalog/",
  "spaces/",
  "store/",
  "kernel/",
  "language/",
  "work/",
  "base/",
];

// The parts of runs/, in the same way.
const runLayers = [
  "runs\\.ts",
  "retention/",
  "replaying/",
  "scheduling/",
  "checkpoints/",
  "stored/",
  "waiting/",
  "monitor\\.ts",
  "table\\.ts",
  "executing/",
  "effects/",
  "trace/",
  "results/",
  "request\\.ts",
  "kernel-id\\.ts",
];

function ordered(root, parts) {
  return [
    ...parts.slice(1).map((part, above) => ({
      name: "layer-order",
      severity: "error",
      from: { path: `^${root}${part}` },
      to: { path: `^${root}(${parts.slice(0, above + 1).join("|")})` },
    })),
    {
      name: "every-file-has-a-layer",
      severity: "error",
      from: {},
      to: { path: `^${root}`, pathNot: `^${root}(${parts.join("|")})` },
    },
  ];
}

module.exports = {
  forbidden: [
    ...ordered("src/", layers),
    ...ordered("src/runs/", runLayers),
    {
      // These run and replay a cell on any `Journal` and `Stepper`. Not even by a type do they reach the store, or a
      // package but the two that are named. Of Node they have only base/platform.ts, or the small package's build fails.
      name: "cells-run-anywhere",
      severity: "error",
      from: { path: "^src/runs/(executing|effects|trace|results)/" },
      to: { path: "^src/store/|node_modules/(?!zod/|fastest-levenshtein/)", reachable: true },
    },
    {
      name: "guest-has-no-node",
      severity: "error",
      from: { path: "^runtime/guest/" },
      to: { dependencyTypes: ["core"] },
    },
    {
      name: "client-runs-in-a-browser",
      severity: "error",
      from: { path: "^src/(client|api/portable)/" },
      to: { pathNot: "^src/(client|api/portable)/|/eventsource-parser/", dependencyTypesNot: ["type-only"] },
    },
    {
      name: "console-uses-only-the-public-client",
      severity: "error",
      from: { path: "^src/console/" },
      to: { path: "^src/", pathNot: "^src/console/|^src/base/exact-" },
    },
    {
      name: "console-has-no-node",
      severity: "error",
      from: { path: "^src/console/" },
      to: { dependencyTypes: ["core"] },
    },
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: "node_modules" } },
};
