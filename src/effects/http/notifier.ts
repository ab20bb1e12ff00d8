// Sends notifications to the owner's webhook, at least once each, as the Standard Webhooks specification has it.

import type { Config } from "../../base/config.ts";
import { messageOf } from "../../base/errors.ts";
import { portOf } from "../../base/hosts.ts";
import {
  type Notification,
  oldestDue,
  removeNotification,
  reschedule,
  type Section,
} from "../../store/outbox.ts";
import type { Secrets } from "../../store/secrets.ts";
import type { Store } from "../../store/store.ts";
import { HttpClient } from "./client.ts";
import { webhookHeaders } from "./webhook.ts";

const TIMEOUT_MS = 15_000;
const MINUTE_MS = 60_000;
/** The wait after each failed attempt. After the last, the notification is given up. */
const RETRY_MS = [0.5, 2, 10, 60, 300, 720].map((minutes) => minutes * MINUTE_MS);

export interface NotifierParts {
  store: Store;
  config: Config;
  secrets: Secrets;
  now(): number;
}

type Warn = (message: string) => void;

export class Notifier {
  private readonly parts: NotifierParts;
  private readonly section: Section;
  private readonly url: URL;
  private readonly secret: string | undefined;
  private readonly http: HttpClient;
  private readonly warn: Warn;

  /** `undefined` if the section names no webhook. */
  static of(parts: NotifierParts, section: Section, warn: Warn): Notifier | undefined {
    const target = parts.config[section].notify;
    return target && new Notifier(parts, { ...target, section }, warn);
  }

  private constructor(
    parts: NotifierParts,
    { section, url, secret }: { section: Section; url: string; secret?: string },
    warn: Warn,
  ) {
    this.parts = parts;
    this.section = section;
    this.url = new URL(url);
    this.secret = secret;
    this.warn = warn;
    // The owner chose this address, so it needs no entry in `network.allow`.
    const allow = [`${this.url.hostname}:${portOf(this.url)}`];
    this.http = new HttpClient({ ...parts.config.network, allow, timeoutMs: TIMEOUT_MS }, parts.secrets);
  }

  /** Sends what is due, oldest first. It stops at a failure, so a webhook that hangs holds up its caller only once. */
  async sendDue(signal: AbortSignal): Promise<void> {
    const { store, now } = this.parts;
    while (!signal.aborted) {
      const row = await oldestDue(store.db, this.section, now());
      if (!row) return;
      // The retry is set before the attempt, which keeps other processes off it and covers a crash.
      const retry = { attempts: row.attempts + 1, next_at: now() + (RETRY_MS[row.attempts] ?? MINUTE_MS) };
      if (!(await reschedule(store, row, retry))) continue;
      const failure = await this.send(row, signal).catch(messageOf);
      if (failure === undefined) await removeNotification(store, row);
      // An attempt that this process cut off does not count, so the next process makes it at once.
      else if (signal.aborted)
        await reschedule(store, { ...row, ...retry }, { attempts: row.attempts, next_at: 0 });
      else return this.failed(row, failure);
    }
  }

  close(): Promise<void> {
    return this.http.close();
  }

  private async failed(row: Notification, failure: string): Promise<void> {
    const isOver = row.attempts >= RETRY_MS.length;
    this.warn(`A notification was not delivered${isOver ? ", and is given up" : " yet"}. ${failure}`);
    if (isOver) await removeNotification(this.parts.store, row);
  }

  /** Returns why it failed, if it did. */
  private async send({ id, body }: Notification, signal: AbortSignal): Promise<string | undefined> {
    const { url, secret } = this;
    const key = secret && (await this.parts.secrets.signingKey(secret));
    const { work } = this.parts.store;
    const headers = await webhookHeaders({ id, time: new Date(), body, key }, work);
    const request = { url, method: "POST", headers, body: Buffer.from(body), signal, work };
    const { status } = await this.http.request({ ...request, redirect: "manual" });
    return status >= 200 && status < 300 ? undefined : `${url.host} answered with status ${status}.`;
  }
}
