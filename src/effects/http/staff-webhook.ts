import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../base/errors.ts";
import type { Staff } from "../../runs/waiting/staff.ts";
import { Notifier, type NotifierParts } from "./notifier.ts";

const POLL_MS = 1000;
/** How long closing waits for a delivery, so that a command that ends at an approval still tells of it. */
const CLOSING_MS = 3000;

/** Sends staff's notifications from every process that has the setting. Waiting for one keeps no process alive. */
export class StaffWebhook implements Staff {
  private readonly notifier: Notifier;
  private readonly timer: NodeJS.Timeout;
  private readonly cutOff = new AbortController();
  private sending: Promise<void> | undefined;
  private mayHaveMore = false;

  /** `undefined` without `approvals.notify`. */
  static of(parts: NotifierParts): StaffWebhook | undefined {
    const notifier = Notifier.of(parts, "approvals", warn);
    return notifier && new StaffWebhook(notifier);
  }

  private constructor(notifier: Notifier) {
    this.notifier = notifier;
    this.timer = setInterval(() => this.sending ?? this.notify(), POLL_MS).unref();
  }

  notify(): void {
    this.mayHaveMore = true;
    if (!this.cutOff.signal.aborted) this.sending ??= this.send();
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    await Promise.race([this.sending, sleep(CLOSING_MS, undefined, { ref: false })]);
    this.cutOff.abort();
    await this.sending;
    await this.notifier.close();
  }

  private async send(): Promise<void> {
    const { signal } = this.cutOff;
    do {
      this.mayHaveMore = false;
      await this.notifier.sendDue(signal).catch((error: unknown) => {
        if (!signal.aborted) warn(`Sending notifications failed: ${messageOf(error)}`);
      });
    } while (this.mayHaveMore && !signal.aborted);
    this.sending = undefined;
  }
}

function warn(message: string): void {
  process.emitWarning(message, "AnyrtWarning");
}
