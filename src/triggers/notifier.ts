// Sends notifications to the owner's webhook, at least once each, as the Standard Webhooks specification has it.

import type { Selectable } from "kysely";
import type { Config } from "../base/config.ts";
import { messageOf } from "../base/errors.ts";
import { portOf } from "../base/hosts.ts";
import { HttpClient } from "../effects/http/client.ts";
import { webhookHeaders } from "../effects/http/webhook.ts";
import type { Db, Tables } from "../store/schema.ts";
import type { TriggerParts } from "./parts.ts";

const TIMEOUT_MS = 15_000;
const MINUTE_MS = 60_000;
/** The wait after each failed attempt. After the last, the notification is given up. */
const RETRY_MS = [0.5, 2, 10, 60, 300, 720].map((minutes) => minutes * MINUTE_MS);

type Row = Selectable<Tables["notifications"]>;
type Target = NonNullable<Config["triggers"]["notify"]>;

export class Notifier {
  private readonly parts: TriggerParts;
  private readonly url: URL;
  private readonly secret: string | undefined;
  private readonly http: HttpClient;
  private readonly warn: (message: string) => void;

  constructor(parts: TriggerParts, { url, secret }: Target, warn: (message: string) => void) {
    this.parts = parts;
    this.url = new URL(url);
    this.secret = secret;
    this.warn = warn;
    // The owner chose this address, so it needs no entry in `network.allow`.
    const allow = [`${this.url.hostname}:${portOf(this.url)}`];
    this.http = new HttpClient({ ...parts.config.network, allow, timeoutMs: TIMEOUT_MS }, parts.secrets);
  }

  /** Sends what is due, oldest first. */
  async sendDue(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const row = await this.claim();
      if (!row) return;
      const failure = await this.send(row, signal).catch(messageOf);
      if (failure !== undefined && signal.aborted) return;
      const isOver = failure === undefined || row.attempts >= RETRY_MS.length;
      if (failure !== undefined)
        this.warn(`A notification was not delivered${isOver ? ", and is given up" : " yet"}. ${failure}`);
      if (isOver)
        await this.parts.store.write((tx) =>
          tx.deleteFrom("notifications").where("seq", "=", row.seq).execute(),
        );
    }
  }

  close(): Promise<void> {
    return this.http.close();
  }

  /** The retry is set before the attempt, which keeps other processes off it and covers a crash. */
  private async claim(): Promise<Row | undefined> {
    const { store, now } = this.parts;
    const due = (db: Db): Promise<Row | undefined> =>
      db
        .selectFrom("notifications")
        .selectAll()
        .where("next_at", "<=", now())
        .orderBy("seq")
        .limit(1)
        .executeTakeFirst();
    if (!(await due(store.db))) return undefined;
    return store.write(async (tx) => {
      const row = await due(tx);
      if (!row) return undefined;
      const retry = { attempts: row.attempts + 1, next_at: now() + (RETRY_MS[row.attempts] ?? MINUTE_MS) };
      await tx.updateTable("notifications").set(retry).where("seq", "=", row.seq).execute();
      return row;
    });
  }

  /** Returns why it failed, if it did. */
  private async send({ id, body }: Row, signal: AbortSignal): Promise<string | undefined> {
    const { url, secret } = this;
    const key = secret && (await this.parts.secrets.reveal(secret, url));
    const { work } = this.parts.store;
    const headers = await webhookHeaders({ id, time: new Date(), body, key }, work);
    const request = { url, method: "POST", headers, body: Buffer.from(body), signal, work };
    const { status } = await this.http.request({ ...request, redirect: "manual" });
    return status >= 200 && status < 300 ? undefined : `${url.host} answered with status ${status}.`;
  }
}
