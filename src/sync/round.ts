// One exchange with the home that a space was joined from: push, then pull. A page commits with its cursor, so a
// round may be cut anywhere. Several processes may run rounds at once.

import { setImmediate } from "node:timers/promises";
import { AnyrtError, messageOf } from "../base/errors.ts";
import { randomId } from "../base/ids.ts";
import { readFile } from "../store/files.ts";
import type { Tx } from "../store/schema.ts";
import { eraseObjects } from "./erase.ts";
import { headOf, readPage } from "./feed.ts";
import { missingFiles, receiveFile } from "./files.ts";
import { type Network, Peer } from "./peer.ts";
import type { Cursor, Mark, Page } from "./protocol.ts";
import { receive } from "./receive.ts";
import { freshStart, getRemote, type Remote, type SyncHome, tokenOf } from "./remotes.ts";

/** A round that found nothing is recorded this often at most. */
const IDLE_RECORDED_EVERY_MS = 60_000;

export interface SyncReport {
  space: string;
  /** Updates. */
  sent: number;
  /** Objects that changed here, counted once for each page. */
  received: number;
  /** Of the messages and files, both ways. */
  bytes: number;
}

export async function syncSpace(home: SyncHome, name: string, network: Network = {}): Promise<SyncReport> {
  const remote = await getRemote(home.store.db, name);
  const record = (outcome: Partial<Remote>): Promise<unknown> =>
    home.store.write((tx) =>
      tx.updateTable("sync_remotes").set(outcome).where("space_id", "=", remote.space_id).execute(),
    );
  try {
    const peer = new Peer(remote.url, await tokenOf(home, name, remote), network);
    const report = await new Round(home, name, peer).run();
    const isStale = Date.now() - (remote.synced_at ?? 0) > IDLE_RECORDED_EVERY_MS;
    if (isStale || remote.error !== null || report.sent + report.received > 0) {
      await record({ synced_at: Date.now(), error: null });
    }
    return report;
  } catch (error) {
    if (!network.signal?.aborted && remote.error !== messageOf(error))
      await record({ error: messageOf(error) });
    throw error;
  }
}

/** A copy that starts again drops what it had, which the other home may have lost. Programs go as new ones come. */
function outdatedKinds(after: Cursor, { more }: Page): (keyof Cursor)[] {
  return (["ordinary", "atomic"] as const).filter(
    (kind) => after[kind] === 0 && (kind === "ordinary" || !more),
  );
}

function hasMoved(seen: Remote, now: Remote): boolean {
  return (["origin", "pulled", "pushed", "mark"] as const).some((key) => now[key] !== seen[key]);
}

class Round {
  private readonly home: SyncHome;
  private readonly name: string;
  private readonly peer: Peer;
  private readonly id = randomId("round");
  private readonly counts = { sent: 0, received: 0 };
  private hasRestarted = false;

  constructor(home: SyncHome, name: string, peer: Peer) {
    this.home = home;
    this.name = name;
    this.peer = peer;
  }

  async run(): Promise<SyncReport> {
    for (const step of [this.pushPage, this.pullPage]) {
      // The pause lets the rest of the process work between pages.
      for (let more = true; more; await setImmediate()) {
        const remote = await getRemote(this.home.store.db, this.name);
        try {
          more = await step.call(this, remote);
        } catch (error) {
          const isLost = error instanceof AnyrtError && error.code === "history_changed";
          if (!isLost || this.hasRestarted) throw error;
          this.hasRestarted = true;
          await this.commit(remote, async () => freshStart());
          return this.run();
        }
      }
    }
    return { space: this.name, ...this.counts, bytes: this.peer.bytes };
  }

  /** Returns whether more is to be sent. */
  private async pushPage(remote: Remote): Promise<boolean> {
    const { store } = this.home;
    const { space_id: spaceId, origin } = remote;
    const after = JSON.parse(remote.pushed) as Cursor;
    if (remote.access === "read" || (await headOf(store.db, spaceId)) <= after.atomic) return false;
    const { updates, files, next, more } = await store.write((tx) =>
      readPage(tx, { spaceId, after, origin }),
    );
    for (const hash of await this.peer.missing(files)) {
      await this.peer.putFile(hash, await readFile(store.db, { hash, name: hash }));
    }
    let { mark } = remote;
    if (updates.length > 0) {
      mark = JSON.stringify((await this.peer.push({ round: this.id, mark: markOf(remote), updates })).mark);
      this.counts.sent += updates.length;
    }
    const isStored = await this.commit(remote, async () => ({ pushed: JSON.stringify(next), mark }));
    return more || !isStored;
  }

  /** Returns whether more is to be fetched. */
  private async pullPage(remote: Remote): Promise<boolean> {
    const { store } = this.home;
    const after = JSON.parse(remote.pulled) as Cursor;
    const page = await this.peer.pull({ round: this.id, mark: markOf(remote), after });
    if (page.more && page.next.ordinary <= after.ordinary) {
      throw new AnyrtError("invalid_message", `${remote.url} sends the same page again and again.`);
    }
    const position = { pulled: JSON.stringify(page.next), mark: JSON.stringify(page.mark) };
    if (position.pulled === remote.pulled && position.mark === remote.mark) return false;
    for (const hash of await missingFiles(store.db, remote.space_id, page.files)) {
      await receiveFile(store, remote.space_id, hash, await this.peer.getFile(hash));
    }
    const erased = remote.access === "read" ? outdatedKinds(after, page) : [];
    let isStored = false;
    try {
      const received = await receive(store, {
        spaceId: remote.space_id,
        updates: page.updates,
        origin: remote.origin,
        access: remote.access,
        isErased: ({ value }) => erased.includes(value === null ? "ordinary" : "atomic"),
        commit: async (write) => {
          isStored = await this.commit(remote, async (tx) => {
            for (const kind of erased) await eraseObjects(tx, this.home, this.name, kind);
            await write(tx);
            return position;
          });
        },
      });
      if (isStored) this.counts.received += received;
    } catch (error) {
      // The page need not fit what another round has made of the space meanwhile.
      if (!hasMoved(remote, await getRemote(store.db, this.name))) throw error;
    }
    return page.more || !isStored;
  }

  /** Does nothing, and returns false, if another round has moved on from `seen`. */
  private commit(seen: Remote, work: (tx: Tx) => Promise<Partial<Remote>>): Promise<boolean> {
    return this.home.store.write(async (tx) => {
      if (hasMoved(seen, await getRemote(tx, this.name))) return false;
      const changes = await work(tx);
      await tx.updateTable("sync_remotes").set(changes).where("space_id", "=", seen.space_id).execute();
      return true;
    });
  }
}

function markOf({ mark }: Remote): Mark | null {
  return JSON.parse(mark ?? "null") as Mark | null;
}
