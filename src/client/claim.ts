// A client's claim on one call of a client tool. Only the client that is granted it runs the handler.

import { path, pause, randomKey, TOO_MANY, type Transport } from "./transport.ts";

const RENEW_MS = 6000;
const ASK_AGAIN_MS = 2000;

export class Claim {
  private readonly transport: Transport;
  private readonly route: string;
  /** Aborts when the call is over for this client. */
  private readonly signal: AbortSignal;
  private readonly claimant = randomKey();

  constructor(transport: Transport, id: string, signal: AbortSignal) {
    this.transport = transport;
    this.route = path`/interrupts/${id}/claim`;
    this.signal = signal;
  }

  /** Says whether it is granted. It is safe to send again, since the claimant is the same. */
  ask(): Promise<boolean> {
    return this.transport.retrying(() => this.send({}, this.signal), this.signal, [TOO_MANY]);
  }

  /** While the handler runs. A renewal that fails is left to the next. */
  keep(): void {
    const renewal = setInterval(() => this.send({}, this.signal).catch(() => {}), RENEW_MS);
    this.signal.addEventListener("abort", () => clearInterval(renewal));
  }

  /** Tells the server that no answer will come, so that the next client need not wait for the claim to lapse. */
  giveUp(): void {
    this.send({ holdMs: 0 }).catch(() => {});
  }

  /** While another client has the claim. Asking is what ends the call if that client is gone. */
  async outwait(): Promise<void> {
    for (;;) {
      await pause(ASK_AGAIN_MS, this.signal);
      if (this.signal.aborted) return;
      await this.ask();
    }
  }

  private async send(terms: { holdMs?: number }, signal?: AbortSignal): Promise<boolean> {
    const json = { claimant: this.claimant, ...terms };
    return (await this.transport.json<{ isGranted: boolean }>("POST", this.route, { json, signal }))
      .isGranted;
  }
}
