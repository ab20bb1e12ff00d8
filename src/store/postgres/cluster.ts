// The queue is pg-boss's. Announcements are NOTIFY, on one channel with the schema's name.

import { EventEmitter } from "node:events";
import { sql } from "kysely";
import pg from "pg";
import type PgBoss from "pg-boss";
import type { Tx } from "../schema.ts";
import type { Cluster, Store } from "../store.ts";
import { unawaited } from "../unawaited.ts";
import type { Address } from "./address.ts";
import { clientConfig } from "./connections.ts";

const QUEUE = "runs";
const RECONNECT_MS = 1000;

export class PostgresCluster implements Cluster {
  private readonly pool: pg.Pool;
  private readonly address: Address;
  private readonly write: Store["write"];
  private readonly listeners = new EventEmitter().setMaxListeners(0);
  private readonly announcing = new Set<Promise<unknown>>();
  private boss: Promise<PgBoss> | undefined;
  private receiver: pg.Client | undefined;
  private reconnect: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(pool: pg.Pool, address: Address, write: Store["write"]) {
    this.pool = pool;
    this.address = address;
    this.write = write;
  }

  announce(topic: string): void {
    const sent: Promise<unknown> = this.pool
      .query("select pg_notify($1, $2)", [this.address.schema, topic])
      .catch(() => {})
      .then(() => this.announcing.delete(sent));
    this.announcing.add(sent);
  }

  async announceIn(tx: Tx, topic: string): Promise<void> {
    await tx.executeQuery(unawaited(sql`select pg_notify(${this.address.schema}, ${topic})`.compile(tx)));
  }

  listen(topic: string, listener: () => void): () => void {
    if (!this.receiver && !this.isClosed) this.receive();
    this.listeners.on(topic, listener);
    return () => void this.listeners.off(topic, listener);
  }

  async addJobs(ids: string[]): Promise<void> {
    const boss = await this.started();
    await boss.insert(ids.toSorted().map((id) => ({ name: QUEUE, data: { id }, singletonKey: id })));
  }

  async takeJobs(most: number): Promise<string[]> {
    const boss = await this.started();
    const jobs = await boss.fetch<{ id: string }>(QUEUE, { batchSize: most, priority: false });
    // From here on a lease watches over the run, so the queue has nothing to retry or to keep.
    const taken = jobs.map(({ id }) => id);
    if (taken.length > 0) await boss.deleteJob(QUEUE, taken);
    return jobs.map(({ data }) => data.id);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.reconnect);
    const boss = await this.boss?.catch(() => undefined);
    await Promise.allSettled([boss?.stop({ graceful: false }), ...this.announcing]);
    void this.receiver?.end();
  }

  private started(): Promise<PgBoss> {
    this.boss ??= this.start().catch((error: unknown) => {
      this.boss = undefined;
      throw error;
    });
    return this.boss;
  }

  private async start(): Promise<PgBoss> {
    const { default: Boss } = await import("pg-boss");
    const db = { executeSql: (text: string, values: unknown[]) => this.pool.query(text, values) };
    // A job is deleted as it is taken, which leaves its supervisor nothing to do.
    const boss = new Boss({ db, schema: `${this.address.schema}_jobs`, schedule: false, supervise: false });
    // Processes that start together would deadlock over its tables.
    await this.write(
      async (tx) => {
        // The lane's lock is taken with the first statement, and pg-boss has connections of its own.
        await sql`select 1`.execute(tx);
        await boss.start();
        // "short" keeps one queued job for each key.
        if (!(await boss.getQueue(QUEUE))) await boss.createQueue(QUEUE, { name: QUEUE, policy: "short" });
      },
      ["jobs"],
    );
    return boss;
  }

  private receive(): void {
    const client = new pg.Client(clientConfig(this.address));
    this.receiver = client;
    client.on("error", () => {});
    client.on("notification", ({ payload = "" }) => this.listeners.emit(payload));
    client.once("end", () => {
      if (!this.isClosed) this.reconnect = setTimeout(() => this.receive(), RECONNECT_MS).unref();
    });
    client
      .connect()
      .then(() => client.query(`listen "${this.address.schema}"`))
      .then(
        () => (client as unknown as { unref(): void }).unref(),
        () => client.end(),
      );
  }
}
