import { once } from "node:events";
import { isAbsolute, join } from "node:path";
import { type Command as Commander, CommanderError } from "commander";
import type { Runtime, Workspace } from "../api/runtime.ts";
import { homeOf } from "../base/home.ts";
import type { Client } from "../client/client.ts";
import type { System, SystemOptions } from "../runtime.ts";
import type { Command } from "./command.ts";
import type { Io } from "./io.ts";
import { EXIT, type ExitStatus, Output } from "./output.ts";

interface Home {
  system: System;
  runtime: Runtime;
}

export type OpenHome = (options: SystemOptions) => Promise<Home>;

interface CommonFlags {
  home?: string;
  url?: string;
  json?: boolean;
  space?: string;
}

interface Opened {
  runtime: Runtime;
  system: System;
  client?: Client;
}

/** One call of a command. The home or the server is opened when the command asks for it, and closed at its end. */
export class Invocation extends Output {
  readonly command: Command;
  readonly flags: CommonFlags;
  private readonly opener: OpenHome;
  private readonly systems: System[] = [];
  private opened: Promise<Opened> | undefined;

  constructor(io: Io, command: Command, opener: OpenHome = loadAndOpen) {
    const flags = command.optsWithGlobals<CommonFlags>();
    super(io, flags.json === true);
    this.command = command;
    this.flags = flags;
    this.opener = opener;
  }

  async run(): Promise<ExitStatus> {
    const { body, processedArgs } = this.command;
    const given = [...processedArgs, this.command.opts()] as never[];
    try {
      const status = await body?.(this, ...given).finally(() => this.close());
      return status ?? EXIT.done;
    } catch (error) {
      if (error instanceof CommanderError) throw error;
      return this.printFailure(error);
    }
  }

  get signal(): AbortSignal {
    return this.io.stopSignal();
  }

  async untilStopped(): Promise<void> {
    if (!this.signal.aborted) await once(this.signal, "abort");
  }

  /** The server that the command is for, if any. `--home` wins over ANYRT_URL. */
  get url(): string | undefined {
    const { home, url } = this.flags;
    return url ?? (home === undefined ? this.io.env.ANYRT_URL : undefined);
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

  /** For a command that must never take the local home for the server's. */
  refuseServer(): void {
    if (this.url) this.refuse(`"${nameOf(this.command)}" needs the home itself. Give --home, and no --url`);
  }

  homeFolder(): string {
    return homeOf(this.flags.home, this.io.env, this.io.cwd);
  }

  /** By default a command does what it was asked, and takes up no other run. */
  async openHome(options: SystemOptions = {}): Promise<Home> {
    const { env } = this.io;
    const home = await this.opener({ home: this.homeFolder(), env, resume: false, ...options });
    this.systems.push(home.system);
    return home;
  }

  async runtime(): Promise<Runtime> {
    return (await this.open()).runtime;
  }

  async system(): Promise<System> {
    return (await this.open()).system;
  }

  /** That of `--space`, or the default one. */
  async workspace(name: string | undefined = this.flags.space): Promise<Workspace> {
    const { runtime, system, client } = await this.open();
    if (name === undefined) return runtime;
    if (!client) await (await import("./working-space.ts")).assertNotOfHome(system, name);
    return runtime.workspace(name);
  }

  /** That of `--space`. Without it, a token that is bound to a working space works in that one. */
  async spaceName(): Promise<string> {
    const { client } = await this.open();
    const { space = "home" } = this.flags;
    if (!client || this.command.getOptionValueSource("space") === "cli") return space;
    return (await client.me()).workspace ?? space;
  }

  open(): Promise<Opened> {
    this.opened ??= this.openOnce().finally(() => this.io.stopSignal());
    return this.opened;
  }

  private async openOnce(): Promise<Opened> {
    if (this.url)
      return (await import("./remote.ts")).openRemote(this.url, nameOf(this.command), this.io.env);
    return this.openHome();
  }

  private async close(): Promise<void> {
    for (const system of this.systems) await system.close();
  }
}

async function loadAndOpen(options: SystemOptions): Promise<Home> {
  const [{ runtimeOf }, { openSystem }] = await Promise.all([
    import("../api/runtime.ts"),
    import("../runtime.ts"),
  ]);
  const system = await openSystem(options);
  return { system, runtime: runtimeOf(system) };
}

function nameOf(command: Commander): string {
  return command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
}
