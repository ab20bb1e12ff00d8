import { once, setMaxListeners } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import type { Logger } from "pino";
import { RunWatch } from "../api/run-watch.ts";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { sha256 } from "../base/ids.ts";
import type { System } from "../runtime.ts";
import { followRemotes } from "../sync/follower.ts";
import { createApp } from "./app.ts";
import { stoppingError } from "./failures.ts";
import { Quota } from "./quotas.ts";
import type { Route, Service } from "./route.ts";
import { allRoutes, monitoringRoutes } from "./routes.ts";

/** How long the last responses have to leave, once every run is parked. */
const DRAIN_MS = 2000;
const IDLE_SWEEP_MS = 20;
/** Longer than the minute for which proxies keep an idle connection, so that they never reuse a closing one. */
const KEEP_ALIVE_MS = 65_000;
const BACKLOG = 2048;

interface ServerOptions {
  ownerToken: string;
  /** `ownerToken` ends with this process, so a browser may exchange it for a session. */
  isTokenPrinted?: boolean;
  log: Logger;
  /** Absent: as configured. */
  port?: number;
  bind?: string;
  /** It answers only what watches over a process, and leaves the API and sync to the servers. */
  isWorker?: boolean;
}

interface RunningServer {
  url: string;
  routes: Route[];
  /** All that the router answers, whether it is among `routes` or not. */
  mounted: { method: string; path: string }[];
  /** Takes no more requests, parks what is running, and closes the system. */
  close(): Promise<void>;
}

export async function startServer(system: System, options: ServerOptions): Promise<RunningServer> {
  const settings = system.config.server;
  const { ownerToken, log, port = settings.port, bind = settings.bind, isWorker = false } = options;
  system.settings.on("notice", (message) => log.warn(message));
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const service: Service = {
    system,
    log,
    watch: new RunWatch(system.store, stop.signal, (err, runId) =>
      log.error({ err, runId }, "run could not go on"),
    ),
    runQuota: new Quota(
      "runs",
      { max: settings.maxRunsPerToken, setting: "maxRunsPerToken" },
      { max: settings.maxRuns, setting: "maxRuns" },
    ),
    streamQuota: new Quota("open streams and waits", {
      max: settings.maxStreamsPerToken,
      setting: "maxStreamsPerToken",
    }),
    stopping: stop.signal,
    printedHash: options.isTokenPrinted ? sha256(ownerToken) : undefined,
  };
  const routes = isWorker ? monitoringRoutes(service) : await allRoutes(service);
  const { fetch, routes: mounted } = createApp(service, routes, { ownerToken, isWorker });
  const server = createAdaptorServer({ fetch, overrideGlobalObjects: false }) as Server;
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  const url = await listen(server, bind, port);
  if (!isWorker) system.agents.parts.callbacks.servedAt = url;
  const follower = isWorker
    ? undefined
    : followRemotes(system, {
        onSynced: (report) => log.info(report, "synced"),
        onFailed: (space, reason) => log.warn({ space, reason }, "sync failed"),
      });
  const triggers = await system.triggers();
  await triggers.serve((message) => log.warn(message));

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    stop.abort(stoppingError());
    await follower?.close();
    await triggers.close();
    await system.runs.close();
    const sweep = setInterval(() => server.closeIdleConnections(), IDLE_SWEEP_MS);
    const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
    await closed;
    clearInterval(sweep);
    clearTimeout(deadline);
    await system.close();
  }

  let closing: Promise<void> | undefined;
  return { url, routes, mounted, close: () => (closing ??= close()) };
}

async function listen(server: Server, host: string, port: number): Promise<string> {
  await once(server.listen({ host, port, backlog: BACKLOG }), "listening").catch((cause: unknown) => {
    const message = `Cannot listen on ${host}, port ${port}: ${messageOf(cause)}. Choose another with --port or --bind.`;
    throw new AnyrtError("cannot_listen", message, { cause });
  });
  const { address, family, port: given } = server.address() as AddressInfo;
  return `http://${family === "IPv6" ? `[${address}]` : address}:${given}`;
}
