// The one place that wires everything.

import { EventEmitter, setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Agents } from "./agents/agents.ts";
import { chatFileEffect } from "./agents/attachments.ts";
import { chatEffects } from "./agents/chat-effects.ts";
import { delegate } from "./agents/delegate.ts";
import { policyOf } from "./agents/policy.ts";
import { postEffects } from "./agents/post-effects.ts";
import { subagentEffects } from "./agents/subagent-effects.ts";
import { Callbacks } from "./agents/tools/hook-callbacks.ts";
import { Turns } from "./agents/turn.ts";
import { turnFinalizer } from "./agents/turn-end.ts";
import { type Config, type ConfigInput, loadConfig } from "./base/config.ts";
import { AnyrtError, closedError, messageOf } from "./base/errors.ts";
import { flushFolder } from "./base/flush.ts";
import { databaseUrlOf, type Env, homeOf, IN_MEMORY } from "./base/home.ts";
import { LiveConfig } from "./base/live-config.ts";
import { Turnstile } from "./base/turnstile.ts";
import { UnderWay } from "./base/under-way.ts";
import { type Catalog, type Compilers, openCatalog } from "./catalog/catalog.ts";
import { activityEffects } from "./effects/activity/effects.ts";
import { argsEffect } from "./effects/args.ts";
import { brokerOf } from "./effects/broker.ts";
import { catalogEffects } from "./effects/catalog.ts";
import { configEffects } from "./effects/config.ts";
import type { Effect } from "./effects/effect.ts";
import { enrichEffects } from "./effects/enrich/effects.ts";
import { documentEffects } from "./effects/files/documents.ts";
import { HostFiles } from "./effects/files/host-files.ts";
import { showEffect } from "./effects/files/show.ts";
import { guestEffects } from "./effects/guest/effects.ts";
import { HttpClient } from "./effects/http/client.ts";
import { isUsable } from "./effects/http/connections.ts";
import type { Resolver } from "./effects/http/dispatcher.ts";
import { httpEffects } from "./effects/http/effects.ts";
import { StaffWebhook } from "./effects/http/staff-webhook.ts";
import { llmEffects } from "./effects/llm/effects.ts";
import { embedders } from "./effects/llm/embed.ts";
import { type GivenModels, type ModelObjects, modelObjectsOf } from "./effects/llm/model-objects.ts";
import { McpServers } from "./effects/mcp/servers.ts";
import { noteEffect } from "./effects/note.ts";
import { SignIns } from "./effects/oauth/sign-ins.ts";
import { programEffects } from "./effects/programs.ts";
import { shellEffects } from "./effects/shell/effects.ts";
import { sleepEffect } from "./effects/sleep.ts";
import { objectEffects } from "./effects/spaces/objects.ts";
import { searchEffects } from "./effects/spaces/search.ts";
import type { HostTool } from "./effects/tools/host-tool.ts";
import { bindHostTools } from "./effects/tools/host-tools.ts";
import { withFiles } from "./effects/tools/with-files.ts";
import { type BuiltEngine, loadEngine } from "./kernel/engine.ts";
import { Kernels } from "./kernel/kernels.ts";
import { memoriesOf, turnsOf } from "./memory/collections.ts";
import { historyEffects } from "./memory/history-effects.ts";
import { memoryEffects } from "./memory/memory-effects.ts";
import { sweepEffects } from "./memory/sweep-effects.ts";
import { keepEngine, keptEngines } from "./runs/checkpoints/engines.ts";
import type { Broker } from "./runs/effects/broker.ts";
import type { Policy } from "./runs/effects/declaration.ts";
import { type Chance, chanceOf } from "./runs/effects/live-run.ts";
import type { Monitor } from "./runs/monitor.ts";
import { Sweeper } from "./runs/retention/sweeper.ts";
import { Runs } from "./runs/runs.ts";
import { Quotas } from "./runs/scheduling/quotas.ts";
import { Scheduler } from "./runs/scheduling/scheduler.ts";
import { EventLog } from "./runs/stored/event-log.ts";
import { clientIds } from "./spaces/client-id.ts";
import { objectsOf } from "./spaces/search/objects.ts";
import { SearchIndex } from "./spaces/search/search-index.ts";
import type { Space } from "./spaces/spaces.ts";
import { openStore } from "./store/open.ts";
import { secretKey, sharedSecretKey } from "./store/secret-key.ts";
import { Secrets } from "./store/secrets.ts";
import type { Store } from "./store/store.ts";
import { spansEndpoint } from "./telemetry/endpoint.ts";
import { BUILT_IN_TRIGGERS, type BuiltInTrigger } from "./triggers/built-in.ts";
import { triggerEffects } from "./triggers/effects.ts";
import { notifyOfPosts } from "./triggers/outbox.ts";
import type { Triggers } from "./triggers/triggers.ts";
import { undoEffect } from "./undo/effect.ts";
import { HostWork } from "./work/host-work.ts";

