// A home in memory that has another's settings, models and threads, and from which only calls of a model leave.

import { randomBytes } from "node:crypto";
import { z } from "zod";
import type { Scope } from "../../agents/scope.ts";
import { storedScope } from "../../agents/scope.ts";
import { type Env, IN_MEMORY } from "../../base/home.ts";
import { randomId } from "../../base/ids.ts";
import { WORKING_SPACE } from "../../catalog/entries.ts";
import { defineEffect, type Effect } from "../../effects/effect.ts";
import type { GivenModels } from "../../effects/llm/model-objects.ts";
import type { HostTool } from "../../effects/tools/host-tool.ts";
import type { Policy } from "../../runs/effects/declaration.ts";
import { kernelId } from "../../runs/kernel-id.ts";
import type { RunResult } from "../../runs/results/result.ts";
import { openSystem, type System } from "../../runtime.ts";
import { beat } from "../../triggers/heartbeat.ts";
import type { DeclaredTool } from "../cases/case.ts";
import { StandIns } from "./stand-ins.ts";

/** A cell can ask for no effect by name. So in a cell with this grant, `chatFile` gives the values that it is handed. */
const GIVEN = "given";
const YEAR_MS = 365 * 86_400_000;

interface Terms {
  /** It has only what ships with anyrt: none of the host's tools, and no shell. */
  isBare?: boolean;
  standIns?: StandIns;
  /** Beside the host's, or in their place. */
  tools?: Record<string, DeclaredTool>;
  /** Where its clock starts. Absent: the real time. */
  now?: number;
}

interface CellTerms {
  /** They are variables in the cell. */
  given?: Record<string, unknown>;
  scope?: Partial<Scope>;
  timezone?: string;
  signal?: AbortSignal;
}

export class Sandbox {
  system!: System;
  readonly standIns: StandIns;
  private readonly home: System;
  private readonly terms: Terms;
  private readonly env: Env;
  private readonly aheadMs: number;
  private readonly given = new Map<string, unknown>();

  private constructor(home: System, env: Env, terms: Terms) {
    this.home = home;
    this.env = env;
    this.terms = terms;
    this.standIns = terms.standIns ?? new StandIns();
    this.aheadMs = terms.now === undefined ? 0 : terms.now - Date.now();
  }

  /** It is empty. It must be closed before `home` is. */
  static async open(home: System, terms: Pick<Terms, "isBare"> = {}): Promise<Sandbox> {
    // Spans would go to the home's collector.
    const env = { ...home.env, OTEL_SDK_DISABLED: "true", ANYRT_SECRET_KEY: randomBytes(32).toString("hex") };
    const sandbox = await new Sandbox(home, env, terms).start();
    // No trigger fires here, and a model that was told so would answer otherwise than it does live.
    await sandbox.system.store.write((tx) => beat(tx, "sandbox", YEAR_MS));
    return sandbox;
  }

  /** Another, which starts with all that this one has stored. */
  async fork(terms: Omit<Terms, "isBare">): Promise<Sandbox> {
    const database = await this.system.store.bytes?.();
    return new Sandbox(this.home, this.env, { ...this.terms, ...terms }).start(database);
  }

  /** In a kernel of its own, so that nothing which a model has left in another can change the outcome. */
  async runCell(source: string, terms: CellTerms = {}): Promise<RunResult> {
    const { given = {}, scope, ...rest } = terms;
    const name = randomId("cell");
    const kernel = { id: kernelId(WORKING_SPACE, name), name };
    const request = { ...rest, space: WORKING_SPACE, kernel, scope: storedScope({ context: {}, ...scope }) };
    const run = (code: string, grants?: string[]): Promise<RunResult> =>
      this.system.runs.start({ ...request, task: { kind: "cell", source: code }, grants });
    this.given.set(name, given);
    const binding = await run(`const { ${Object.keys(given)} } = await chatFile("${name}")`, [GIVEN]);
    this.given.delete(name);
    return binding.status === "ok" ? run(source) : binding;
  }

  close(): Promise<void> {
    return this.system.close();
  }

  private async start(database?: Buffer): Promise<Sandbox> {
    const { home, env } = this;
    const { config, catalog } = home;
    const { isBare = false, tools = {} } = this.terms;
    const options = {
      ...{ home: IN_MEMORY, env, resume: false, models: modelsOf(home) },
      tools: hostToolsOf({ ...(!isBare && declaredTools(home)), ...tools }),
      config: {
        ...structuredClone(config),
        ...{ approvals: {}, triggers: { ...config.triggers, notify: undefined }, quotas: {} },
        ...(isBare && { shell: {} }),
      },
    };
    this.system = await openSystem(options, {
      ...{ database, sweeps: false, threadsOf: home, isOffline: true },
      compilers: { compile: catalog.compile, checker: catalog.checker },
      chance: { now: () => Date.now() + this.aheadMs },
      policy: (usual) => this.policyOver(usual),
    });
    return this;
  }

  private policyOver(policy: Policy<Effect>): Policy<Effect> {
    const given = defineEffect({
      ...{ name: "chat.file", class: "read", cost: "fixed", input: z.object({ name: z.string() }) },
      run: ({ name }) => this.given.get(name),
    });
    return async (name, usual, run) => {
      if (name === given.name && run.grants.includes(GIVEN)) return given;
      const effect = await policy(name, usual, run);
      if (name === "sleep" && effect && "run" in effect) {
        const onRealClock = (input: unknown): object => ({ until: Object(input).until - this.aheadMs });
        return { ...effect, run: (input, context) => effect.run(onRealClock(input), context) };
      }
      return effect && this.standIns.inPlaceOf(effect, this.system);
    };
  }
}

function modelsOf({ modelObjects }: System): GivenModels {
  const models = Object.entries(modelObjects).map(([tier, { entry, object }]) => {
    const { provider: _provider, ...settings } = entry;
    return [tier, { ...settings, model: object }];
  });
  return Object.fromEntries(models);
}

type Described = DeclaredTool & { output_schema?: object };

function declaredTools({ agents }: System): Record<string, Described> {
  const tools = Array.from(
    agents.parts.hostTools,
    ([name, { description, inputSchema, outputSchema, effect }]) => [
      name,
      {
        description,
        input_schema: inputSchema,
        output_schema: outputSchema,
        read_only: effect.class === "read",
      },
    ],
  );
  return Object.fromEntries(tools);
}

/** None of the application's code is in them. */
function hostToolsOf(declared: Record<string, Described>): Record<string, HostTool> {
  const tools = Object.entries(declared).map(([name, tool]) => {
    const { description, input_schema: inputSchema, output_schema: outputSchema, read_only: readOnly } = tool;
    return [name, { description, inputSchema, outputSchema, readOnly, execute: (): void => {} }];
  });
  return Object.fromEntries(tools);
}
