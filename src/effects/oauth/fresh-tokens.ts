import { setTimeout as sleep } from "node:timers/promises";
import { AnyrtError } from "../../base/errors.ts";
import { untilAborted } from "../../base/until-aborted.ts";
import { pathOf } from "../../store/secrets/rows.ts";
import type { Renewable, Secrets } from "../../store/secrets.ts";

/** Longer than a request for a token may take. */
const CLAIM_MS = 45_000;
const POLL_MS = 50;

/**
 * Gives secrets' values, and first renews an OAuth token that is near its end. One process renews at a time,
 * because a service that sees a refresh token twice may revoke the whole grant.
 */
export class FreshTokens {
  private readonly allow: readonly string[];
  private readonly underWay = new Map<string, Promise<void>>();

  constructor(allow: readonly string[]) {
    this.allow = allow;
  }

  /** The value, for a request to `url` alone. */
  async reveal(secrets: Secrets, name: string, url: URL, signal: AbortSignal): Promise<string> {
    const value = await secrets.reveal(name, url);
    const held = await secrets.renewable(name);
    const { renewAt = Number.POSITIVE_INFINITY, expiresAt = 0 } = held?.renewal ?? {};
    if (!held || (held.value === value && Date.now() < renewAt)) return value;
    if (Date.now() >= (held.renewal.hidden.refreshToken ? renewAt : Math.max(renewAt, expiresAt))) {
      await untilAborted(this.renew(secrets, held), signal).catch((error: unknown) => {
        const isEnded = held.space !== undefined && Object(error).code === "not_connected";
        if (signal.aborted || isEnded || Date.now() >= expiresAt) throw error;
      });
    }
    return secrets.reveal(name, url);
  }

  /** For a value that a server has refused. Returns whether there is another to try now. */
  async replace(secrets: Secrets, name: string, refused: string, signal: AbortSignal): Promise<boolean> {
    const held = await secrets.renewable(name);
    // A working space's token that nothing can renew is ended, so that its customer is asked to sign in again.
    if (!held || (!held.renewal.hidden.refreshToken && held.space === undefined)) return false;
    if (held.value === refused) await untilAborted(this.renew(secrets, held), signal);
    return true;
  }

  /** A renewal is never cut short: the old refresh token may be spent already. */
  async close(): Promise<void> {
    await Promise.allSettled(this.underWay.values());
  }

  private renew(secrets: Secrets, held: Renewable): Promise<void> {
    const path = pathOf(held);
    const renewing =
      this.underWay.get(path) ?? this.inTurn(secrets, held).finally(() => this.underWay.delete(path));
    this.underWay.set(path, renewing);
    return renewing;
  }

  private async inTurn(secrets: Secrets, held: Renewable): Promise<void> {
    const { name, hosts, renewal, sealed } = held;
    const { refreshToken } = renewal.hidden;
    if (!refreshToken) {
      if (renewal.expiresAt !== 0) await secrets.settle(held, endOf(held));
      const fix = `To sign in again, run: anyrt connect ${renewal.connection}`;
      throw new AnyrtError("not_connected", `The token "${name}" has expired, and cannot be renewed. ${fix}`);
    }
    const { refresh } = await import("./token-requests.ts");
    while (!(await secrets.claim(held, CLAIM_MS))) {
      const now = await secrets.renewable(name);
      if (!now || Buffer.compare(now.sealed, sealed) !== 0) return;
      await sleep(POLL_MS);
    }
    const granted = await refresh(renewal, refreshToken, { secrets, allow: [...this.allow, ...hosts] }).catch(
      async (error: unknown) => {
        const isRevoked = error instanceof AnyrtError && error.code === "not_connected";
        await secrets.settle(held, isRevoked ? endOf(held) : undefined);
        throw error;
      },
    );
    await secrets.settle(held, granted);
  }
}

/** A working space's sign-in, as one that has expired. Its next call then knows before it sends anything. */
function endOf({ space, value, renewal }: Renewable): Pick<Renewable, "value" | "renewal"> | undefined {
  if (space === undefined) return undefined;
  return { value, renewal: { ...renewal, renewAt: 0, expiresAt: 0, hidden: {} } };
}
