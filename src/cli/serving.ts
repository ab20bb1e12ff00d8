// `anyrt serve` and `anyrt worker`, which run until they are stopped.

import { type Logger, pino, stdTimeFunctions } from "pino";
import { newSecret } from "../api/tokens.ts";
import { AnyrtError } from "../base/errors.ts";
import { scrubbedJson } from "../base/scrubber.ts";
import type { System } from "../runtime.ts";
import { consoleLink } from "../server/console.ts";
import { startServer } from "../server/server.ts";
import type { Invocation } from "./invocation.ts";

const MIN_TOKEN_CHARS = 16;
const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/;

export interface ServeFlags {
  port?: number;
  bind?: string;
  logLevel: string;
}

export async function serve(cli: Invocation, flags: ServeFlags): Promise<void> {
  const { system, log } = await openWithLog(cli, flags.logLevel);
  const bind = flags.bind || system.config.server.bind;
  const given = givenToken(cli, bind);
  const ownerToken = given || newSecret();
  const server = await startServer(system, {
    ownerToken,
    isTokenPrinted: !given,
    log,
    port: flags.port,
    bind,
  });
  const { url } = server;
  if (!LOOPBACK.test(bind))
    log.warn("other machines can connect, and the server speaks no TLS: put a proxy in front");
  log.info({ url, home: system.home }, "listening");
  // A token that was given outlives this process, so it is never printed.
  const token = given ? undefined : ownerToken;
  const link = consoleLink(url, token);
  const lines = [`Serving on ${url}`, `The console: ${link}`];
  if (token) lines.push(`The owner's token, until this server stops: ${token}`);
  cli.print(cli.json ? JSON.stringify({ url, token, console: link }) : lines.join("\n"));

  await untilStopped(cli, log);
  await server.close();
}

export async function work(cli: Invocation, { port, ...flags }: ServeFlags): Promise<void> {
  const { system, log } = await openWithLog(cli, flags.logLevel);
  const bind = flags.bind || system.config.server.bind;
  const ownerToken = port === undefined ? undefined : (givenToken(cli, bind) ?? newSecret());
  const server = ownerToken
    ? await startServer(system, { ownerToken, log, port, bind, isWorker: true })
    : undefined;
  if (!server) await (await system.triggers()).serve((message) => log.warn(message));
  const [store, url] = [system.store.cluster ? "PostgreSQL" : "SQLite", server?.url];
  if (!system.store.cluster)
    log.warn(
      "ANYRT_DATABASE_URL is not set: this worker fires triggers and resumes runs, and gets no new turns",
    );
  log.info({ store, url, backgroundRuns: system.config.backgroundRuns }, "working");
  const probes = url ? ` /health and /metrics are at ${url}` : "";
  cli.print(cli.json ? JSON.stringify({ store, url }) : `Working on ${store}.${probes}`);

  await untilStopped(cli, log);
  await server?.close();
}

/** The log takes over the process's warnings, which Node would print as plain text between the JSON lines. */
async function openWithLog(cli: Invocation, level: string): Promise<{ system: System; log: Logger }> {
  let system: System | undefined;
  function withoutSecrets(line: string): string {
    const scrubber = system?.secrets.lastScrubber;
    if (!scrubber || scrubber.text(line) === line) return line;
    return `${JSON.stringify(scrubbedJson(scrubber.rules, JSON.parse(line)))}\n`;
  }
  const options = {
    level,
    base: null,
    timestamp: stdTimeFunctions.isoTime,
    hooks: { streamWrite: withoutSecrets },
  };
  const log = pino(options, cli.io.stderr);
  cli.io.takeWarnings?.((message) => log.warn(message));
  // A signal that comes while the server starts must stop it in good order too.
  cli.io.stopSignal();
  system = (await cli.openHome({ resume: true })).system;
  await system.secrets.scrubber();
  return { system, log };
}

async function untilStopped(cli: Invocation, log: Logger): Promise<void> {
  await cli.untilStopped();
  log.info({ signal: cli.signal.reason?.signal }, "stopping");
}

function givenToken(cli: Invocation, bind: string): string | undefined {
  const token = cli.io.env.ANYRT_TOKEN?.trim();
  if (!token) return undefined;
  const fix = 'Set it to the output of "openssl rand -hex 32".';
  if (!/^[ -~]+$/.test(token)) {
    throw new AnyrtError(
      "invalid_argument",
      `ANYRT_TOKEN must be ASCII on one line, to fit in a header. ${fix}`,
    );
  }
  if (!LOOPBACK.test(bind) && token.length < MIN_TOKEN_CHARS) {
    const cause = `ANYRT_TOKEN has fewer than ${MIN_TOKEN_CHARS} characters, and other machines could guess it.`;
    throw new AnyrtError("invalid_argument", `${cause} ${fix}`);
  }
  return token;
}
