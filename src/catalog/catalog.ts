import type { Declaration } from "../base/connections.ts";
import { sha256 } from "../base/ids.ts";
import { builtFile } from "../base/paths.ts";
import { type Checker, createChecker } from "../language/check/checker.ts";
import { createCompiler } from "../language/program/compiler.ts";
import type { Compile } from "../language/program/facts.ts";
import type { HelpRequest, UseAnswer, UseRequest } from "../language/script.ts";
import { listOverlays } from "../spaces/spaces.ts";
import { readCounter } from "../store/counters.ts";
import type { Db } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { CATALOG_COUNTER, type HostProgram } from "./entries.ts";
import { help } from "./help.ts";
import { installShipped } from "./install.ts";
import { link } from "./link.ts";
import { joinParts, type PromptOptions, type PromptPart, promptParts } from "./prompt.ts";
import { Readings, type Reread } from "./readings.ts";
import { type Trial, versionSuffix } from "./releases.ts";
import type { Narrowing, View } from "./view.ts";

export type { HostProgram, PromptOptions };

const CHECK_TIMEOUT_MS = 10_000;

/** `space` is the name of a working space. Each call reads the catalog's version, so another process's deploy is seen at once. */
export interface Catalog {
  /** Changes whenever any resolution might. */
  version(): Promise<string>;
  /** With a run's `store`, the run pays. */
  link(space: string, request: UseRequest, store?: Store): Promise<UseAnswer>;
  help(space: string, request: HelpRequest, store?: Store): Promise<string>;
  systemPrompt(space: string, options?: PromptOptions): Promise<string>;
  promptParts(space: string, options?: PromptOptions): Promise<PromptPart[]>;
  /** Inside a transaction, pass it as `db`. */
  view(space: string, db?: Db): Promise<View>;
  /** The same catalog, with other tools and only some of its programs and skills. */
  narrowed(hostProgram: HostProgram | undefined, only: Narrowing): Catalog;
  /** The same catalog, with a release in the place of a space's content. */
  trying(trial: Trial): Catalog;
  trial?: Trial;
  compile: Compile;
  checker: Checker;
  close(): Promise<void>;
}

/** The threads that load TypeScript. Each starts with its first job. */
export type Compilers = Pick<Catalog, "compile" | "checker">;

interface CatalogOptions {
  /** Overlays that are searched first, in this order. */
  overlayOrder: string[];
  /** System skills that no prompt has. */
  without?: string[];
  hostProgram?: HostProgram;
  isConnected?(service: Declaration, run: { space: string; isConfined?: boolean }): Promise<boolean>;
  compilers?: Compilers;
}

export async function openCatalog(store: Store, options: CatalogOptions): Promise<Catalog> {
  await installShipped(store, builtFile("overlays/agent.json"));
  const compiler = createCompiler();
  const ownChecker = createChecker(CHECK_TIMEOUT_MS);
  const { compile, checker } = options.compilers ?? { compile: compiler.compile, checker: ownChecker };
  const readings = new Readings();
  let catalogs = 0;

  function catalogOf(given: HostProgram | undefined, only?: Narrowing, trial?: Trial): Catalog {
    const hostProgram = given?.methods.length ? given : undefined;
    // A named kernel may next be opened by a host with other tools, or another order of overlays.
    const bindings = hostProgram?.methods.map(({ name, kind, effect }) => [name, kind, effect]);
    const hostHash = sha256(JSON.stringify([options.overlayOrder, bindings])).slice(0, 12);

    const number = ++catalogs;

    async function version(): Promise<string> {
      return `${await readCounter(store.db, CATALOG_COUNTER)}.${hostHash}${trial ? versionSuffix(trial) : ""}`;
    }

    /** Only what a run pays for is kept, since its price is kept with it. */
    function rereadAt(current: string, space: string, payer?: Store): Reread {
      if (!payer) return (_key, read) => read();
      return readings.at(Number.parseInt(current, 10), `${number} ${space}`, payer.work);
    }

    async function viewFrom(space: string, db: Db = store.db): Promise<View> {
      const overlays = (await listOverlays(db, options.overlayOrder)).map(({ name }) => name);
      // A first deploy is checked before its overlay exists.
      if (trial && ![space, ...overlays].includes(trial.target)) overlays.push(trial.target);
      return { db, space, overlays, hostProgram, only, trial };
    }

    async function viewThrough(space: string, payer?: Store): Promise<View> {
      return { ...(await viewFrom(space, payer?.db)), work: payer?.work };
    }

    async function partsIn(space: string, promptOptions: PromptOptions = {}): Promise<PromptPart[]> {
      const { isConfined } = promptOptions;
      const without = [...(options.without ?? []), ...(promptOptions.without ?? [])];
      const { store: payer } = promptOptions;
      const reread = rereadAt(await version(), space, payer);
      const overlays = await reread(["overlays"], async () => (await viewThrough(space, payer)).overlays);
      const view = {
        db: payer?.db ?? store.db,
        work: payer?.work,
        space,
        overlays,
        hostProgram,
        only,
        trial,
      };
      return promptParts(view, {
        reread,
        isConnected: async (service) =>
          (await options.isConnected?.(service, { space, isConfined })) ?? false,
        ...promptOptions,
        without,
      });
    }

    return {
      version,
      async link(space, request, payer) {
        // The version is read first: if a deploy lands in between, the next use() loads the program again.
        const before = await version();
        const reread = rereadAt(before, space, payer);
        return reread(["use", request], async () => link(await viewThrough(space, payer), before, request));
      },
      help: async (space, request, payer) => help(await viewThrough(space, payer), request),
      systemPrompt: async (space, promptOptions) => joinParts(await partsIn(space, promptOptions)),
      promptParts: partsIn,
      view: viewFrom,
      narrowed: (program, narrowing) => catalogOf(program, narrowing, trial),
      trying: (tried) => catalogOf(given, only, tried),
      trial,
      compile,
      checker,
      async close() {
        await Promise.all([compiler.close(), ownChecker.close()]);
      },
    };
  }
  return catalogOf(options.hostProgram);
}
