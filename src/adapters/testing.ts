// `anyrt/testing`. Whatever is exported here stays, in every later release.

// First, since inside a bundle it throws the advice before another module fails.
import "../base/version.ts";

import { fileURLToPath } from "node:url";
import { z } from "zod";
import { runtimeOptions } from "../api/arguments.ts";
import { runtimeOf } from "../api/runtime.ts";
import { parseArgument } from "../base/arguments.ts";
import { IN_MEMORY } from "../base/home.ts";
import { sha256 } from "../base/ids.ts";
import { openSystem, type System } from "../runtime.ts";
import { cellsIn } from "./testing/cells.ts";
import { FixedClock } from "./testing/clock.ts";
import { effectMocks, withMocks } from "./testing/mocks.ts";
import { modelMocks, replySchema } from "./testing/model.ts";
import { networkMocks } from "./testing/network.ts";
import type { ModelRequest, TestKit, TestKitOptions } from "./testing/types.ts";

export type { ModelReply, ModelRequest, TestKit, TestKitOptions } from "./testing/types.ts";

const DEFAULT_NOW = "2030-01-01T00:00:00Z";
const SEED_CHARS = 32;

const callback = z.custom((given) => typeof given === "function", "expected a function");

/** A time with no zone would be read in the machine's, and the test would then differ from one to the next. */
const moment = z
  .custom<Date | string | number>(
    (given) =>
      given instanceof Date ||
      typeof given === "number" ||
      /^\d{4}-\d\d-\d\d(T.+(Z|[+-]\d\d:\d\d))?$/.test(String(given)),
    "expected a Date, milliseconds, or ISO text with its zone, as in 2030-01-01T09:00Z",
  )
  .pipe(z.coerce.date("expected a time that exists"));

const optionsSchema = runtimeOptions.pick({ tools: true, config: true }).extend({
  source: z.union([z.string().min(1), z.instanceof(URL)]).optional(),
  target: z.string().default("test"),
  fetch: callback.optional(),
  model: z
    .union([z.array(replySchema), callback], "expected a function, or a list of strings and { cell: code }")
    .optional(),
  effects: z.record(z.string(), callback).optional(),
  now: moment.prefault(DEFAULT_NOW),
  seed: z.string().default(""),
});

/** Opens a runtime in memory that reaches no network and no model, and whose clock and random numbers are fixed. */
export async function openTestKit(options: TestKitOptions = {}): Promise<TestKit> {
  const { source, target, now, seed } = parseArgument("options", optionsSchema, options);
  const { tools, config, fetch, model = [], effects = {} } = options;
  const clock = new FixedClock(now.getTime());
  const modelRequests: ModelRequest[] = [];
  let runs = 0;

  const mocks = {
    sleep: clock.sleep,
    ...modelMocks(model, modelRequests, () => system),
    ...networkMocks(fetch, () => system),
    ...effectMocks(effects),
  };
  // Nothing leaves a test, so no host needs approval unless the test asks for that.
  const network = { trusted: ["*"], ...config?.network };
  const system: System = await openSystem(
    { home: IN_MEMORY, env: {}, tools, config: { timezone: "UTC", ...config, network } },
    {
      chance: { now: clock.now, seed: () => sha256(`${seed} ${runs++}`).slice(0, SEED_CHARS) },
      effects: (real) => withMocks(real, mocks),
    },
  );
  clock.watch(system);

  const runtime = runtimeOf(system);
  try {
    if (source) await deployHere(system, source, target);
    const { now, advance } = clock;
    return {
      runtime,
      ...(await cellsIn(runtime)),
      clock: { now, advance },
      modelRequests,
      close: runtime.close,
    };
  } catch (error) {
    await runtime.close();
    throw error;
  }
}

/** Compiles in this thread, where TypeScript is loaded once. A runtime's own compiler would load it at each open. */
async function deployHere({ agents }: System, folder: string | URL, target: string): Promise<void> {
  const [{ deploy }, { compileSource }, { compileProgram }] = await Promise.all([
    import("../releases/deploy.ts"),
    import("../catalog/source.ts"),
    import("../language/program/compile.ts"),
  ]);
  const source = folder instanceof URL ? fileURLToPath(folder) : folder;
  await deploy(agents, await compileSource(source, compileProgram, { readme: true }), { source, target });
}
