// Keeps the settings of an open home as its anyrt.yaml has them. Every part holds the same `Config`, which is changed
// in place.

import { EventEmitter } from "node:events";
import { type Stats, unwatchFile, watchFile } from "node:fs";
import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { type Config, type ConfigInput, loadConfig } from "./config.ts";
import type { HostList } from "./edit-config.ts";
import { messageOf } from "./errors.ts";
import { Turnstile } from "./turnstile.ts";

const POLL_MS = 500;
/** An editor may empty the file before it writes it, and an empty file means the defaults. */
const SETTLE_MS = 300;

/** These are read at each use. The others are read once, when the home is opened. */
export const RELOADED = [
  "timezone",
  "models",
  "offeredModels",
  "webSearch",
  "limits",
  "turn",
  "approveWrites",
  "waits",
  "network",
  "memory",
  "mcpServers",
];

type OnServer = (name: string, before: Config["mcpServers"][string] | undefined) => Promise<void>;
type Section = Record<string, unknown>;

export class LiveConfig extends EventEmitter<{ notice: [message: string]; changed: [] }> {
  private readonly config: Config;
  private readonly file: string | undefined;
  private readonly overrides: ConfigInput | undefined;
  private readonly turnstile = new Turnstile();
  private readonly onServer: OnServer;
  /** As they were last read. Only what differs from these is applied, so what an operation has set stays. */
  private read: Config;
  private isClosed = false;

  /** `onServer` is told of each MCP server that was added, changed or removed. */
  constructor(
    config: Config,
    source: { file: string | undefined; overrides: ConfigInput | undefined },
    onServer: OnServer,
  ) {
    super();
    this.config = config;
    this.file = source.file;
    this.overrides = source.overrides;
    this.onServer = onServer;
    this.read = structuredClone(config);
    if (this.file !== undefined) watchFile(this.file, { interval: POLL_MS, persistent: false }, this.touched);
  }

  /** With no `settings` the server is removed. */
  async setServer(name: string, settings: Config["mcpServers"][string] | undefined): Promise<void> {
    const { mcpServers } = this.config;
    const before = mcpServers[name];
    if (isDeepStrictEqual(before, settings)) return;
    if (settings) mcpServers[name] = settings;
    else delete mcpServers[name];
    await this.onServer(name, before).finally(() => this.emit("changed"));
  }

  setHosts(list: HostList, hosts: string[]): void {
    const held = this.config.network[list];
    held.splice(0, held.length, ...hosts);
    this.emit("changed");
  }

  /** The application's option "config" has the list, so the file's does not count. */
  isOverridden(list: HostList): boolean {
    return this.overrides?.network?.[list] !== undefined;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    if (this.file !== undefined) unwatchFile(this.file, this.touched);
    await this.turnstile.pass("", undefined, async () => {});
  }

  private readonly touched = async ({ mtimeMs, size }: Stats): Promise<void> => {
    await sleep(SETTLE_MS, undefined, { ref: false });
    const now = await stat(this.file as string).catch(() => undefined);
    if (now?.mtimeMs !== mtimeMs || now.size !== size) return;
    await this.turnstile
      .pass("", undefined, () => this.reload())
      .catch((error: unknown) => this.emit("notice", `The earlier settings stay. ${messageOf(error)}`));
  };

  private async reload(): Promise<void> {
    if (this.isClosed) return;
    const [before, after] = [this.read, await loadConfig(this.file, this.overrides)];
    this.read = structuredClone(after);
    const changed = changedKeys(before, after);
    const waiting = changed.filter((key) => !RELOADED.includes(key));
    if (waiting.length > 0)
      this.emit("notice", `Restart anyrt to apply the change of ${waiting.join(", ")}.`);
    for (const key of changed.filter((each) => RELOADED.includes(each) && each !== "mcpServers"))
      apply(this.config, key, before, after);
    for (const name of changedKeys(before.mcpServers, after.mcpServers))
      await this.setServer(name, after.mcpServers[name]);
    if (changed.length > waiting.length) this.emit("changed");
  }
}

function changedKeys(before: Section, after: Section): string[] {
  return Object.keys({ ...before, ...after }).filter((key) => !isDeepStrictEqual(before[key], after[key]));
}

/** Sections and lists keep their identity, since parts hold them. */
function apply(live: Section, key: string, before: Section, after: Section): void {
  const [held, value] = [live[key], after[key]];
  if (value === undefined) delete live[key];
  else if (Array.isArray(held)) held.splice(0, held.length, ...(value as unknown[]));
  else if (typeof held !== "object" || typeof before[key] !== "object") live[key] = value;
  else {
    const [was, is] = [before[key] as Section, value as Section];
    for (const inner of changedKeys(was, is)) apply(held as Section, inner, was, is);
  }
}
