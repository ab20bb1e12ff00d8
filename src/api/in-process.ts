// The library's link: it performs operations in this process, as the owner.

import { parseArgument } from "../base/arguments.ts";
import { AnyrtError, closedError, messageOf } from "../base/errors.ts";
import { FileReference } from "../base/file-reference.ts";
import { untilAny } from "../base/until-any.ts";
import type { System } from "../runtime.ts";
import { ensureWorkingSpace } from "../spaces/working.ts";
import { type Caller, libraryCaller } from "./access.ts";
import { parseListeners, text } from "./arguments.ts";
import { inBackground } from "./background.ts";
import { type Driver, inForeground } from "./driver.ts";
import { localCells } from "./local-cells.ts";
import type { Operation } from "./operation.ts";
import { operationsIn } from "./operations.ts";
import { perform } from "./perform.ts";
import { copied } from "./portable/copied.ts";
import type { Feed, Link, Route } from "./portable/link.ts";
import { RunWatch } from "./run-watch.ts";

/** Any length will do: the timer only keeps the process alive while a stream is followed. */
const KEEP_ALIVE_MS = 60_000;

export interface LocalLink extends Link {
  /** Settles when the working space has been made. */
  ready: Promise<void>;
  workspace(name: string, isConfined?: boolean): LocalLink;
  close(): Promise<void>;
}

export function linkTo(system: System): LocalLink {
  const { store, runs, closing } = system;
  const files = new Map<string, Promise<Operation[]>>();
  /** The calls whose run is in the background only because they answer client tools. */
  const answering = new Map<AbortController, Promise<unknown>>();
  const watch = new RunWatch(store, closing, (error, runId) =>
    process.emitWarning(`The run ${runId} could not go on: ${messageOf(error)}`, "AnyrtWarning"),
  );

  async function operationOf({ file, name }: Route): Promise<Operation> {
    if (!files.has(file)) files.set(file, operationsIn(file));
    return (await files.get(file))?.find((operation) => operation.name === name) as Operation;
  }

  async function makeSpace(name: unknown): Promise<void> {
    closing.throwIfAborted();
    await ensureWorkingSpace(store, parseArgument("name", text, name));
  }

  /** Gives `wait` a signal that also aborts when the runtime closes, so that its run is cancelled as any call's is. */
  function untilClosed<Result>(
    signal: AbortSignal | undefined,
    wait: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const closer = new AbortController();
    const result = untilAny(signal ? [signal, closer.signal] : [closer.signal], undefined, (both) =>
      wait(both.signal),
    );
    answering.set(closer, result);
    return result.finally(() => answering.delete(closer));
  }

  async function close(): Promise<void> {
    for (const closer of answering.keys()) closer.abort();
    if (answering.size > 0) await Promise.allSettled(answering.values());
    await system.close();
  }

  function linkIn(caller: Caller, ready: Promise<void>): LocalLink {
    // Each method rejects with its failure, so nobody has to await it.
    ready.catch(() => {});

    async function call<Output>(
      route: Route<never, Output>,
      given: object,
      { signal = new AbortController().signal, driver }: { signal?: AbortSignal; driver?: Driver } = {},
    ): Promise<Output> {
      const fields = copied(given);
      const [operation] = await Promise.all([operationOf(route), ready]);
      closing.throwIfAborted();
      parseListeners({ signal });
      const background = inBackground(system, watch, { signal });
      const context = {
        system,
        caller,
        space: caller.space,
        signal,
        driver: driver ?? background,
        background,
      };
      const input: unknown = operation.hasJson ? JSON.parse(JSON.stringify(fields)) : fields;
      return perform(operation, input, context, `arguments of ${route.name}`).catch((error: unknown) => {
        // The store's own error for a call that met the close would not say so.
        throw closing.aborted && !(error instanceof AnyrtError) ? closedError() : error;
      }) as Promise<Output>;
    }

    return {
      isLocal: true,
      ready,
      call,
      close,
      async wait(route, input, listening, finish) {
        const { tools, ...given } = listening;
        const listeners = parseListeners(given);
        if (!tools || given.signal?.aborted)
          return finish(await call(route, input, { driver: inForeground(runs, listeners) }), listening);
        // The calls of client tools are answered from the store, as a client of a server does it.
        return untilClosed(given.signal, async (signal) =>
          finish(await call(route, { ...input, waitMs: 0 }), { ...listening, signal }),
        );
      },
      async *follow(route, input, signal = new AbortController().signal) {
        const feed: Feed = await call(route, input, { signal });
        const keepAlive = setInterval(() => {}, KEEP_ALIVE_MS);
        try {
          yield { type: "open" };
          yield* feed.messages(signal);
        } catch (error) {
          if (!closing.aborted) throw error;
        } finally {
          clearInterval(keepAlive);
        }
      },
      async cells(name) {
        await ready;
        closing.throwIfAborted();
        return localCells(runs, caller, name);
      },
      workspace: (name, isConfined = true) => linkIn(libraryCaller(name, isConfined), makeSpace(name)),
      reference: (file) => new FileReference(file),
      error: (code, message) => new AnyrtError(code, message),
    };
  }

  return linkIn(libraryCaller(), Promise.resolve());
}
