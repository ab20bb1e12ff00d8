// The host's layers, top first. A layer imports only from itself and the layers after it.
const layers = [
  "console/",
  "cli/",
  "server/",
  "client/",
  "adapters/",
  "index\\.ts",
  "api/",
  "runtime\\.ts",
  "memory/",
  "telemetry/",
  "triggers/",
  "agents/",
  "effects/",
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

module.exports = {
  forbidden: [
    ...layers.slice(1).map((layer, above) => ({
      name: "layer-order",
      severity: "error",
      from: { path: `^src/${layer}` },
      to: { path: `^src/(${layers.slice(0, above + 1).join("|")})` },
    })),
    {
      name: "every-file-has-a-layer",
      severity: "error",
      from: {},
      to: { path: "^src/", pathNot: `^src/(${layers.join("|")})` },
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
