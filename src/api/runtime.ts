import { daysKept } from "../runs/retention/days.ts";
import { collectGarbage } from "../runs/retention/sweep.ts";
import { openSystem, type System } from "../runtime.ts";
import { ensureWorkingSpace } from "../spaces/working.ts";
import { secretSchema } from "../store/secrets.ts";
import { agentsOf } from "./agents.ts";
import { deployOptions, gcOptions, parseArgument, refuseUnsetUrl, runtimeOptions } from "./arguments.ts";
import { deliverCallback } from "./callbacks.ts";
import type { Runtime, RuntimeOptions } from "./types.ts";
import { text, whileOpen, workspaceOf } from "./workspace.ts";

/** Opens a home, and creates it on first use. Any number of processes may have one home open. */
export async function openRuntime(options: RuntimeOptions = {}): Promise<Runtime> {
  parseArgument("options", runtimeOptions, options);
  refuseUnsetUrl(options);
  return runtimeOf(await openSystem(options));
}

export function runtimeOf(system: System): Runtime {
  const { config, store, catalog, secrets } = system;
  const open = whileOpen(system);

  return {
    ...workspaceOf(system),
    workspace: open(async (name) => {
      await ensureWorkingSpace(store, text("name", name));
      return workspaceOf(system, { only: name });
    }),
    removeSpace: open(async (name) =>
      (await import("./remove-space.ts")).removeSpace(system, text("name", name)),
    ),
    deploy: open((options) => catalog.deploy(parseArgument("options", deployOptions, options))),
    gc: open(async (options = {}) => {
      const { days = await daysKept(store.db, config.retention) } = parseArgument(
        "options",
        gcOptions,
        options,
      );
      // History is cut only at a stored image.
      await system.runs.keeper.flush();
      return collectGarbage(store, days, system.kernels.engine.tag);
    }),
    deliverCallback: open((url, body) => deliverCallback(system, text("url", url), body)),
    agents: agentsOf(system),
    mcpServers: {
      list: open(() => system.mcp.list()),
      tools: open((server) => system.mcp.tools(text("server", server))),
    },
    secrets: {
      set: open((name, value, options) =>
        secrets.set(parseArgument("secret", secretSchema, { ...options, name, value })),
      ),
      list: open(() => secrets.list()),
      remove: open((name) => secrets.remove(text("name", name))),
    },
    close: () => system.close(),
  };
}