export interface RuntimeOptions {
  /** A folder, or ":memory:" to keep nothing. Absent: `ANYRT_HOME`, else `~/.anyrt`. */
  home?: string;
  /** A `postgres://` URL. Everything is then stored there, and no folder is made. Absent: `ANYRT_DATABASE_URL`. */
  databaseUrl?: string;
  /** Cells reach these as `use("tools@v1").name(input)`. */
  tools?: Record<string, HostTool>;
  /** By tier, model objects of the AI SDK. They win over `config.models`. */
  models?: GivenModels;
  /** The keys of `anyrt.yaml`. They win over the file. */
  config?: ConfigInput;
  /** Where providers' keys are read. Absent: `process.env`. */
  env?: Env;
  /** Whether to go on, in the background, with runs whose process died or whose wait is over. Absent: true. */
  resume?: boolean;
  /** Whether to fire the home's triggers, as `anyrt serve` does. It keeps the process alive. Absent: false. */
  fireTriggers?: boolean;
}

/** What tests and evals put in place of the real thing, and what only the command line knows. */
export interface Seams {
  /** The process is that of one command, and says whether that will need a kernel's thread. */
  brief?: { needsThread: boolean };
  engine?: BuiltEngine;
  /** They outlive the runtime, which does not close them. */
  compilers?: Compilers;
  /** The bytes of the SQLite database that a home in memory starts with. */
  database?: Buffer;
  /** Leaves retention to `gc`. */
  sweeps?: false;
  chance?: Partial<Pick<Chance, "now" | "seed">>;
  builtInTriggers?: readonly BuiltInTrigger[];
  /** For the requests of guest code and of HTTP tools. */
  resolve?: Resolver;
  /** Gets every effect, and returns the ones to use. */
  effects?(effects: Effect[]): Effect[];
  /** Unlike `effects`, it also meets the tools that agents declare. */
  policy?(policy: Policy<Effect>): Policy<Effect>;
  /** Another home in this process, whose threads and memory budget this one uses, and does not close. */
  threadsOf?: Pick<System, "work" | "kernels">;
  /** It starts and reaches no MCP server. */
  isOffline?: boolean;
}

