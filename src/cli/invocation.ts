import { once } from "node:events";
import { isAbsolute, join } from "node:path";
import type { Command } from "commander";
import type { Api } from "../api/portable/api.ts";
import { AnyrtError } from "../base/errors.ts";
import { homeOf } from "../base/home.ts";
import { untilAborted } from "../base/until-aborted.ts";
import type { RuntimeOptions, Seams, System } from "../runtime.ts";
import type { Io } from "./io.ts";
import { Output } from "./output.ts";

interface Home {
  system: System;
  runtime: Api;
}

export type OpenHome = (options: RuntimeOptions, seams: Pick<Seams, "brief">) => Promise<Home>;

interface CommonFlags {
  home?: string;
  url?: string;
  json?: boolean;
  space?: string;
  out?: string;
}

/** One call of a command. The home or the server is opened when the command asks for it, and closed at its end. */
export class Invocation extends Output {
  readonly command: Command;
  readonly flags: CommonFlags;
  /** Set before the home is opened, it has a kernel's thread start meanwhile. */
  needsThread = false;
  private readonly opener: OpenHome;
  private home: Promise<Home> | undefined;

  constructor(io: Io, command: Command, opener: OpenHome = loadAndOpen) {
    const flags = command.optsWithGlobals<CommonFlags>();
    super(io, flags.json === true);
    this.command = command;
    this.flags = flags;
    this.opener = opener;
  }

  /** The server that the command is for, if any. `--home` wins over ANYRT_URL. */
  get url(): string | undefined {
    const { home, url } = this.flags;
    return url ?? (home === undefined ? this.io.env.ANYRT_URL : undefined);
  }

  /** The interface that a home and a server both give. Most commands need nothing else. */
  async runtime(): Promise<Api> {
    const { url } = this;
    if (!url) return (await this.openHome()).runtime;
    const token = this.io.env.ANYRT_TOKEN?.trim();
    if (!token) throw new AnyrtError("invalid_argument", "A server needs a token. Set ANYRT_TOKEN to it.");
    return (await import("../client/client.ts")).connect({ url, token });
  }

  /** For work that no operation gives, because it needs the home's own files or process. */
  async system(what: string = `"${nameOf(this.command)}"`): Promise<System> {
    if (!this.url) return (await this.openHome()).system;
    const fix = "Run it on the server's machine, with --home.";
    throw new AnyrtError("invalid_argument", `${what} needs the home itself. ${fix}`);
  }

  /** Only the first call's options count. By default a command does what it was asked, and takes up no other run. */
  openHome(options: RuntimeOptions = {}): Promise<Home> {
    const { env } = this.io;
    const brief = options.resume ? undefined : { needsThread: this.needsThread };
    this.home ??= this.opener({ home: this.homeFolder(), env, resume: false, ...options }, { brief })
      // From here on, Ctrl-C lets the home close in good order.
      .finally(() => this.io.stopSignal());
    return this.home;
  }

  homeFolder(): string {
    return homeOf(this.flags.home, this.io.env, this.io.cwd);
  }

  /** For a command that opens the home in its own way, and must never take the local one for the server's. */
  refuseServer(): void {
    if (this.url) this.refuse(`"${nameOf(this.command)}" needs the home itself. Give --home, and no --url`);
  }

  /** Ends the command as a wrong flag does. */
  refuse(mistake: string): never {
    return this.command.error(`error: ${mistake}`);
  }

  /** Where a path that the user gave leads. */
  path(given: string): string {
    const { cwd } = this.io;
    return cwd === undefined || isAbsolute(given) ? given : join(cwd, given);
  }

  get signal(): AbortSignal {
    return this.io.stopSignal();
  }

  async untilStopped(): Promise<void> {
    if (!this.signal.aborted) await once(this.signal, "abort");
  }

  /** For a call that takes no signal. Closing the home then ends its work. */
  unlessStopped<Result>(call: Promise<Result>): Promise<Result> {
    return untilAborted(call, this.signal).catch((error: unknown) => {
      throw this.signal.aborted ? new AnyrtError("cancelled", "The command was cancelled.") : error;
    });
  }

  async close(): Promise<void> {
    const home = await this.home?.catch(() => undefined);
    await home?.system.close();
  }
}

async function loadAndOpen(options: RuntimeOptions, seams: Seams): Promise<Home> {
  const [{ runtimeOf }, { openSystem }] = await Promise.all([
    import("../api/runtime.ts"),
    import("../runtime.ts"),
  ]);
  const system = await openSystem(options, seams);
  return { system, runtime: runtimeOf(system) };
}

function nameOf(command: Command): string {
  return command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
}
