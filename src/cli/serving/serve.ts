import { destination, type Logger, pino, stdTimeFunctions } from "pino";
import { AnyrtError } from "../../base/errors.ts";
import { scrubbedJson } from "../../base/scrubber.ts";
import { openSystem, type System } from "../../runtime.ts";
import { consoleLink } from "../../server/routes/console.ts";
import { startServer } from "../../server/server.ts";
import { newSecret } from "../../server/tokens.ts";
import { print } from "../output.ts";

const MIN_TOKEN_CHARS = 16;
const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/;

export interface ServeFlags {
  port?: number;
  bind?: string;
  logLevel: string;
}

export async function serve(flags: ServeFlags & { home?: string; json?: boolean }): Promise<void> {
  const { home, json, logLevel, port } = flags;
  const signalled = nextSignal();
  const { system, log } = await openWithLog(home, logLevel);
  try {
    const bind = flags.bind || system.config.server.bind;
    const given = givenToken(bind);
    const ownerToken = given || newSecret();
    const server = await startServer(system, { ownerToken, log, port, bind });
    const { url } = server;
    if (!LOOPBACK.test(bind))
      log.warn("other machines can connect, and the server speaks no TLS: put a proxy in front");
    log.info({ url, home: system.home }, "listening");
    // A token that was given outlives this process, so it is never printed.
    const token = given ? undefined : ownerToken;
    const link = consoleLink(url, token);
    const lines = [`Serving on ${url}`, `The console: ${link}`];
    if (token) lines.push(`The owner's token, until this server stops: ${token}`);
    print(json ? JSON.stringify({ url, token, console: link }) : lines.join("\n"));

    log.info({ signal: await signalled }, "stopping");
    await server.close();
  } finally {
    await system.close();
  }
}

/** The log takes over the process's warnings, which Node would print as plain text between the JSON lines. */
export async function openWithLog(
  home: string | undefined,
  level: string,
): Promise<{ system: System; log: Logger }> {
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
  const log = pino(options, destination(2));
  process.removeAllListeners("warning").on("warning", ({ message }) => log.warn(message));
  system = await openSystem({ home });
  await system.secrets.scrubber();
  return { system, log };
}

/** Only the first is caught, so a second one ends the process. */
export function nextSignal(): Promise<string> {
  return new Promise((resolve) => {
    const heard = (name: string): void => {
      process.off("SIGINT", heard).off("SIGTERM", heard);
      resolve(name);
    };
    process.on("SIGINT", heard).on("SIGTERM", heard);
  });
}

export function givenToken(bind: string): string | undefined {
  const token = process.env.ANYRT_TOKEN?.trim();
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