export interface System {
  home: string;
  env: Env;
  config: Config;
  settings: LiveConfig;
  modelObjects: ModelObjects;
  store: Store;
  work: HostWork;
  kernels: Kernels;
  catalog: Catalog;
  secrets: Secrets;
  files: HostFiles;
  mcp: McpServers;
  signIns: SignIns;
  search: SearchIndex;
  /** Lines up what must not overlap in this process: the imports into one chat, and the edits of anyrt.yaml. */
  inTurn: Turnstile;
  /** The Yjs client that operations write a space as. */
  clientIdOf(space: Space): number;
  broker: Broker;
  events: EventLog;
  runs: Runs;
  quotas: Quotas;
  monitor: Monitor;
  agents: Agents;
  turns: Turns;
  /** Loaded on first use. */
  triggers(): Promise<Triggers>;
  /** Has `close` wait for work that is no run, and that needs the home to its end. It must heed `closing`. */
  beforeClose<Result>(work: () => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
  /** Aborts when `close` is called. */
  closing: AbortSignal;
}

export async function openSystem(options: RuntimeOptions, seams: Seams = {}): Promise<System> {
  const { env = process.env, tools = {}, resume = true } = options;
  const modelObjects = modelObjectsOf(options.models);
  const folder = homeOf(options.home, env);
  const databaseUrl = databaseUrlOf(options.databaseUrl, folder, env);
  // PostgreSQL needs no disk, so a folder counts only if it is there.
  const home = databaseUrl === undefined || existsSync(folder) ? folder : IN_MEMORY;
  const inHome = (file: string): string | undefined => (home === IN_MEMORY ? undefined : join(home, file));
  if (home !== IN_MEMORY) await makeHome(home);
  const [config, engine, hostTools] = await Promise.all([
    loadConfig(inHome("anyrt.yaml"), options.config),
    seams.threadsOf?.kernels.engine ?? seams.engine ?? loadEngine(undefined, seams.brief !== undefined),
    bindHostTools(tools),
  ]);

  const opened: { close(): Promise<void> }[] = [];
  const keep = <Part extends (typeof opened)[number]>(part: Part): Part => {
    opened.push(part);
    return part;
  };
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closed ??= opened.reduceRight((before, part) => before.then(() => part.close()), Promise.resolve());
    closing.abort(closedError());
    return closed;
  };

