// A client's claim on one call of a client tool. Only the client that is granted it runs the handler.

import { ROUTES } from "./generated.ts";
import type { CallOptions, Link } from "./link.ts";
import { pause, randomKey } from "./timing.ts";

const RENEW_MS = 6000;
const ASK_AGAIN_MS = 2000;

export class Claim {
  private readonly link: Link;
  private readonly id: string;
  /** Aborts when the call is over for this client. */
  private readonly signal: AbortSignal;
  private readonly claimant = randomKey();

  constructor(link: Link, id: string, signal: AbortSignal) {
    this.link = link;
    this.id = id;
    this.signal = signal;
  }

  /** Says whether it is granted. It is safe to send again, since the claimant is the same. */
  ask(): Promise<boolean> {
    return this.send({ signal: this.signal, retryUntil: this.signal });
  }

  /** While the handler runs. A renewal that fails is left to the next. */
  keep(): void {
    const renewal = setInterval(() => this.send({ signal: this.signal }).catch(() => {}), RENEW_MS);
    this.signal.addEventListener("abort", () => clearInterval(renewal));
  }

  /** Tells the server that no answer will come, so that the next client need not wait for the claim to lapse. */
  giveUp(): void {
    this.send({}, 0).catch(() => {});
  }

  /** While another client has the claim. Asking is what ends the call if that client is gone. */
  async outwait(): Promise<void> {
    for (;;) {
      await pause(ASK_AGAIN_MS, this.signal);
      if (this.signal.aborted) return;
      await this.ask();
    }
  }

  private async send(options: CallOptions, holdMs?: number): Promise<boolean> {
    const input = { id: this.id, claimant: this.claimant, holdMs };
    return (await this.link.call(ROUTES.claim, input, options)).isGranted;
  }
}
