import { startServer } from "../../server/server.ts";
import { newSecret } from "../../server/tokens.ts";
import { print } from "../output.ts";
import { givenToken, nextSignal, openWithLog, type ServeFlags } from "./serve.ts";

export async function work(flags: ServeFlags & { home?: string; json?: boolean }): Promise<void> {
  const { home, json, logLevel, port } = flags;
  const signalled = nextSignal();
  const { system, log } = await openWithLog(home, logLevel);
  try {
    const bind = flags.bind || system.config.server.bind;
    const server =
      port === undefined
        ? undefined
        : await startServer(system, {
            ownerToken: givenToken(bind) ?? newSecret(),
            log,
            port,
            bind,
            isWorker: true,
          });
    if (!server) await (await system.triggers()).serve((message) => log.warn(message));
    const [store, url] = [system.store.cluster ? "PostgreSQL" : "SQLite", server?.url];
    if (!system.store.cluster)
      log.warn(
        "ANYRT_DATABASE_URL is not set: this worker fires triggers and resumes runs, and gets no new turns",
      );
    log.info({ store, url, backgroundRuns: system.config.backgroundRuns }, "working");
    const probes = url ? ` /health and /metrics are at ${url}` : "";
    print(json ? JSON.stringify({ store, url }) : `Working on ${store}.${probes}`);

    log.info({ signal: await signalled }, "stopping");
    await server?.close();
  } finally {
    await system.close();
  }
}