  try {
    const { threadsOf } = seams;
    const work = threadsOf?.work ?? keep(new HostWork(config.memoryBudgetMiB));
    const findEngine = keptEngines(() => store.db);
    const kernels = threadsOf?.kernels ?? keep(new Kernels(engine, config.workers, work, findEngine));
    if (seams.brief?.needsThread ?? !threadsOf) kernels.warm();
    const file = inHome("anyrt.db") ?? seams.database ?? IN_MEMORY;
    const store: Store = keep(await openStore({ databaseUrl, file }, config.storage, work.own));
    // They end before the store does, since a task may have its file open.
    if (!threadsOf) keep(work.threads);
    if (store.cluster || home !== IN_MEMORY) await keepEngine(store, engine);
    const key = store.cluster ? sharedSecretKey(env) : secretKey(inHome("secret.key"), env);
    const secrets = new Secrets(store, key);
    const catalog: Catalog = keep(
      await openCatalog(store, {
        overlayOrder: config.overlays,
        without: config.shell.enabled ? [] : ["_coding"],
        hostProgram: hostTools.program,
        compilers: seams.compilers,
        isConnected: (service, { space, isConfined = false }) =>
          isUsable(service, { space, scope: { isConfined } }, { config, secrets, signIns }),
      }),
    );
    const files = new HostFiles(store);
    const chance = chanceOf(seams.chance);
    const quotas = new Quotas(store, config.quotas, chance.now);
    const owner = { config, modelObjects, env, secrets };
    const search = new SearchIndex(store, embedders({ store, quotas, ...owner }), (space) => [
      objectsOf(space),
      memoriesOf(space),
      turnsOf(space),
    ]);
    const http = keep(new HttpClient(config.network, secrets, seams.resolve));
    const mcp = keep(
      new McpServers({ store, config, env, secrets, tokens: http.tokens, isOffline: seams.isOffline }),
    );
    const callbacks = new Callbacks(config.server, secrets);
    const signIns = new SignIns({
      ...{ store, config, env, catalog, secrets },
      tokens: http.tokens,
      servedAt: () => callbacks.servedAt,
    });
    const toolsByName = withFiles(hostTools.byName);
    const agents: Agents = new Agents({
      ...{ store, config, env, catalog, secrets, http, mcp, signIns, callbacks },
      hostTools: toolsByName,
      delegate: (context, delegation) => delegate(agents, context, delegation),
    });
    const source = { file: inHome("anyrt.yaml"), overrides: options.config };
    const settings = keep(new LiveConfig(config, source, (name, before) => mcp.changed(name, before)));
    settings.on("changed", () => agents.forget());
    const monitor: Monitor = new EventEmitter();
    const collector = spansEndpoint(env);
    if (collector) {
      const { SpanExporter } = await import("./telemetry/exporter.ts");
      keep(new SpanExporter(collector, monitor, store.db));
    }
    const registry = {
      store,
      work,
      config,
      agents,
      quotas,
      builtIn: seams.builtInTriggers ?? BUILT_IN_TRIGGERS,
      now: chance.now,
    };
    const effects = [
      sleepEffect,
      noteEffect,
      argsEffect,
      ...guestEffects(),
      ...activityEffects(store),
      ...httpEffects({ config, secrets, signIns, http }),
      ...shellEffects({ home, config: config.shell, env, secrets }),
      ...catalogEffects(catalog),
      ...programEffects(catalog),
      ...objectEffects(),
      ...searchEffects(search),
      ...enrichEffects(),
      ...llmEffects({ store, quotas, monitor, ...owner }),
      ...configEffects({ store, ...owner }),
      ...chatEffects(config),
      chatFileEffect(),
      ...subagentEffects(agents),
      showEffect(),
      ...documentEffects(),
      ...Array.from(toolsByName.values(), ({ effect }) => effect),
      ...postEffects(notifyOfPosts(config)),
      ...[memoryEffects, historyEffects, sweepEffects].flatMap((family) =>
        family({ search, config, agents }),
      ),
      ...triggerEffects(registry),
      undoEffect(registry.builtIn.map(({ name }) => name)),
    ];
    const policy = policyOf(agents, config, quotas);
    const broker = brokerOf(
      seams.effects?.(effects) ?? effects,
      seams.policy?.(policy) ?? policy,
      store,
      secrets,
    );
    // It is made once there are runs, and closed after them.
    let sweeper: Sweeper | undefined;
    keep({ close: async () => sweeper?.close() });
    const events = keep(new EventLog(store));
    const staff = StaffWebhook.of({ store, config, secrets, now: chance.now });
    if (staff) keep(staff);
    const runs = keep(
      new Runs({
        store,
        work,
        kernels,
        broker,
        events,
        config,
        chance,
        quotas,
        monitor,
        staff,
        tools: Object.keys(tools),
        finalizers: { turn: turnFinalizer },
        takesJobs: resume,
      }),
    );
    if (seams.sweeps !== false) sweeper = new Sweeper(store, config.retention, engine.tag, runs.forks);
    const turns = new Turns({ config, store, files, runs, agents });
    if (resume) keep(new Scheduler(store, runs, config.backgroundRuns));
    const underWay = keep(new UnderWay());
    let loading: Promise<Triggers> | undefined;
    const triggers = (): Promise<Triggers> =>
      (loading ??= import("./triggers/triggers.ts").then(({ Triggers }) =>
        keep(new Triggers({ ...registry, secrets, runs, turns })),
      ));
    if (options.fireTriggers) await (await triggers()).serve();
    return {
      home,
      env,
      config,
      settings,
      modelObjects,
      store,
      work,
      kernels,
      catalog,
      secrets,
      files,
      mcp,
      signIns,
      search,
      inTurn: new Turnstile(),
      clientIdOf: clientIds(),
      broker,
      events,
      runs,
      quotas,
      monitor,
      agents,
      turns,
      triggers,
      beforeClose: (job) => underWay.track(job),
      close,
      closing: closing.signal,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Only its owner may enter: traces hold whatever passed through cells. */
async function makeHome(home: string): Promise<void> {
  const made = await mkdir(home, { recursive: true, mode: 0o700 }).catch((cause: unknown) => {
    const message = `The home cannot be made: ${messageOf(cause)}. Give a folder that you may write to.`;
    throw new AnyrtError("invalid_home", message, { cause });
  });
  if (made !== undefined) await flushFolder(dirname(made));
}
